import jiwer
import pytest

from livegist.models.noise import NoiseProfile, simulate_asr


def join_by_speaker(words):
    return " ".join(item.word.word for item in sorted(words, key=lambda item: item.speaker))


@pytest.mark.parametrize("rate", [0, 0.1, 0.3])
def test_measured_word_error_rate_matches_the_profile(reference, rate):
    words = simulate_asr(reference.meeting, NoiseProfile(word_error_rate=rate), seed=1)
    measured_rate = jiwer.wer(join_by_speaker(reference.transcript), join_by_speaker(words))
    assert measured_rate == pytest.approx(rate, rel=0.2)


def test_filler_drop_rate_deletes_only_fillers(reference):
    words = simulate_asr(reference.meeting, NoiseProfile(filler_drop_rate=1), seed=1)
    deleted = {item.word for item in reference.transcript} - {item.word for item in words}
    assert {word.word for word in deleted} == {"um", "uh"}
