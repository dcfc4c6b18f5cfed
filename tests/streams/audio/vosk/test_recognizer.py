import numpy as np
import pytest
from msgspec.structs import replace
from vosk import Model

from livegist.processors.errors import LivegistError
from livegist.streams.audio.recognizers import load_recognizer
from livegist.streams.audio.samples import SAMPLE_RATE
from tests.support.audio import (
    run_vosk_baseline,
    split_by_speaker,
    transcribe_words,
    write_audio,
)
from tests.support.signals import generate_silence


def compute_coverage(words):
    """Return which 10 ms frames are inside a word."""
    is_covered = np.zeros(6000, bool)
    for word in words:
        is_covered[round(word.start * 100) : round(word.end * 100)] = True
    return is_covered


def test_word_times_match_the_baseline(tmp_path, example_clips, vosk):
    samples = np.concatenate(
        [
            generate_silence(2),
            example_clips[0],
            generate_silence(4),
            example_clips[1],
            generate_silence(1),
        ]
    )
    actual = compute_coverage(
        word for _, word in transcribe_words(write_audio(tmp_path / "a.wav", samples), vosk)
    )
    expected = compute_coverage(run_vosk_baseline(Model(vosk.model), samples))
    assert (actual & expected).sum() / (actual | expected).sum() > 0.8


def test_inserted_silence_shifts_later_words_by_its_duration(tmp_path, example_clips, vosk):
    def transcribe_with_gap(seconds):
        samples = np.concatenate([example_clips[0], generate_silence(seconds), example_clips[1]])
        return [
            word for _, word in transcribe_words(write_audio(tmp_path / "a.wav", samples), vosk)
        ]

    short_gap, long_gap = transcribe_with_gap(8), transcribe_with_gap(8 + 96)
    expected_starts = [
        word.start + 96 * (word.start > len(example_clips[0]) / SAMPLE_RATE) for word in short_gap
    ]
    assert [word.word for word in long_gap] == [word.word for word in short_gap] != []
    assert [word.start for word in long_gap] == pytest.approx(expected_starts, abs=0.002)


def test_reused_decoder_gives_the_same_words(example_clips, vosk):
    recognizer = load_recognizer(vosk)
    first = recognizer.recognize(example_clips[0])
    recognizer.recognize(example_clips[1][:-123])
    assert recognizer.recognize(example_clips[0]) == first != []


def test_output_is_independent_of_thread_count(tmp_path, example, vosk):
    call = write_audio(tmp_path / "a.wav", split_by_speaker(*example)[:2])
    expected = transcribe_words(call, replace(vosk, asr_threads=1), stop=12)
    assert transcribe_words(call, replace(vosk, asr_threads=2), stop=12) == expected
    assert {name for name, _ in expected} == {"Speaker 1", "Speaker 2"}


def test_invalid_model_raises_an_error_without_kaldi_logging(tmp_path, vosk, capfd):
    def assert_load_fails(directory, message):
        with pytest.raises(LivegistError, match=message):
            load_recognizer(replace(vosk, model=str(directory)))

    assert_load_fails(tmp_path / "absent", "no model directory")
    assert_load_fails(tmp_path, "not a Vosk model")
    for name in ("am/final.mdl", "conf/mfcc.conf", "conf/model.conf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert_load_fails(tmp_path, "cannot load")
    assert capfd.readouterr().err == ""
