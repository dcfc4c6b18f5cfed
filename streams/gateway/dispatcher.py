"""Routes a runner's output to subscribers and sessions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from ...processors.events import Event, Record, Status, Utterance, Words
from ...processors.redaction.masks import find_masked_spans
from ..runtime.runs import is_restart, parse_run_id
from .broadcast import Broadcaster
from .messages import EncodedMessage
from .runners.interface import Runner
from .sessions.registry import SessionRegistry
from .storage.recordings import RecordingStore
from .uploads.manager import UploadManager


@dataclass(frozen=True)
class EventDispatcher:
    """Implements `RunnerListener`."""

    recordings: RecordingStore
    runner: Runner
    sessions: SessionRegistry
    broadcaster: Broadcaster
    uploads: UploadManager
    # By base id, the live run that receives the records of direct producers.
    _live_run_ids: dict[str, str] = field(default_factory=dict)

    def handle_commit(self, messages: Sequence[EncodedMessage], events: Sequence[Event]) -> None:
        self.broadcaster.publish(messages)
        for meeting in (message.meeting for message in messages if message.type == "deleted"):
            self.sessions.remove(meeting, is_deleted=True)
            self._track_run(meeting, is_live=False)
            if self.runner.ready:
                self.uploads.handle_deletion(meeting)
        for event in events:
            # The pipeline can mask more than the writer did, for example after a restart.
            if isinstance(event, Utterance) and (spans := find_masked_spans(event.words)):
                self.recordings.silence_words(event.meeting, spans)
            if isinstance(event, Utterance) and (session := self.sessions.get(event.meeting)):
                session.captions.remove_utterance(event)
            elif isinstance(event, Status):
                self.uploads.handle_status(event)
                self._track_run(event.meeting, is_live=event.state == "live")

    def is_tracking(self, meeting: str) -> bool:
        run_ids = (meeting, self._live_run_ids.get(meeting, meeting))
        return any(
            self.sessions.get(run) or self.broadcaster.has_subscribers(run) for run in run_ids
        )

    def handle_record(self, record: Record, names_exact_run: bool) -> None:
        if not names_exact_run:
            record = replace(record, meeting=self._live_run_ids.get(record.meeting, record.meeting))
            session = self.sessions.get(record.meeting)
            if (
                session
                and session.is_ended
                and isinstance(record, Words)
                and is_restart(record, session.last_word_end)
            ):
                return
        self.sessions.apply_record(record)

    async def restore_meeting(self, meeting: str, records: Sequence[Record]) -> None:
        await self.sessions.restore_session(meeting, records)

    def _track_run(self, meeting: str, *, is_live: bool) -> None:
        base = parse_run_id(meeting)[0]
        if is_live and base != meeting:
            self._live_run_ids[base] = meeting
        elif self._live_run_ids.get(base) == meeting:
            del self._live_run_ids[base]
