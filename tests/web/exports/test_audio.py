"""The MP3 summary, decoded again to verify its duration and content."""

import io
import wave

import av
import numpy as np
import pytest

from livegist.examples import RECORDING, WORDS
from livegist.processors.errors import LivegistError
from livegist.processors.view import MeetingView

from .support import export_view, make_view

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")

OUTPUT_RATE = 24_000
# Each span gains 0.15 s of padding on both sides, and a gap of 0.4 s.
OVERHEAD_SECONDS = 0.7


def write_tones(path, *channels, sample_rate=16_000):
    """Write one second of each frequency in each of `channels`. Frequency 0 is silence."""
    time = np.arange(sample_rate) / sample_rate
    samples = [8000 * np.sin(2 * np.pi * np.outer(channel, time)).ravel() for channel in channels]
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, sample_rate, 0, "NONE", ""))
        file.writeframes(np.column_stack(samples).astype("<i2").tobytes())
    return path


def export_samples(recording, *spans):
    view = make_view(*(("Ann", start, end, "a", "statement") for start, end in spans))
    with av.open(io.BytesIO(export_view(view, "audio", recording))) as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def find_peak_frequencies(samples, part_count):
    parts = np.array_split(samples, part_count)
    return [np.abs(np.fft.rfft(part)).argmax() * OUTPUT_RATE / len(part) for part in parts]


@pytest.mark.parametrize("layout", ["mono", "stereo", "two files"])
def test_extracted_spans_of_every_track_are_concatenated(tmp_path, layout):
    first, second = [300, 400, 500, 600], [0, 0, 0, 0, 700, 800, 900]
    path = tmp_path / "ann.wav"
    if layout == "mono":
        recording = write_tones(path, first + second[4:])
    elif layout == "stereo":
        recording = write_tones(path, [*first, 0, 0, 0], second, sample_rate=44_100)
    else:
        recording = [write_tones(path, first), write_tones(tmp_path / "bo.wav", second)]
    samples = export_samples(recording, (1.2, 1.8), (5.2, 5.8))
    assert len(samples) / OUTPUT_RATE == pytest.approx(2 * (0.6 + OVERHEAD_SECONDS), abs=0.1)
    assert find_peak_frequencies(samples, 2) == pytest.approx([400, 800], abs=5)


def test_span_on_block_boundaries_encodes_no_empty_frame(tmp_path):
    samples = export_samples(write_tones(tmp_path / "a.wav", [300, 400, 500]), (1.15, 1.85))
    assert find_peak_frequencies(samples, 1) == pytest.approx([400], abs=5)


def test_overlapping_spans_of_the_example_recording_are_merged():
    samples = export_samples(RECORDING, (2, 6), (5, 9))
    assert len(samples) / OUTPUT_RATE == pytest.approx(7 + OVERHEAD_SECONDS, abs=0.1)
    assert samples.std() > 0.01


def test_transcript_input_is_rejected():
    with pytest.raises(LivegistError, match="needs a recording"):
        export_samples(WORDS, (1, 2))


def test_empty_summary_is_rejected():
    with pytest.raises(LivegistError, match="summary is empty"):
        export_view(MeetingView(), "audio", RECORDING)
