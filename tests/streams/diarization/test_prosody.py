import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple, replace

from livegist.processors.events import Word, encode
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.diarization.pitch import estimate_pitch
from livegist.streams.diarization.prosody import ProsodyExtractor

from .strategies import speech_segments


def generate_vowel(hertz, level=0.1, harmonics=range(1, 9), end_hertz=None):
    """Half a second of a voice-like tone, whose pitch may glide to `end_hertz`."""
    phase = (
        2
        * np.pi
        * np.cumsum(np.linspace(hertz, end_hertz or hertz, SAMPLE_RATE // 2))
        / SAMPLE_RATE
    )
    return (level * sum(np.sin(k * phase) / k for k in harmonics)).astype(np.float32)


def extract_prosody(vowels, speakers, extractor=None):
    words = [Word("ah", 5.04 + n / 2, 5.46 + n / 2) for n in range(len(vowels))]
    measured = (extractor or ProsodyExtractor()).annotate_words(
        np.concatenate(vowels), 5, words, speakers
    )
    return [word.prosody for word in measured]


@pytest.mark.parametrize("harmonics", [range(1, 9), range(2, 9)], ids=["full band", "telephone"])
@pytest.mark.parametrize("hertz", [80, 110, 155, 220, 290])
def test_pitch_is_accurate_to_half_a_semitone(hertz, harmonics):
    pitch = estimate_pitch(generate_vowel(hertz, harmonics=harmonics))[2:-2]
    assert np.abs(pitch - 12 * np.log2(hertz)).max() < 0.5


def test_noise_is_unvoiced():
    noise = np.random.default_rng(0).normal(size=5 * SAMPLE_RATE).astype(np.float32)
    assert np.isnan(estimate_pitch(noise)).mean() > 0.9


def test_high_loud_and_gliding_words_have_high_scores():
    vowels = [
        generate_vowel(120),
        generate_vowel(120),
        generate_vowel(180),
        generate_vowel(120, 0.4),
        generate_vowel(100, end_hertz=170),
    ]
    baseline, _, high, loud, gliding = extract_prosody(vowels, ["A"] * 5)
    assert high.pitch_mean > 1 > 0 > baseline.pitch_mean
    assert loud.energy_mean > 1 > 0 > high.energy_mean
    assert gliding.pitch_range > 2 > 0.2 > baseline.pitch_range


def test_scores_are_normalized_per_speaker():
    vowels = [
        generate_vowel(100, 0.01),
        generate_vowel(200, 0.3),
        generate_vowel(130, 0.02),
        generate_vowel(260, 0.6),
    ]
    low, high, low_raised, high_raised = extract_prosody(vowels, ["A", "B", "A", "B"])
    assert astuple(low) == pytest.approx(astuple(high), abs=0.25)
    assert low_raised.pitch_mean == high_raised.pitch_mean == 1


def test_statistics_persist_across_segments():
    extractor = ProsodyExtractor()
    for _ in range(10):
        extract_prosody([generate_vowel(110), generate_vowel(130)], ["A", "A"], extractor)
    assert extract_prosody([generate_vowel(180)], ["A"], extractor)[0].pitch_mean > 2
    assert extract_prosody([generate_vowel(180)], ["B"], extractor)[0].pitch_mean == 0


def test_speech_scores_are_centered_and_encode_compactly(meeting):
    extractor = ProsodyExtractor()
    words = [
        word
        for segment in meeting.select_speaker("Tom").split_at_pauses()
        for word in extractor.annotate_words(*segment, ["Tom"] * len(segment[2]))
    ]
    pitches = [word.prosody.pitch_mean for word in words]
    assert abs(np.mean(pitches)) < 0.3 < np.std(pitches) < 1.3
    assert max(len(encode(word.prosody)) for word in words) <= 40


@given(st.lists(speech_segments(), max_size=3))
def test_any_input_keeps_the_words_and_gives_finite_ordered_scores(segments):
    extractor = ProsodyExtractor()
    for samples, offset, words in segments:
        measured = extractor.annotate_words(samples, offset, words, ["A"] * len(words))
        assert [replace(word, prosody=None) for word in measured] == words
        for word in measured:
            for low, high, mean, value_range in np.reshape(astuple(word.prosody), (2, 4)):
                assert -5 <= low <= mean <= high <= 5
                assert value_range == pytest.approx(high - low, abs=0.11)
