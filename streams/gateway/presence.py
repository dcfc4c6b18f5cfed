"""Builds the messages that are never stored: presence and the current captions."""

import asyncio
import time
from dataclasses import dataclass

from ...processors.events import Message
from .broadcast import Broadcaster
from .messages import Presence
from .runners.interface import Runner
from .sessions.registry import SessionRegistry
from .storage.recordings import RecordingStore
from .uploads.manager import UploadManager


@dataclass(frozen=True)
class PresenceReporter:
    recordings: RecordingStore
    runner: Runner
    sessions: SessionRegistry
    uploads: UploadManager

    def get_presence(self, meeting: str) -> Presence:
        session, backlog = self.sessions.get(meeting), self.runner.backlog
        sources = [stream.get_status() for stream in session.streams.values()] if session else []
        live = session if session and not session.is_ended else None
        recognition_lag = max((source.behind for source in sources), default=0.0)
        return Presence(
            meeting=meeting,
            clock=round(live.current_time, 1) if live else None,
            quiet=round(time.monotonic() - live.last_word_received_at, 1) if live else None,
            behind=round(backlog.seconds + recognition_lag, 1) if backlog.is_known else None,
            trouble=backlog.failure,
            sources=sources,
            upload=self.uploads.get_progress(meeting),
            recording=self.recordings.find_path(meeting) is not None,
            pending=backlog.pending.get(meeting),
        )

    def get_transient_state(self, meeting: str | None) -> list[Message]:
        if not meeting:
            return []
        session = self.sessions.get(meeting)
        return [self.get_presence(meeting), *(session.captions.get_current() if session else ())]

    async def publish_periodically(self, broadcaster: Broadcaster) -> None:
        while True:
            await asyncio.sleep(1)
            for meeting in broadcaster.subscribed_meetings:
                broadcaster.publish_transient(self.get_presence(meeting))
