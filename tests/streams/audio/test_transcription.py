"""The example recording from file to attributed words, compared with its reference."""

import pytest
from msgspec.structs import replace

from tests.support.audio import (
    compute_word_error_rate,
    join_turns,
    join_words,
    transcribe_words,
    write_audio,
)
from tests.support.diarization import count_correct_labels


@pytest.fixture(scope="module")
def path(tmp_path_factory, example):
    return write_audio(tmp_path_factory.mktemp("audio") / "example.wav", example[0])


@pytest.fixture(scope="module")
def words(path, whisper):
    return transcribe_words(path, replace(whisper, speakers=None, asr_threads=3))


def test_text_matches_the_reference(example, words):
    assert compute_word_error_rate([join_turns(example[1])], [join_words(words)]) < 0.2


def test_speakers_match_the_reference_turn_at_each_words_time(example, words):
    reference = [
        max(example[1], key=lambda turn: min(turn.end, word.end) - max(turn.start, word.start))
        for _, word in words
    ]
    labels = [speaker for speaker, _ in words]
    assert list(dict.fromkeys(labels)) == ["Speaker 1", "Speaker 2", "Speaker 3"]
    assert count_correct_labels([turn.speaker for turn in reference], labels) > 0.75 * len(words)


def test_output_is_independent_of_thread_count(path, whisper, words):
    assert transcribe_words(path, replace(whisper, speakers=None, asr_threads=1)) == words
