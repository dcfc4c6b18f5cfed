"""Mapping audio to speakers: channels, mixes, crosstalk and one file per participant."""

import numpy as np
import pytest
from msgspec.structs import replace

from livegist.streams.audio.samples import SAMPLE_RATE, compute_levels
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.audio.tracks import open_tracks, read_pcm_chunks
from livegist.streams.audio.transcription import extract_clips
from tests.support.audio import (
    compute_word_error_rate,
    join_turns,
    join_words,
    simulate_room,
    split_by_speaker,
    transcribe_words,
    write_audio,
)
from tests.support.signals import generate_noise, generate_silence

STEREO_MIXES = {
    "identical": lambda mix: [mix, mix],
    "one channel attenuated": lambda mix: [mix, 0.2 * mix],
    "one channel silent": lambda mix: [generate_noise(len(mix) / SAMPLE_RATE, 0.001), mix],
    "inverted polarity": lambda mix: [mix, -mix],
    "two microphones on one table": lambda mix: simulate_room(np.stack([mix / 2, mix / 2]), 0),
}


def collect_recognizer_input(path, length):
    tracks = open_tracks([path], AudioSettings())
    recognizer_input = np.zeros((len(tracks.speakers), length + SAMPLE_RATE), np.float32)
    for clip, _ in extract_clips(tracks):
        for segment in clip.segments if clip else ():
            recognizer_input[
                clip.track_index, segment.start : segment.start + len(segment.samples)
            ] = segment.samples
    return recognizer_input[:, :length]


def detect_speech(sources):
    return compute_levels(sources) > np.percentile(compute_levels(sources.sum(axis=0)), 95) - 20


@pytest.mark.parametrize("kind", STEREO_MIXES)
def test_stereo_mix_becomes_one_track(tmp_path, example, kind):
    mix = example[0]
    path = write_audio(tmp_path / "a.mp3", np.stack(STEREO_MIXES[kind](mix)), "libmp3lame")
    (recognizer_input,) = collect_recognizer_input(path, len(mix))
    assert recognizer_input.std() > 0.3 * mix.std()


@pytest.mark.parametrize(
    ("crosstalk_db", "gains"), [(-18, [1, 1]), (-10, [1, 1]), (-30, [1, 1]), (-18, [1, 0.2])]
)
def test_crosstalk_is_removed_and_speech_is_kept(tmp_path, interview, crosstalk_db, gains):
    sources = split_by_speaker(*interview)
    path = write_audio(
        tmp_path / "a.wav", simulate_room(sources, crosstalk_db) * np.array(gains)[:, None]
    )
    recognizer_input, is_speech = (
        compute_levels(collect_recognizer_input(path, sources.shape[1])) > -90,
        detect_speech(sources),
    )
    assert recognizer_input[is_speech].mean() > 0.99
    assert recognizer_input[is_speech[::-1]].mean() < 0.03


@pytest.mark.parametrize(("crosstalk_db", "scale"), [(-200, 0.05), (-20, 1)])
def test_overlapping_speech_is_kept_on_both_tracks(tmp_path, interview, crosstalk_db, scale):
    sources = split_by_speaker(*interview)
    sources[1] = np.roll(sources[1], -3 * SAMPLE_RATE)
    is_speech = detect_speech(sources)
    assert is_speech.all(axis=0).sum() > 50
    path = write_audio(
        tmp_path / "a.wav", simulate_room(sources * np.float32([[1], [scale]]), crosstalk_db, -60)
    )
    recognizer_input = compute_levels(collect_recognizer_input(path, sources.shape[1])) > -90
    assert recognizer_input[:, is_speech.all(axis=0)].mean() > 0.97


def test_pcm_chunks_alternate_tracks_and_mute_crosstalk(tmp_path, example):
    sources = split_by_speaker(*example)[:2]
    path = write_audio(tmp_path / "a.wav", simulate_room(sources))
    chunks = list(read_pcm_chunks([path], AudioSettings()))
    assert [chunk[:2] for chunk in chunks[1:3]] == [("Speaker 2", 0), ("Speaker 1", 0.512)]
    pcm = [np.frombuffer(b"".join(chunk[2] for chunk in chunks[row::2]), "<i2") for row in (0, 1)]
    is_audible = compute_levels(np.float32(pcm)[:, : sources.shape[1]] / 32768) > -90
    is_speech = detect_speech(sources)
    assert is_audible[is_speech].mean() > 0.95
    assert is_audible[is_speech[::-1]].mean() < 0.1


def test_crosstalk_is_not_transcribed_twice(tmp_path, interview, whisper):
    words = transcribe_words(
        write_audio(tmp_path / "a.wav", simulate_room(split_by_speaker(*interview), -12)), whisper
    )
    names = dict.fromkeys(turn.speaker for turn in interview[1])
    references = [join_turns(interview[1], name) for name in names]
    assert (
        compute_word_error_rate(
            references, [join_words(words, "Speaker 1"), join_words(words, "Speaker 2")]
        )
        < 0.2
    )


def test_files_of_different_formats_and_lengths_form_one_meeting(
    tmp_path, sentence, next_sentence, whisper
):
    ann = write_audio(tmp_path / "Ann Lee.wav", sentence[0], "pcm_mulaw", 8_000)
    delayed = np.concatenate([generate_silence(20), next_sentence])
    bob = write_audio(tmp_path / "Bob.ogg", np.stack([delayed, delayed]), "libopus", 48_000)
    words = transcribe_words([bob, ann], whisper)
    assert "middle classes" in join_words(words, "Ann Lee")
    assert "interesting" in join_words(words, "Bob")
    assert all((word.start > 20) == (name == "Bob") for name, word in words)


def test_speaker_names_from_paths_are_unique(tmp_path):
    def derive_names(*files):
        for file in files:
            (tmp_path / file).parent.mkdir(exist_ok=True)
            write_audio(tmp_path / file, generate_silence(1))
        return open_tracks([tmp_path / file for file in files], AudioSettings()).speakers

    assert derive_names("ann/audio.wav", "bob/audio.wav") == ["ann", "bob"]
    assert derive_names("a/sam.wav", "b/sam.wav", "b/kim.wav") == ["sam", "sam (2)", "kim"]


def test_channels_setting_overrides_detection(tmp_path, example):
    call = write_audio(tmp_path / "call.wav", split_by_speaker(*example)[:2])
    identical = write_audio(tmp_path / "a.wav", np.stack([example[0]] * 2))
    assert open_tracks([call], AudioSettings()).speakers == ["Speaker 1", "Speaker 2"]
    assert open_tracks([call], AudioSettings(channels="mix")).speakers == [None]
    assert len(open_tracks([identical], AudioSettings(channels="separate")).speakers) == 2


def test_time_range_keeps_the_speakers_of_the_whole_file(shared, whisper):
    words = transcribe_words(
        shared / "audio/calls/0002f70f7386445b.flac", whisper, start=12, stop=21
    )
    assert {name for name, _ in words} == {"Speaker 2"}


def test_stereo_mix_is_diarized(tmp_path, interview, whisper):
    mix, turns = interview
    words = transcribe_words(
        write_audio(tmp_path / "a.wav", np.stack([mix, mix])), replace(whisper, speakers=None)
    )
    matches = [
        (name == "Speaker 1") == (turn.speaker == turns[0].speaker)
        for name, word in words
        for turn in turns
        if turn.start <= (word.start + word.end) / 2 <= turn.end
    ]
    assert max(np.mean(matches), 1 - np.mean(matches)) > 0.8
