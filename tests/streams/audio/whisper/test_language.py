import subprocess

import numpy as np
import pytest

from livegist.streams.audio.recognizers import load_recognizer
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.whisper.language import UNKNOWN_LANGUAGE, Language, select_language
from tests.support.audio import read_mono

GERMAN = Language("de", is_confident=True)


@pytest.fixture
def synthesize_german(tmp_path):
    def synthesize_speech(text):
        subprocess.run(["espeak-ng", "-v", "de", "-w", tmp_path / "a.wav", text], check=True)
        return read_mono(tmp_path / "a.wav")

    return synthesize_speech


def join_text(words):
    return " ".join(word.word for word in words).lower()


@pytest.mark.parametrize(
    ("probabilities", "duration", "previous", "expected"),
    [
        ({"de": 0.9, "en": 0.05}, 1, UNKNOWN_LANGUAGE, Language("de", False)),
        ({"de": 0.5, "en": 0.02}, 9, UNKNOWN_LANGUAGE, Language("de", False)),
        ({"ko": 0.4, "en": 0.2}, 1, UNKNOWN_LANGUAGE, Language("en", False)),
        ({"de": 0.1, "en": 0.9}, 1, GERMAN, GERMAN),
        ({"de": 0.1, "en": 0.9}, 3, GERMAN, Language("en", True)),
        ({"de": 0.1, "en": 0.7}, 3, Language("de", False), Language("en", False)),
    ],
)
def test_language_selection(probabilities, duration, previous, expected):
    assert select_language(probabilities, duration, previous) == expected


def test_clip_under_two_seconds_is_not_decoded_as_english(whisper, synthesize_german):
    samples = synthesize_german("Ich habe eine Frage.")
    assert len(samples) < 1.8 * SAMPLE_RATE
    assert "ich habe" in join_text(load_recognizer(whisper).recognize(samples))


def test_unclear_clip_takes_the_language_of_the_reference(whisper, synthesize_german):
    reference = synthesize_german("Ich habe meine Karte verloren und brauche eine neue.")
    words = load_recognizer(whisper).recognize(synthesize_german("Guten Morgen."), reference)
    assert "morgen" in join_text(words)


def test_live_stream_in_another_language_is_not_decoded_as_english(whisper, synthesize_german):
    samples = synthesize_german("Ich habe meine Karte verloren und brauche eine neue.")
    decoder = load_recognizer(whisper).create_decoder()
    first, second = np.split(samples, [round(1.6 * SAMPLE_RATE)])
    text = join_text(decoder.decode(first, False) + decoder.decode(second, True))
    assert "ich habe" in text
    assert "eine neue" in text
