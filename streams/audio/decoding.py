"""Decodes the audio of any common audio or video file, in blocks."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.container import InputContainer

from ...processors.errors import LivegistError
from ..callbacks import NoticeCallback
from .resampler import Resampler
from .samples import SAMPLE_RATE, Samples
from .truncation import get_declared_duration, has_truncated_framing
from .wav_length import has_understated_length

MAX_CHANNELS = 64
MAX_HOURS = 48

# FFmpeg also opens playlists and scripts, which could make it read other files or the network.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,eac3,flac,flv,gsm,matroska,mov,mp3,mpeg,mpegts,mxf,"
    "nistsphere,ogg,w64,wav,wv"
)
# A larger jump between timestamps means that audio is missing.
_MAX_JITTER_SECONDS = 0.1


def decode_mono(
    path: Path | str,
    *,
    start: float = 0.0,
    stop: float | None = None,
    sample_rate: int = SAMPLE_RATE,
) -> Iterator[Samples]:
    """Yield the mean of all channels in one-second blocks, on the timeline of the transcript."""
    blocks = AudioFile(path).read_blocks(
        sample_rate, start=start, stop=stop, sample_rate=sample_rate
    )
    for block in blocks:
        yield block.mean(axis=0)


class AudioFile:
    """The channels of all of a file's audio streams, in order.

    `duration` is from the header, or 0 if that has none.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with self._open_container() as container:
            streams = container.streams.audio
            if not streams:
                raise LivegistError(f"{self.path} has no audio stream")
            self.stream_count = len(streams)
            # The channel count of each decodable stream, by its index among the audio streams.
            self._channel_counts: dict[int, int] = {
                index: stream.cctx.channels
                for index, stream in enumerate(streams)
                if stream.cctx is not None and stream.cctx.channels
            }
            if not self._channel_counts:
                raise LivegistError(f"{self.path} has no decodable audio")
            self.has_understated_length = has_understated_length(self.path)
            self.duration = _get_duration(container, self.has_understated_length)
        self._channel_indices = list(range(sum(self._channel_counts.values())))
        if self.channel_count > MAX_CHANNELS:
            raise LivegistError(
                f"{self.path} has {self.channel_count} channels; the limit is {MAX_CHANNELS}"
            )

    @property
    def channel_count(self) -> int:
        return len(self._channel_indices)

    def select_channels(self, indices: list[int]) -> Self:
        """Return a view of the file that has only the channels at `indices`."""
        view = copy(self)
        view._channel_indices = [self._channel_indices[index] for index in indices]
        return view

    def read_blocks(
        self,
        block_size: int,
        *,
        start: float = 0.0,
        stop: float | None = None,
        sample_rate: int = SAMPLE_RATE,
        on_notice: NoticeCallback | None = None,
    ) -> Iterator[Samples]:
        """Yield arrays of channels by `block_size` samples; the last may be shorter.

        Decoding always begins at 0, because seeking in an MP3 is only approximate.
        """
        notify = cache(on_notice or (lambda _: None))  # Streams may report the same damage.
        if self.has_understated_length:
            notify(f"the header of {self.path} understates its length; the whole file is used")
        if skipped_count := self.stream_count - len(self._channel_counts):
            notify(f"{self.path}: {skipped_count} of its audio streams cannot be decoded")
        readers = [
            self._split_blocks(
                self._decode_chunks(index, sample_rate, notify),
                block_size,
                start,
                stop,
                sample_rate,
            )
            for index in self._channel_counts
        ]
        for parts in zip_longest(*readers):
            length = max(part.shape[1] for part in parts if part is not None)
            padded = [
                np.zeros((channel_count, length), np.float32)
                if part is None
                else np.pad(part, ((0, 0), (0, length - part.shape[1])))
                for part, channel_count in zip(parts, self._channel_counts.values(), strict=True)
            ]
            yield np.vstack(padded)[self._channel_indices]

    def _split_blocks(
        self,
        chunks: Iterator[Samples],
        block_size: int,
        start: float,
        stop: float | None,
        sample_rate: int,
    ) -> Iterator[Samples]:
        start_index = round(start * sample_rate)
        stop_index = None if stop is None else round(stop * sample_rate)
        buffer: list[Samples] = []
        buffered_count = position = 0
        for chunk in chunks:
            remaining = None if stop_index is None else stop_index - position
            selected = chunk[:, max(0, start_index - position) : remaining]
            position += chunk.shape[1]
            if position > MAX_HOURS * 3600 * sample_rate:
                raise LivegistError(f"{self.path} is longer than the limit of {MAX_HOURS} hours")
            if selected.size:
                buffer.append(selected)
                buffered_count += selected.shape[1]
            if buffered_count >= block_size:
                block_count, buffered_count = divmod(buffered_count, block_size)
                complete, rest = np.hsplit(np.hstack(buffer), [block_count * block_size])
                yield from np.hsplit(_zero_non_finite(complete), block_count)
                buffer = [rest]
            if stop_index is not None and position >= stop_index:
                break
        if buffered_count:
            yield _zero_non_finite(np.hstack(buffer))

    def _open_container(self) -> InputContainer:
        try:
            if self.path.is_dir():
                raise LivegistError(f"{self.path} is a directory, not a recording")
            if not self.path.stat().st_size:
                raise LivegistError(f"{self.path} is empty")
            options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
            if has_understated_length(self.path):
                options["ignore_length"] = "1"
            return av.open(
                f"file:{self.path.absolute()}",
                container_options=options,
            )
        except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
            raise LivegistError(f"cannot read {self.path}: {error.strerror}") from error
        except (av.FFmpegError, OSError) as error:
            raise LivegistError(
                f"cannot read {self.path}: it is damaged, or is not an audio or video file"
            ) from error

    def _decode_chunks(
        self, stream_index: int, sample_rate: int, on_notice: NoticeCallback
    ) -> Iterator[Samples]:
        """Yield all of one stream's audio, with silence in the gaps between timestamps."""
        channel_count = self._channel_counts[stream_index]
        resampler = Resampler(sample_rate, channel_count)
        position = other_streams_end = 0.0
        error_times: list[float] = []  # Holds only the first and the latest.
        with self._open_container() as container:
            origin = (container.start_time or 0) / av.time_base
            declared_end = origin + get_declared_duration(container)
            for frame in _decode_frames(container, stream_index):
                if frame is None:
                    error_times[1:] = [position]
                elif isinstance(frame, float):
                    other_streams_end = max(other_streams_end, frame)
                else:
                    gap = 0.0 if frame.time is None else frame.time - origin - position
                    if gap > MAX_HOURS * 3600:
                        error_times[1:] = [position]
                    elif gap > _MAX_JITTER_SECONDS:
                        if container.format.name == "flac":  # Valid FLAC has no gaps.
                            error_times[1:] = [position]
                        yield from resampler.flush()
                        yield from _generate_silence(channel_count, round(gap * sample_rate))
                        position += gap
                    position += frame.samples / frame.sample_rate
                    yield from resampler.push(frame)
            yield from resampler.flush()
        if not position and len(self._channel_counts) == 1:
            raise LivegistError(f"{self.path} has no decodable audio")
        if (
            declared_end - max(other_streams_end, origin + position) > 1
            or has_truncated_framing(self.path)
            or (error_times and position - error_times[0] < 1)
        ):
            on_notice(f"{self.path} is truncated; its first {position:.0f} s are used")
        elif error_times:
            on_notice(f"{self.path} is damaged at {error_times[0]:.0f} s; the rest of it is used")


def _get_duration(container: InputContainer, ignore_header: bool) -> float:
    streams = container.streams.audio
    if ignore_header and streams[0].cctx.bit_rate:
        return 8 * (container.size or 0) / streams[0].cctx.bit_rate
    duration = max(float((stream.duration or 0) * (stream.time_base or 0)) for stream in streams)
    return duration or (container.duration or 0) / av.time_base


def _decode_frames(
    container: InputContainer, stream_index: int
) -> Iterator[av.AudioFrame | float | None]:
    """Yield the audio frames, None for each error, and the end time of other streams' packets."""
    stream = container.streams.audio[stream_index]
    try:
        for packet in container.demux():
            if packet.stream is not stream:
                if packet.pts is not None:
                    yield float((packet.pts + (packet.duration or 0)) * packet.time_base)
                continue
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                yield None
    except av.FFmpegError:
        yield None


def _generate_silence(channel_count: int, sample_count: int) -> Iterator[Samples]:
    for index in range(0, sample_count, SAMPLE_RATE):
        yield np.zeros((channel_count, min(SAMPLE_RATE, sample_count - index)), np.float32)


def _zero_non_finite(samples: Samples) -> Samples:
    """A floating-point file can contain NaN, which would propagate through every running mean."""
    return samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=0, neginf=0)
