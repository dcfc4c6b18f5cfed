"""`livegist serve`, embedded: live speech latency, fan-out, the API, and a long meeting."""

import asyncio
import tempfile
import threading
import time
from bisect import bisect_right
from collections.abc import Iterator
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np

from livegist.models.corpus import find_meetings, get_aligned_words, read_meeting
from livegist.streams.audio.whisper.model import DEFAULT_MODEL
from tests.support.browser import launch_chromium
from tests.support.payloads import read_pcm, split_frames
from tests.support.server import ServerProcess, build_meeting_path

from .measurement import Measurement, measure_min_seconds

FRAME_SECONDS = 0.1
PAUSE_SECONDS = 0.4
SUBSCRIBER_COUNT = 500


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as directory:
        with ServerProcess(Path(directory) / "text") as server:
            yield from measure_fan_out(
                server, load_corpus_words(data_directory, 0.1 if quick else 0.4)
            )
            with launch_chromium() as browser:
                for hours in (0.4, 4) if quick else (4, 40):
                    yield from measure_long_meeting(
                        server, browser, hours, load_corpus_words(data_directory, hours)
                    )
        recording = data_directory / "audio" / "interviews" / "CAR0001.mp3"
        audio = read_pcm(recording, start=60, stop=85 if quick else 120)
        with ServerProcess(Path(directory) / "vosk") as server:
            yield from measure_latency(server, audio, "Vosk", "2 s")
        with ServerProcess(
            Path(directory) / "whisper", "--asr", "whisper", "--model", DEFAULT_MODEL
        ) as server:
            yield from measure_latency(server, audio, "Whisper", "4 s")


def load_corpus_words(data_directory: Path, hours: float) -> list[dict]:
    """Concatenate the words of corpus meetings, in time order, up to `hours`."""
    words, offset = [], 0.0
    for path in cycle(find_meetings([data_directory / "corpora" / "icsi" / "train"])):
        for item in sorted(get_aligned_words(read_meeting(path)), key=lambda item: item.word.start):
            start, end = (round(offset + t, 3) for t in (item.word.start, item.word.end))
            if start > hours * 3600:
                return words
            words.append(
                {"speaker": item.speaker, "word": item.word.word, "start": start, "end": end}
            )
        offset = words[-1]["end"] + 1
    return words


def measure_latency(
    server: ServerProcess, audio: bytes, recognizer: str, target: str
) -> Iterator[Measurement]:
    """Measure from the end of a sentence's audio to its arrival at a subscriber."""
    arrivals = []

    def record_arrivals(events):
        for _, event in events:
            arrivals.append((time.monotonic(), event))
            if event.get("state") == "ended":
                return

    with (
        server.open_event_stream("m") as events,
        server.open_websocket(f"{build_meeting_path('m')}/audio") as microphone,
    ):
        listener = threading.Thread(target=record_arrivals, args=(events,))
        listener.start()
        microphone.recv()
        started_at = time.monotonic()
        # Trailing silence ends the last sentence in the same way as the others.
        frames = split_frames(audio + bytes(32000 * 7), int(32000 * FRAME_SECONDS))
        for number, frame in enumerate(frames, 1):
            time.sleep(max(0, started_at + number * FRAME_SECONDS - time.monotonic()))
            microphone.send(frame)
        server.end_meeting("m")
        listener.join()

    for stage, latencies in compute_stage_latencies(
        [(arrival - started_at, event) for arrival, event in arrivals]
    ).items():
        yield Measurement(
            f"{recognizer}, from a sentence's end to {stage}: 95th percentile of {len(latencies)}",
            max(0, float(np.percentile(latencies, 95))),
            "s",
            target=None if "utterance" in stage else target,
            lower_is_better=True,
        )


def compute_stage_latencies(arrivals: list[tuple[float, dict]]) -> dict[str, list[float]]:
    """Pauses count as sentence ends, since Vosk's Korean test model yields few sentences."""
    sentences = [
        (arrival, event)
        for arrival, event in arrivals
        if event["type"] == "utterance" and not event["revision"]
    ]
    captions = [(arrival, event) for arrival, event in arrivals if event["type"] == "caption"]
    words = sorted(
        (word["start"], word["end"]) for _, sentence in sentences for word in sentence["words"]
    )
    word_ends = [end for _, end in words]
    ends = {end for (_, end), (start, _) in pairwise(words) if start - end >= PAUSE_SECONDS}
    ends |= {sentence["end"] for _, sentence in sentences}

    def get_caption_latency(end: float, include_interim: bool) -> float:
        word_count = bisect_right(word_ends, end)
        return next(
            arrival - end
            for arrival, caption in captions
            if bisect_right(word_ends, caption["end"])
            + include_interim * len(caption["interim"].split())
            >= word_count
        )

    return {
        "its caption, with interim words": [get_caption_latency(end, True) for end in ends],
        "its caption, in final words": [get_caption_latency(end, False) for end in ends],
        "its tagged utterance": [arrival - sentence["end"] for arrival, sentence in sentences],
    }


def measure_fan_out(server: ServerProcess, words: list[dict]) -> Iterator[Measurement]:
    """Measure from posting words to the revised summary's arrival at each subscriber."""
    posted_at, latencies = [0.0], []

    class Subscriber(asyncio.Protocol):
        def data_received(self, data):
            if b"event: segment" in data:
                latencies.append(time.monotonic() - posted_at[0])

    async def post_and_receive():
        request = (
            f"GET {build_meeting_path('fan')}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        )
        connect = asyncio.get_running_loop().create_connection
        transports = [
            (await connect(Subscriber, "127.0.0.1", server.port))[0]
            for _ in range(SUBSCRIBER_COUNT + 1)
        ]
        for transport in transports:
            transport.write(request)
        transports[0].pause_reading()
        await asyncio.sleep(2)
        for index in range(0, len(words), 40):
            posted_at[0] = time.monotonic()
            await asyncio.to_thread(server.post_words, "fan", words[index : index + 40])
            # Wait for every subscriber, so that no revision is attributed to the next post.
            for _ in range(100):
                await asyncio.sleep(0.1)
                if len(latencies) % SUBSCRIBER_COUNT == 0:
                    break
        for transport in transports:
            transport.close()

    asyncio.run(post_and_receive())
    yield Measurement(
        f"Words posted to the revised summary at {SUBSCRIBER_COUNT} subscribers, "
        "beside one that reads nothing, "
        f"99th percentile over {len(latencies) // SUBSCRIBER_COUNT} revisions",
        1000 * float(np.percentile(latencies, 99)),
        "ms",
        target="250 ms",
        lower_is_better=True,
    )


def measure_long_meeting(
    server: ServerProcess, browser, hours: float, words: list[dict]
) -> Iterator[Measurement]:
    meeting = f"{hours}h"
    path = build_meeting_path(meeting)

    def build_measurement(work: str, seconds: float) -> Measurement:
        return Measurement(
            f"{work}, {hours:g} h meeting", 1000 * seconds, "ms", lower_is_better=True
        )

    started_at = time.perf_counter()
    for index in range(0, len(words), 900):
        server.post_words(meeting, words[index : index + 900])
    rate = len(words) / (time.perf_counter() - started_at)
    yield Measurement(f"POST words, stored and summarised, {hours:g} h meeting", rate, "words/s")

    def read_event_stream():
        with server.http.stream("GET", f"{path}/events") as stream:
            next(block for block in stream.iter_raw() if b"event: presence" in block)

    for work, url in {
        "GET the summary": path,
        "GET 1,000 utterances": f"{path}/utterances?after=500",
        "GET a digest": f"{path}/digest",
        "Search with no match": f"{path}/search?q=zanzibar",
        "Export as Markdown": f"{path}/export?format=markdown",
    }.items():
        yield build_measurement(
            work, measure_min_seconds(lambda url=url: server.http.get(url).raise_for_status(), 2)
        )
    yield build_measurement(
        "Event stream from the start", measure_min_seconds(read_event_stream, 2)
    )

    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(server.url)
    (last,) = server.get_json(f"{path}/utterances", after=count_utterances(server, path) - 2)
    started_at = time.perf_counter()
    page.evaluate("hash => location.hash = hash", f"#/meetings/{meeting}")
    page.evaluate(_WAIT_FOR_SELECTOR, ".topic .line")
    yield build_measurement("Dashboard: summary on the screen", time.perf_counter() - started_at)
    page.evaluate(_WAIT_FOR_SELECTOR, f".turn[data-id='{last['id']}']")
    yield build_measurement("Dashboard: whole transcript loaded", time.perf_counter() - started_at)

    page.evaluate(_RECORD_FRAMES)
    shift = words[-1]["end"] + 1
    for index in range(0, 600, 15):
        batch = words[index : index + 15]
        server.post_words(
            meeting,
            [word | {"start": word["start"] + shift, "end": word["end"] + shift} for word in batch],
        )
        time.sleep(0.1)
    gaps = np.diff(page.evaluate("frameTimes")) / 1000
    yield build_measurement(
        "Dashboard: 99th-percentile frame under fast speech", np.percentile(gaps, 99)
    )
    page.close()


def count_utterances(server: ServerProcess, path: str) -> int:
    """The count in `status` can be out of date for a live meeting."""
    status_count = server.get_json(path)["status"]["utterances"]
    return status_count + len(server.get_json(f"{path}/utterances", after=status_count - 1))


_WAIT_FOR_SELECTOR = """selector => new Promise(function poll(done) {
  requestAnimationFrame(() => document.querySelector(selector) ? setTimeout(done) : poll(done));
})"""
_RECORD_FRAMES = """() => {
  window.frameTimes = [];
  requestAnimationFrame(function record(t) { frameTimes.push(t); requestAnimationFrame(record); });
}"""
