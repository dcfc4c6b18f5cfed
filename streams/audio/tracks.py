"""Maps the channels of a meeting's files to speaker tracks, and reads the tracks in lockstep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH
from ..callbacks import NoticeCallback, ProgressCallback
from .attribution import format_speaker_label
from .decoding import MAX_CHANNELS, AudioFile
from .redundancy import find_distinct_channels
from .samples import FRAME_SIZE, SAMPLE_RATE, Mask, Samples, compute_levels, to_pcm16
from .settings import AudioSettings
from .vad.crosstalk import (
    MIN_SPEAKER_SEPARATION_DB,
    WINDOW_FRAMES,
    CrosstalkDetector,
    analyze_windows,
    subtract_pairwise,
)
from .vad.echo import EchoDetector

_BLOCK_SIZE = 15 * WINDOW_FRAMES * FRAME_SIZE
_PCM_CHUNK_SIZE = 16 * FRAME_SIZE
_DUPLICATE_TOLERANCE_DB = 3
_DECISIVE_WINDOW_COUNT = 60


@dataclass(frozen=True)
class TrackSet:
    """`speakers` has a name for each track, or is `[None]` for a mix of speakers.

    `downmix_weights` has each file's channel weights, or None to keep its channels as tracks.
    """

    files: list[AudioFile]
    speakers: Sequence[str | None]
    downmix_weights: Sequence[Samples | None]
    start: float
    stop: float | None

    @property
    def duration(self) -> float:
        end = max(file.duration for file in self.files)
        return max(0.0, (end if self.stop is None else min(end, self.stop)) - self.start)

    def read_blocks(self, on_notice: NoticeCallback | None) -> Iterator[tuple[Samples, Mask]]:
        """Yield arrays of tracks by samples, each with a mask of its crosstalk and echo frames.

        Blocks are zero-padded to complete frames, and files to the length of the longest.
        """
        track_count = len(self.speakers)
        crosstalk, echo = CrosstalkDetector(track_count), EchoDetector(track_count)
        readers = [
            file.read_blocks(_BLOCK_SIZE, start=self.start, stop=self.stop, on_notice=on_notice)
            for file in self.files
        ]
        for parts in zip_longest(*readers):
            length = max(part.shape[1] for part in parts if part is not None)
            block = np.zeros((track_count, length + -length % FRAME_SIZE), np.float32)
            for row, (part, weights) in enumerate(zip(parts, self.downmix_weights, strict=True)):
                if part is not None:
                    if weights is not None:
                        part = (weights[:, None] * part).sum(0, keepdims=True)
                    block[row : row + len(part), : part.shape[1]] = part
            if track_count > 1:
                levels = compute_levels(block)
                yield block, crosstalk.push(levels) | echo.push(levels)
            else:
                yield block, np.zeros((1, block.shape[1] // FRAME_SIZE), bool)


def open_tracks(
    paths: Sequence[Path | str],
    settings: AudioSettings,
    start: float = 0.0,
    stop: float | None = None,
) -> TrackSet:
    """Channels are classified on the whole file, so `start` and `stop` never change speakers."""
    if not 1 <= len(paths) <= MAX_CHANNELS:
        raise LivegistError(f"a meeting takes from 1 to {MAX_CHANNELS} recordings")
    files = [AudioFile(path) for path in paths]
    if len(files) > 1:
        speakers = list(_derive_speaker_names([file.path for file in files]))
        return TrackSet(files, speakers, list(map(_compute_downmix_weights, files)), start, stop)
    (file,) = files
    if file.stream_count > 1:
        file = file.select_channels(find_distinct_channels(file))
    if file.channel_count > 1 and (
        settings.channels == "separate"
        or (settings.channels == "auto" and _has_separate_speakers(file))
    ):
        speakers = [format_speaker_label(index) for index in range(file.channel_count)]
        return TrackSet([file], speakers, [None], start, stop)
    return TrackSet([file], [None], [_compute_downmix_weights(file)], start, stop)


def read_pcm_chunks(
    paths: Sequence[Path | str],
    settings: AudioSettings,
    *,
    start: float = 0.0,
    stop: float | None = None,
    on_progress: ProgressCallback | None = None,
    on_notice: NoticeCallback | None = None,
) -> Iterator[tuple[str | None, float, bytes]]:
    """Yield the speaker, start time and 16-bit PCM of about half a second of each track in turn.

    Crosstalk is muted, so each track can be recognised as an independent live stream.
    """
    tracks = open_tracks(paths, settings, start, stop)
    position = 0
    for block, crosstalk in tracks.read_blocks(on_notice):
        block[np.repeat(crosstalk, FRAME_SIZE, axis=1)] = 0
        for index in range(0, block.shape[1], _PCM_CHUNK_SIZE):
            chunk_start = start + (position + index) / SAMPLE_RATE
            for speaker, samples in zip(tracks.speakers, block, strict=True):
                yield speaker, chunk_start, to_pcm16(samples[index : index + _PCM_CHUNK_SIZE])
        position += block.shape[1]
        if on_progress:
            on_progress(position / SAMPLE_RATE, max(position / SAMPLE_RATE, tracks.duration))


def _derive_speaker_names(paths: Sequence[Path]) -> Iterator[str]:
    """Yield unique names from the file stems, or from the directories if all stems are equal."""
    stems_are_equal = len({path.stem for path in paths}) == 1
    used_names: set[str] = set()
    for path in paths:
        stem = (path.absolute().parent.name if stems_are_equal else "") or path.stem
        name = stem = stem.encode(errors="replace").decode()[: MAX_NAME_LENGTH - 10]
        for number in range(2, len(paths) + 2):
            if name in used_names:
                name = f"{stem} ({number})"
        used_names.add(name)
        yield name


def _compute_downmix_weights(file: AudioFile) -> Samples:
    """Return equal weights, negated for channels of inverted polarity, which would cancel."""
    weights = np.full(file.channel_count, 1 / file.channel_count, np.float32)
    if file.channel_count > 1:
        for block in file.read_blocks(_BLOCK_SIZE):
            if analyze_windows(compute_levels(block)).is_active.any():
                covariance = np.cov(block)
                powers, loudest = covariance.diagonal(), covariance.diagonal().argmax()
                weights[covariance[loudest] < -0.5 * np.sqrt(powers * powers[loudest])] *= -1
                break
    return weights


def _has_separate_speakers(file: AudioFile) -> bool:
    """Return whether two channels each dominate at times, and most audio is not duplicated.

    The channels of one mix keep a constant level difference. Reading stops once they clearly vary.
    """
    # The two largest differences of each pair. The second is used, to ignore a single transient.
    top_differences = np.full((2, file.channel_count, file.channel_count), -np.inf, np.float32)
    unique_count = duplicated_count = 0
    is_separate = False
    for block in file.read_blocks(_BLOCK_SIZE):
        loudness, is_active, is_correlated = analyze_windows(compute_levels(block))
        differences = subtract_pairwise(loudness)
        active_differences = np.where(is_active[:, :, None], differences, -np.inf)
        top_differences = np.sort(np.vstack([top_differences, active_differences]), axis=0)[-2:]
        is_duplicate = is_correlated & (np.abs(differences) < _DUPLICATE_TOLERANCE_DB)
        duplicates_loudest = is_duplicate[np.arange(len(loudness)), loudness.argmax(axis=1)]
        copy_counts = duplicates_loudest[is_active.any(axis=1)].sum(axis=1)
        duplicated_count += int((copy_counts > 1).sum())
        unique_count += int((copy_counts <= 1).sum())
        separation = float((top_differences[0] + top_differences[0].T).max())
        is_separate = separation > MIN_SPEAKER_SEPARATION_DB and unique_count > duplicated_count
        if is_separate and unique_count > 2 * duplicated_count + _DECISIVE_WINDOW_COUNT:
            break
    return is_separate
