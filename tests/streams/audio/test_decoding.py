import tracemalloc

import av
import numpy as np
import pytest

from livegist.processors.errors import LivegistError
from livegist.streams.audio.decoding import AudioFile, decode_mono
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.sniffing import is_audio_file
from tests.support.audio import (
    read_mono,
    write_audio,
)

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")

FORMATS = [
    ("a.wav", "pcm_s16le", 44_100),
    ("mu-law.wav", "pcm_mulaw", 8_000),
    ("a.flac", "flac", 16_000),
    ("a.mp3", "libmp3lame", 44_100),
    ("a.aac", "aac", 48_000),
    ("a.ogg", "libopus", 48_000),
    ("a.webm", "libopus", 48_000),
    ("a.aiff", "pcm_s16be", 22_050),
    ("a.m4a", "aac", 48_000),
]


def generate_beep(start, seconds=8):
    time = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    tone = 0.5 * np.sin(2 * np.pi * 700 * time) * (time >= start) * (time < start + 1)
    return (np.random.default_rng(0).normal(0, 0.003, len(time)) + tone).astype(np.float32)


def find_onset(samples):
    return np.argmax(np.abs(samples) > 0.2) / SAMPLE_RATE


def read_channels(path):
    notices = []
    return np.hstack(
        list(AudioFile(path).read_blocks(SAMPLE_RATE, on_notice=notices.append))
    ), notices


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS)
def test_channels_and_timing_are_preserved(tmp_path, name, codec, rate):
    channels, notices = read_channels(
        write_audio(tmp_path / name, np.stack([generate_beep(2), generate_beep(5)]), codec, rate)
    )
    assert [find_onset(channel) for channel in channels] == pytest.approx([2, 5], abs=0.03)
    assert not notices


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS[:-1])
def test_truncated_file_is_read_with_a_notice(tmp_path, name, codec, rate):
    path = write_audio(tmp_path / name, generate_beep(1), codec, rate)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    (samples,), (notice,) = read_channels(path)
    assert 2 < len(samples) / SAMPLE_RATE < 7
    assert "truncated" in notice


def test_twelve_channels_stay_separate(tmp_path):
    channels, _ = read_channels(
        write_audio(tmp_path / "a.wav", np.stack([generate_beep(n / 2) for n in range(12)]))
    )
    assert [find_onset(channel) for channel in channels] == pytest.approx(
        np.arange(12) / 2, abs=0.01
    )


def test_wav_with_placeholder_size_is_not_reported_as_truncated(tmp_path):
    path = write_audio(tmp_path / "a.wav", generate_beep(1))
    data = bytearray(path.read_bytes())
    for index in (4, data.index(b"data") + 4):
        data[index : index + 4] = b"\xff" * 4
    path.write_bytes(data)
    (samples,), notices = read_channels(path)
    assert (len(samples), notices) == (8 * SAMPLE_RATE, [])


def test_corruption_does_not_shift_later_timestamps(tmp_path):
    path = write_audio(tmp_path / "a.flac", generate_beep(6), "flac")
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 5000] = bytes(5000)
    path.write_bytes(data)
    (samples,), (notice,) = read_channels(path)
    assert find_onset(samples[4 * SAMPLE_RATE :]) == pytest.approx(2, abs=0.01)
    assert "damaged" in notice


def test_audio_gaps_in_a_video_are_filled_with_silence(tmp_path):
    with av.open(str(path := tmp_path / "call.mkv"), "w") as file:
        video_stream = file.add_stream("mpeg4", rate=1, width=16, height=16)
        audio_stream = file.add_stream("pcm_s16le", rate=SAMPLE_RATE, layout="mono")
        for seconds in range(12):
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            frame.pts = seconds
            file.mux(video_stream.encode(frame))
            if seconds in (2, 7):
                clip = av.AudioFrame.from_ndarray(generate_beep(0, 1)[None], "flt", "mono")
                clip.sample_rate, clip.pts = SAMPLE_RATE, seconds * SAMPLE_RATE
                file.mux(audio_stream.encode(clip))
    (samples,), notices = read_channels(path)
    assert [find_onset(samples), find_onset(samples[4 * SAMPLE_RATE :])] == pytest.approx(
        [2, 3], abs=0.01
    )
    assert not notices


def test_concatenated_mp3_may_change_rate_and_channel_count(tmp_path):
    first = write_audio(tmp_path / "1.mp3", generate_beep(1, 3), "libmp3lame", 16_000).read_bytes()
    second = write_audio(
        tmp_path / "2.mp3", np.stack([generate_beep(1, 3)] * 2), "libmp3lame", 44_100
    ).read_bytes()
    (tmp_path / "both.mp3").write_bytes(first + second)
    samples = read_mono(tmp_path / "both.mp3")
    assert find_onset(samples[3 * SAMPLE_RATE :]) == pytest.approx(1, abs=0.2)


def test_time_range_is_sample_accurate(tmp_path):
    path = write_audio(tmp_path / "a.mp3", generate_beep(2), "libmp3lame")
    full = read_mono(path)
    clip = read_mono(path, start=1.5, stop=4.25)
    assert np.array_equal(clip, full[24_000:68_000])


def test_memory_use_is_bounded_for_a_long_file(tmp_path):
    path = write_audio(tmp_path / "a.wav", np.zeros(600 * SAMPLE_RATE, np.float32))
    tracemalloc.start()
    try:
        assert sum(map(len, decode_mono(path))) == 600 * SAMPLE_RATE
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_nan_samples_become_silence(tmp_path):
    samples = generate_beep(2)
    samples[100:110] = np.nan
    assert np.isfinite(
        read_channels(write_audio(tmp_path / "a.wav", samples, "pcm_f32le"))[0]
    ).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "is empty"), (bytes(range(256)) * 9, "not an audio or video")],
)
def test_invalid_file_raises_a_specific_error(tmp_path, content, message):
    path = tmp_path / "call.wav"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(LivegistError, match=message):
        read_channels(path)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac")])
def test_file_with_non_utf8_tags_is_decoded(tmp_path, name, codec):
    with av.open(str(path := tmp_path / name), "w") as file:
        file.metadata["title"] = "cafe au lait"
        stream = file.add_stream(codec, rate=SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(generate_beep(1)[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        file.mux(stream.encode(frame) + stream.encode(None))
    prefix, suffix = path.read_bytes().split(b"cafe")
    path.write_bytes(prefix + "café".encode("latin-1") + suffix)
    (samples,), notices = read_channels(path)
    assert (len(samples), notices) == (8 * SAMPLE_RATE, [])


def test_playlist_cannot_open_another_file(tmp_path):
    write_audio(tmp_path / "private.wav", generate_beep(1))
    (tmp_path / "upload.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(LivegistError, match="not an audio or video"):
        read_channels(tmp_path / "upload.mp3")


def test_audio_file_is_detected_by_content(tmp_path):
    misnamed = write_audio(tmp_path / "a.flac", generate_beep(1), "flac").rename(
        tmp_path / "concat:100%d é.txt"
    )
    (tmp_path / "notes.mp3").write_text("Ann: This is a transcript.\n" * 50)
    (tmp_path / "corrupt.wav").write_bytes(bytes(range(256)))
    (tmp_path / "data.bin").write_bytes(bytes(range(256)))
    assert is_audio_file(misnamed)
    assert is_audio_file(tmp_path / "corrupt.wav")
    assert not is_audio_file(tmp_path / "data.bin")
    assert not is_audio_file(tmp_path / "notes.mp3")
