"""Converts a recorded meeting into records, on every core and in constant memory.

One thread decodes, segments and packs clips; a thread pool recognises them; and the results are
consumed in submission order. Clip boundaries depend only on the audio, so the output is the same
for any thread count.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from math import inf
from pathlib import Path

from ...processors.errors import LivegistError
from ...processors.events import Record, Word
from ..callbacks import NoticeCallback, ProgressCallback
from ..runtime.batching import LIVE_BATCH_SECONDS, batch_words
from .attribution import RecordingAttributor, SpeakerWord, group_by_speaker
from .protocols import Recognizer
from .recognizers import load_recognizer
from .samples import SAMPLE_RATE, Samples
from .settings import AudioSettings
from .tracks import TrackSet, open_tracks
from .vad.clips import Clip, ClipPacker

_MAX_PENDING_CLIPS_PER_THREAD = 3
# A clip this long is enough to detect the language of later clips.
_MIN_REFERENCE_SAMPLES = 10 * SAMPLE_RATE


def transcribe_files(
    paths: Sequence[Path | str],
    meeting: str,
    settings: AudioSettings,
    *,
    start: float = 0.0,
    stop: float | None = None,
    on_progress: ProgressCallback | None = None,
    on_notice: NoticeCallback | None = None,
) -> Iterator[Record]:
    """Yield the `Words` of one recording, or of one per participant, in time order.

    Times count from the beginning of the recording, not from `start`. No `End` is yielded.
    """
    tracks = open_tracks(paths, settings, start, stop)
    recognizer = load_recognizer(settings, on_progress)
    seq = count()
    for merged in _merge_tracks(tracks, recognizer, settings, on_progress, on_notice):
        for speaker, words in group_by_speaker(merged):
            yield from batch_words(
                meeting, speaker, words, max_seconds=LIVE_BATCH_SECONDS, sequence_numbers=seq
            )
    if not next(seq):
        scope = " in the selected time range" if start or stop is not None else ""
        raise LivegistError(f"no speech was detected in {', '.join(map(str, paths))}{scope}")


def extract_clips(
    tracks: TrackSet, on_notice: NoticeCallback | None = None
) -> Iterator[tuple[Clip | None, int]]:
    """Yield each clip with a watermark: the sample index before which no later clip starts.

    The clip is None when only the watermark advances.
    """
    packers = [ClipPacker(track_index) for track_index in range(len(tracks.speakers))]
    watermark = 0
    for block, crosstalk in tracks.read_blocks(on_notice):
        for packer, samples, mask in zip(packers, block, crosstalk, strict=True):
            yield from ((clip, watermark) for clip in packer.push(samples, mask))
        watermark = min(packer.watermark for packer in packers)
        yield None, watermark
    for packer in packers:
        yield from ((clip, watermark) for clip in packer.flush())


def _recognize_clips(
    clips: Iterator[tuple[Clip | None, int]], recognizer: Recognizer, thread_count: int
) -> Iterator[tuple[Clip | None, int, list[Word]]]:
    queue: deque[tuple[Clip | None, int, Future[list[Word]] | None]] = deque()
    pending_count = 0
    reference: Samples | None = None
    executor = ThreadPoolExecutor(thread_count, "recognize")

    def pop_results(max_pending: int) -> Iterator[tuple[Clip | None, int, list[Word]]]:
        """Yield the completed results in order, blocking while over `max_pending` remain."""
        nonlocal pending_count
        while queue and (pending_count > max_pending or not queue[0][2] or queue[0][2].done()):
            clip, watermark, future = queue.popleft()
            pending_count -= bool(future)
            yield clip, watermark, future.result() if future else []

    try:
        for clip, watermark in clips:
            future = None
            if clip:
                samples = clip.samples
                future = executor.submit(recognizer.recognize, samples, reference)
                if reference is None or len(samples) >= min(len(reference), _MIN_REFERENCE_SAMPLES):
                    reference = samples
            queue.append((clip, watermark, future))
            pending_count += bool(future)
            yield from pop_results(_MAX_PENDING_CLIPS_PER_THREAD * thread_count)
        yield from pop_results(0)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _merge_tracks(
    tracks: TrackSet,
    recognizer: Recognizer,
    settings: AudioSettings,
    on_progress: ProgressCallback | None,
    on_notice: NoticeCallback | None,
) -> Iterator[list[SpeakerWord]]:
    """Yield lists of words in time order, as soon as no track can produce an earlier word."""
    attributors = [RecordingAttributor(speaker, settings.speakers) for speaker in tracks.speakers]
    buffer: list[SpeakerWord] = []
    position = 0.0

    def pop_words(until: float) -> list[SpeakerWord]:
        buffer.sort(key=lambda item: item[1].start)
        ready = [item for item in buffer if item[1].start < until]
        del buffer[: len(ready)]
        return ready

    clips = extract_clips(tracks, on_notice)
    for clip, watermark, words in _recognize_clips(clips, recognizer, settings.thread_count):
        if clip:
            for segment in clip.distribute_words(words, tracks.start):
                buffer += attributors[clip.track_index].push(segment)
        position = max(position, (clip.segments[-1].start if clip else watermark) / SAMPLE_RATE)
        yield pop_words(round(tracks.start + watermark / SAMPLE_RATE, 3))
        if on_progress:
            on_progress(position, max(position, tracks.duration))
    for attributor in attributors:
        buffer += attributor.flush()
    yield pop_words(inf)
    if on_progress:
        on_progress(max(position, tracks.duration), max(position, tracks.duration))
