"""Attaches audio connections to meetings as speakers."""

import asyncio
import itertools
from dataclasses import dataclass
from typing import Any

from ....processors.events import MAX_NAME_LENGTH, End
from ...audio.attribution import format_speaker_label
from ...audio.live import LiveStream
from ...audio.protocols import Recognizer
from ..errors import ConflictError
from ..sessions.registry import SessionRegistry
from ..sessions.session import MeetingSession
from ..sessions.writer import RecordWriter
from ..storage.recordings import RecordingStore
from .client import AudioClient, ConnectionOptions
from .pool import RecognizerPool
from .recorder import StreamRecorder
from .resumable import ResumableStream
from .stream import SpeakerStream

_RECONNECTED_REASON = "this speaker has connected again"


@dataclass(frozen=True)
class StreamConnector:
    pool: RecognizerPool
    sessions: SessionRegistry
    writer: RecordWriter
    recordings: RecordingStore
    record_all: bool

    async def open_stream(
        self,
        recognizer: Recognizer,
        options: ConnectionOptions,
        sample_rate: float,
        client: AudioClient,
    ) -> SpeakerStream:
        """`recognizer` comes from `pool.reserve_streams`."""
        session = await self.sessions.open_writable_session(options.meeting)
        async with session.connect_lock:
            fields = await self._prepare_stream(recognizer, options, sample_rate, session)
            session.reopen()
            session.streams[fields["speaker"]] = stream = SpeakerStream(client=client, **fields)
        return stream

    async def open_resumable_stream(
        self,
        recognizer: Recognizer,
        options: ConnectionOptions,
        sample_rate: float,
        client: AudioClient,
        stream_id: str,
    ) -> ResumableStream:
        """Resume `stream_id`, or start a new stream if it is empty.

        Resuming never reopens or recreates a meeting: it raises `ConflictError` instead.
        """
        session = await self.sessions.open_writable_session(options.meeting)
        async with session.connect_lock:
            if stream_id:
                await _disconnect_stream(session, stream_id)
                _get_resume_position(session, stream_id, options.speaker)
            fields = await self._prepare_stream(recognizer, options, sample_rate, session)
            speaker = fields["speaker"]
            if stream_id:
                position = _get_resume_position(session, stream_id, options.speaker)
            else:
                session.reopen()
                position = round(
                    max(session.current_time, _get_speaker_position(session, speaker)), 3
                )
                stream_id = session.resume_positions.create_stream(position)
            session.streams[speaker] = stream = ResumableStream(
                client=client,
                stream_id=stream_id,
                stored_until=position,
                positions=session.resume_positions,
                **fields,
            )
        return stream

    async def close_streams(self, *streams: SpeakerStream, end_meeting: bool) -> None:
        """`end_meeting` has no effect while another stream is connected."""
        await asyncio.gather(*(stream.close() for stream in streams))
        if streams and end_meeting:
            session = streams[0].session
            if session.is_owned_and_live and not session.is_deleted and not session.streams:
                await self.writer.submit(session, [End(meeting=session.meeting)])

    async def _prepare_stream(
        self,
        recognizer: Recognizer,
        options: ConnectionOptions,
        sample_rate: float,
        session: MeetingSession,
    ) -> dict[str, Any]:
        """Replace the speaker's dead connection, and return the fields of a `SpeakerStream`."""
        meeting, record = options.meeting, options.record or self.record_all
        previous = session.streams.get(options.speaker or "")
        if previous and not await previous.is_alive():
            await previous.disconnect(_RECONNECTED_REASON)
        speaker = _find_unused_name(session, options.speaker)
        omit_prefix = options.diarize and options.is_standalone and not options.speaker
        transcriber = await asyncio.to_thread(
            LiveStream,
            recognizer,
            self.pool.settings,
            meeting=meeting,
            speaker="" if omit_prefix else speaker,
            sample_rate=sample_rate,
            diarize=options.diarize,
            redacted_kinds=self.writer.redacted_kinds,
        )
        sample_rate = round(sample_rate)
        return {
            "session": session,
            "speaker": speaker,
            "sample_rate": sample_rate,
            "connected_at": options.connected_at,
            "defer_persistence": options.is_standalone and not record,
            "transcriber": transcriber,
            "recorder": StreamRecorder(self.recordings, meeting, sample_rate) if record else None,
            "pool": self.pool,
            "writer": self.writer,
        }


async def _disconnect_stream(session: MeetingSession, stream_id: str) -> None:
    for stream in list(session.streams.values()):
        if isinstance(stream, ResumableStream) and stream.stream_id == stream_id:
            await stream.disconnect(_RECONNECTED_REASON)


def _get_resume_position(session: MeetingSession, stream_id: str, speaker: str | None) -> float:
    default = _get_speaker_position(session, speaker or "")
    position = session.resume_positions.find_position(stream_id, default)
    if position is None or session.is_deleted:
        state = "has ended" if session.is_ended else "has ended or been deleted"
        raise ConflictError(f"the meeting {state}")
    return position


def _get_speaker_position(session: MeetingSession, speaker: str) -> float:
    """Include the speakers that diarization has labelled within `speaker`'s stream."""
    label_prefix = format_speaker_label(0, speaker).removesuffix("1")
    positions = session.speaker_positions
    names = (name for name in positions if name == speaker or name.startswith(label_prefix))
    return max((positions[name] for name in names), default=0.0)


def _find_unused_name(session: MeetingSession, requested: str | None) -> str:
    if requested is None:
        used = session.streams.keys() | session.speaker_positions.keys()
        return next(name for n in itertools.count(1) if (name := f"Speaker {n}") not in used)
    numbered = (f"{requested[: MAX_NAME_LENGTH - 8]} ({number})" for number in itertools.count(2))
    candidates = itertools.chain([requested], numbered)
    return next(name for name in candidates if name not in session.streams)
