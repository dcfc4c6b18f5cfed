import pytest

from livegist.streams.audio.pcm import fill_gap, trim_overlap

PCM = b"\x01\x02" * 160


@pytest.mark.parametrize(("gap", "sample_count"), [(-1, 0), (0, 0), (0.02, 0), (0.0301, 241)])
def test_only_a_gap_above_max_jitter_is_filled(gap, sample_count):
    assert fill_gap(PCM, gap, 8000, max_jitter=0.02) == bytes(2 * sample_count) + PCM


@pytest.mark.parametrize(("gap", "sample_count"), [(1, 160), (0, 160), (-0.0051, 119), (-1, 0)])
def test_overlap_is_trimmed_in_whole_samples(gap, sample_count):
    assert trim_overlap(PCM, gap, 8000) == b"\x01\x02" * sample_count
