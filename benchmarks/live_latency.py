"""The latency from the end of a sentence until a live stream returns its words.

Audio arrives in real time in 100 ms packets, and the packets that queue during one call are fed
in the next, as in the gateway. Time spent waiting for audio is simulated, not slept. The
sentence ends are those of Whisper on the whole file.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from livegist.streams.audio.live import LiveStream
from livegist.streams.audio.recognizers import load_recognizer
from livegist.streams.audio.samples import SAMPLE_RATE, Samples, to_pcm16
from livegist.streams.audio.settings import AudioSettings
from tests.support.audio import (
    compute_word_error_rate,
    extract_words,
    join_turns,
    join_words,
    load_excerpt,
    write_audio,
)

from .measurement import Measurement
from .vosk_speed import VOSK, WHISPER, transcribe_tracks

PACKET_SIZE = SAMPLE_RATE // 10


def simulate_live_stream(
    settings: AudioSettings,
    samples: Samples,
    timestamps: list[float],
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[list[float], str]:
    """Return when the watermark passed each of `timestamps`, and the recognised text."""
    recognizer = load_recognizer(settings)
    stream = LiveStream(recognizer, settings, meeting="m", speaker="A", sample_rate=SAMPLE_RATE)
    samples = np.pad(samples, (0, 2 * SAMPLE_RATE))
    now, position, times, watermarks, words = 0.0, 0, [], [], []
    while position < len(samples):
        until = max(position + PACKET_SIZE, int(now * SAMPLE_RATE) // PACKET_SIZE * PACKET_SIZE)
        start_time = clock()
        records = stream.feed(to_pcm16(samples[position:until]))
        now, position = max(now, until / SAMPLE_RATE) + clock() - start_time, until
        times.append(now)
        watermarks.append(stream.watermark)
        words += extract_words(records)
    return [times[index] for index in np.searchsorted(watermarks, timestamps)], join_words(words)


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    source = sorted((data_directory / "audio/interviews").glob("*.mp3"))[-1]
    samples, turns = load_excerpt(source, 60 if quick else 240)
    references = [join_turns(turns)]
    with tempfile.TemporaryDirectory() as directory:
        (words,) = transcribe_tracks(write_audio(Path(directory, "a.wav"), samples), WHISPER, 1)
    last_words = [word for word in words if word.word[-1] in ".?!"]
    midpoints = [(word.start + word.end) / 2 for word in last_words]
    for settings, target in ((VOSK, "2 s"), (WHISPER, "4 s")):
        times, live_text = simulate_live_stream(settings, samples, midpoints)
        delay = float(np.percentile(np.subtract(times, [word.end for word in last_words]), 95))
        description = f"Sentence end to its words with {settings.asr.title()}, 95th percentile"
        yield Measurement(description, delay, "s", target=target, lower_is_better=True)
    live_error_rate, file_error_rate = (
        100 * compute_word_error_rate(references, [text])
        for text in (live_text, " ".join(word.word for word in words))
    )
    yield Measurement(
        "Whisper's word errors, live",
        live_error_rate,
        "%",
        "on the file",
        file_error_rate,
        lower_is_better=True,
    )
