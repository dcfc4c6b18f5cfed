import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.vad.segmenter import MAX_SEGMENT_SECONDS, SpeechSegmenter
from tests.support.signals import generate_music, generate_noise, generate_silence, generate_tones


def find_segments(samples, split_indices=()):
    """Return each segment's start and end, asserting that the chunks equal the input samples."""
    segmenter, spans, is_open = SpeechSegmenter(), [], False
    for block in [*np.split(samples, sorted(split_indices)), None]:
        watermark = segmenter.watermark
        for chunk in segmenter.flush() if block is None else segmenter.push(block):
            end = chunk.start + len(chunk.samples)
            assert chunk.start >= watermark
            assert np.array_equal(chunk.samples, samples[chunk.start : end])
            spans.append(
                (spans.pop()[0] if is_open else chunk.start / SAMPLE_RATE, end / SAMPLE_RATE)
            )
            is_open = not chunk.is_final
    assert not is_open
    return spans


@pytest.mark.parametrize(
    "generate_signal", [generate_silence, generate_noise, generate_tones, generate_music]
)
def test_non_speech_is_rejected(generate_signal):
    assert find_segments(generate_signal(20)) == []


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.002, 0), (0.1, 0.3)])
def test_speech_is_detected_at_any_gain_and_dc_offset(sentence, scale, offset):
    samples = np.concatenate([generate_silence(5), sentence[0], generate_silence(5)])
    ((start, end),) = find_segments(
        (samples + generate_noise(len(samples) / SAMPLE_RATE, 0.002)) * scale + offset
    )
    assert 5 < start < 5.55
    assert 10.4 < end < 11


@pytest.mark.parametrize(
    "preceding", [generate_silence(40), generate_noise(40, 0.002), generate_music(40)]
)
def test_isolated_word_after_long_non_speech_is_detected(sentence, preceding):
    word = sentence[0][round(4.8 * SAMPLE_RATE) : round(5.5 * SAMPLE_RATE)]
    ((start, end),) = find_segments(
        np.concatenate([preceding, generate_silence(0.4), word, generate_silence(1)])
    )
    assert start <= 40.45
    assert end > 40.95


def test_continuous_speech_is_split_into_bounded_segments_without_loss(sentence):
    continuous = np.tile(sentence[0][round(0.6 * SAMPLE_RATE) : round(5.3 * SAMPLE_RATE)], 14)
    lengths = [
        end - start
        for start, end in find_segments(continuous + np.roll(continuous, 2 * SAMPLE_RATE))
    ]
    assert max(lengths) <= MAX_SEGMENT_SECONDS
    assert sum(lengths) == pytest.approx(len(continuous) / SAMPLE_RATE, abs=0.1)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 20 * SAMPLE_RATE), max_size=60))
def test_segments_are_independent_of_block_boundaries(example, split_indices):
    samples = example[0][: 20 * SAMPLE_RATE]
    assert find_segments(samples, split_indices) == find_segments(samples) != []
