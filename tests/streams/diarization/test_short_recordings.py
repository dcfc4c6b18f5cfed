"""Recordings that are diarized with all of their audio in view."""

from dataclasses import replace

import pytest

from livegist.streams.audio.attribution import LOOKAHEAD_SECONDS, RecordingAttributor
from livegist.streams.audio.settings import AudioSettings
from tests.support.audio import load_excerpt, transcribe_words
from tests.support.diarization import count_correct_labels

from .test_diarizer import compute_accuracy, load_with_placeholder_words


def test_mono_call_of_two_similar_voices_has_two_speakers(shared):
    path = shared / "audio/calls/0002f70f7386445b.flac"
    words = transcribe_words(path, AudioSettings(asr="whisper", model="tiny", channels="mix"))
    turns = load_excerpt(path)[1]
    reference = [
        max(turns, key=lambda turn: min(turn.end, word.end) - max(turn.start, word.start)).speaker
        for _, word in words
    ]
    assert count_correct_labels(reference, [name for name, _ in words]) > 0.9 * len(words)


def test_short_recording_of_one_speaker_is_not_split(shared):
    for path in [*shared.glob("audio/calls/*_*.flac"), *shared.glob("audio/librispeech/*.flac")]:
        assert set(load_with_placeholder_words(path).predict_file_speakers()) == {"Speaker 1"}


@pytest.mark.parametrize("speaker_count", [None, 2])
def test_opening_exchange_is_labelled_from_later_speech(shared, speaker_count):
    audio = load_with_placeholder_words(shared / "audio/interviews/CAR0002.mp3", 30)
    labels = audio.predict_file_speakers(speaker_count)
    assert len(set(labels)) == 2
    assert compute_accuracy(audio, labels) > 0.95


def test_lookahead_is_bounded_and_keeps_every_word(meeting):
    attributor, words = RecordingAttributor(None, None), []
    audio = replace(meeting, words=[w for w in meeting.words if w.end < 1.7 * LOOKAHEAD_SECONDS])
    for passage in audio.split_at_pauses():
        words += attributor.push(passage)
    assert attributor.flush() == []
    assert [word.start for _, word in words] == [word.start for word in audio.words]
