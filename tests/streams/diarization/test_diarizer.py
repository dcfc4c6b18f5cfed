from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegist.processors.events import Word
from livegist.streams.audio.samples import SAMPLE_RATE, compute_levels
from livegist.streams.diarization.clustering import MAX_SPEAKERS
from livegist.streams.diarization.diarizer import Diarizer
from tests.support.audio import (
    load_excerpt,
)
from tests.support.diarization import (
    LabeledAudio,
    count_correct_labels,
    interleave_recordings,
    simulate_telephone,
)

from .strategies import speech_segments


def load_with_placeholder_words(path, seconds=np.inf):
    """Load real speech without a recogniser: each loud 0.3 s of a turn is a placeholder word."""
    samples, turns = load_excerpt(path, seconds)
    threshold = np.percentile(compute_levels(samples), 95) - 25
    words, speakers = [], []
    for turn in turns:
        for start in np.arange(turn.start, turn.end - 0.15, 0.3).tolist():
            if (
                np.median(
                    compute_levels(samples[int(start * SAMPLE_RATE) :][: SAMPLE_RATE * 3 // 10])
                )
                > threshold
            ):
                words.append(Word("word", start, start + 0.3))
                speakers.append(turn.speaker)
    return LabeledAudio(samples, words, speakers)


def compute_accuracy(audio, labels):
    return count_correct_labels(audio.speakers, labels) / len(labels)


@pytest.fixture(scope="module")
def interview(shared):
    return load_with_placeholder_words(shared / "audio/interviews/GAS0003.mp3", 240)


@pytest.fixture(scope="module")
def labels(meeting):
    return meeting.predict_speakers()


def test_speakers_are_indexed_in_order_of_first_appearance(meeting, labels):
    assert list(dict.fromkeys(labels)) == [0, 1, 2]
    assert compute_accuracy(meeting, labels) > 0.92


def test_labels_are_deterministic_and_causal(meeting, labels):
    diarizer = Diarizer()
    prefix = [
        label
        for segment in list(meeting.split_at_pauses())[:30]
        for label in diarizer.assign_speakers(*segment)
    ]
    assert prefix == labels[: len(prefix)]


@pytest.mark.parametrize(
    "transform",
    [
        lambda audio: audio,
        simulate_telephone,
        lambda audio: replace(audio, samples=audio.samples / 1000),
    ],
    ids=["original", "telephone", "attenuated"],
)
def test_two_real_speakers_are_separated(interview, transform):
    labels = transform(interview).predict_speakers()
    assert len(set(labels)) == 2
    assert compute_accuracy(interview, labels) > 0.92


def test_accuracy_holds_with_one_or_two_words_per_call(interview):
    assert compute_accuracy(interview, interview.predict_speakers(max_seconds=0.7)) > 0.92


def test_speaker_changes_are_found_within_a_segment(meeting):
    audio = interleave_recordings([meeting.select_speaker("Maya"), meeting.select_speaker("Ruth")])
    assert compute_accuracy(audio, Diarizer().assign_speakers(audio.samples, 0, audio.words)) > 0.97


def test_four_real_speakers_are_found(shared, interview):
    audio = interleave_recordings(
        [interview, load_with_placeholder_words(shared / "audio/interviews/CAR0005.mp3", 240)]
    )
    labels = audio.predict_speakers()
    assert len(set(labels)) == 4
    assert compute_accuracy(audio, labels) > 0.88


def test_single_speaker_is_not_split(shared, interview):
    paths = [*shared.glob("audio/calls/*_*.flac"), *shared.glob("audio/librispeech/*.flac")]
    assert len(paths) == 6
    for audio in [
        *map(load_with_placeholder_words, paths),
        interview.select_speaker("doctor"),
        interview.select_speaker("patient"),
    ]:
        assert set(audio.predict_speakers()) == {0}


@pytest.mark.parametrize("speaker_count", [1, 2])
def test_label_count_equals_a_lower_speaker_count(meeting, speaker_count):
    audio = replace(meeting, words=meeting.words[:250])
    assert len(set(audio.predict_speakers(speaker_count))) == speaker_count


@given(st.lists(speech_segments(), max_size=3), st.sampled_from([None, 1, 2, 32]))
def test_any_input_gives_one_label_per_word(segments, speaker_count):
    diarizer = Diarizer(speaker_count)
    for segment in segments:
        labels = diarizer.assign_speakers(*segment)
        assert len(labels) == len(segment[2])
        assert all(0 <= label < (speaker_count or MAX_SPEAKERS) for label in labels)
