"""Recordings whose header, streams, echo or levels could lose or repeat speech."""

import av
import numpy as np
import pytest

from livegist.streams.audio.decoding import AudioFile
from livegist.streams.audio.samples import SAMPLE_RATE, compute_levels
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.audio.tracks import open_tracks
from livegist.streams.audio.vad.echo import EchoDetector
from livegist.streams.gateway.uploads.playback import ensure_playable
from tests.support.audio import (
    read_mono,
    split_by_speaker,
    write_audio,
)
from tests.support.signals import generate_noise

from .test_decoding import read_channels
from .test_tracks import detect_speech

# Each layout gives the streams for the two sides of a call, and the expected track count.
STREAM_LAYOUTS = {
    "a stream per side": (lambda a, b: [a, b], 2),
    "a silent stream first": (lambda a, b: [0 * a, a, b], 2),
    "an attenuated duplicate": (lambda a, b: [a, b, a / 3], 2),
    "a mix first": (lambda a, b: [a + b, a, b], 2),
    "dual mono streams": (lambda a, b: [[a, a], [b, b]], 2),
    "a duplicate stereo call": (lambda a, b: [[a, b], [a, b]], 2),
    "a duplicate mix": (lambda a, b: [a + b, a + b], 1),
    "a mix after a silent stream": (lambda a, b: [0 * a, a + b], 1),
}


@pytest.fixture(scope="module")
def sides(interview):
    return split_by_speaker(*interview)[:, : 30 * SAMPLE_RATE]


def write_streams(path, streams, codec="pcm_s16le"):
    arrays = [np.atleast_2d(np.float32(samples)) for samples in streams]
    with av.open(str(path), "w") as container:
        layouts = ["mono" if len(array) == 1 else "stereo" for array in arrays]
        outputs = [container.add_stream(codec, SAMPLE_RATE, layout=layout) for layout in layouts]
        for start in range(0, max(array.shape[1] for array in arrays), SAMPLE_RATE):
            for array, layout, output in zip(arrays, layouts, outputs, strict=True):
                if (block := array[:, start : start + SAMPLE_RATE]).size:
                    frame = av.AudioFrame.from_ndarray(block.copy(), "fltp", layout)
                    frame.sample_rate, frame.pts = SAMPLE_RATE, start
                    container.mux(output.encode(frame))
        for output in outputs:
            container.mux(output.encode(None))
    return path


def detect_unmasked_audio(path, frame_count):
    """Return whether each frame of each track is audible and not masked."""
    blocks = open_tracks([path], AudioSettings()).read_blocks(None)
    masks = [(compute_levels(block) > -70) & ~mask for block, mask in blocks]
    return np.hstack(masks)[:, :frame_count]


def delay_samples(samples, seconds):
    return np.pad(samples, (round(seconds * SAMPLE_RATE), 0))[: len(samples)]


@pytest.mark.parametrize("declared_size", [0, 32_000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_wav_is_read_past_an_understated_length(tmp_path, declared_size, level):
    path = write_audio(tmp_path / "a.wav", generate_noise(6, level))
    expected, data = read_mono(path), bytearray(path.read_bytes())
    index = data.index(b"data") + 4
    data[index : index + 4] = declared_size.to_bytes(4, "little")
    data[4:8] = (declared_size + index - 4).to_bytes(4, "little")
    path.write_bytes(data)
    (samples,), (notice,) = read_channels(path)
    assert np.array_equal(samples, expected)
    assert "understates" in notice
    assert AudioFile(path).duration == pytest.approx(6, abs=0.01)
    assert ensure_playable(path) != path


@pytest.mark.parametrize(
    "trailer", [b"JUNK" + (4000).to_bytes(4, "little") + bytes(4000), b"ID3\3" + bytes(4000)]
)
def test_metadata_after_wav_data_is_not_decoded(tmp_path, trailer):
    path = write_audio(tmp_path / "a.wav", generate_noise(2))
    path.write_bytes(path.read_bytes() + trailer)
    (samples,), notices = read_channels(path)
    assert (len(samples), notices) == (2 * SAMPLE_RATE, [])


@pytest.mark.parametrize("layout", STREAM_LAYOUTS)
def test_each_side_of_several_streams_is_in_exactly_one_track(tmp_path, sides, layout):
    create_streams, track_count = STREAM_LAYOUTS[layout]
    is_speech = detect_speech(sides)
    path = write_streams(tmp_path / "a.mkv", create_streams(*sides))
    is_audible = detect_unmasked_audio(path, is_speech.shape[1])
    assert len(is_audible) == track_count
    assert (is_audible.sum(axis=0) == 1)[is_speech.any(axis=0)].mean() > 0.98


def test_playback_has_all_streams_up_to_the_end_of_the_longest(tmp_path):
    noise = generate_noise(3, 0.1)
    path = write_streams(tmp_path / "a.m4a", [0 * noise[:SAMPLE_RATE], noise], "aac")
    playback = ensure_playable(path)
    assert AudioFile(playback).stream_count == 1
    assert read_mono(playback, start=2).std() > 0.3 * noise.std()


@pytest.mark.parametrize(
    ("delay", "gains"),
    [(0.13, [0, 0.5]), (0.24, [0.2, 0]), (0.37, [0.4, 0.4]), (0.5, [0, 0.5]), (0.5, [0.05, 0])],
)
def test_echo_is_masked_and_speech_is_kept(tmp_path, sides, delay, gains):
    echoes = np.array([delay_samples(side, delay) for side in sides[::-1]]) * np.c_[gains]
    is_speech = detect_speech(sides)
    is_echo = detect_speech(echoes) & (compute_levels(sides) < -70)
    path = write_audio(tmp_path / "a.wav", sides + echoes)
    is_audible = detect_unmasked_audio(path, is_speech.shape[1])
    assert is_audible[is_speech].mean() > 0.97
    assert is_audible[is_echo].mean() < 0.03


def test_unrelated_simultaneous_speech_is_not_echo(interview):
    levels = compute_levels(interview[0][: 60 * SAMPLE_RATE].reshape(4, -1))
    assert not EchoDetector(len(levels)).push(levels).any()
