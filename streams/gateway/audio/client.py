"""The interface between an audio stream and the wire protocol that feeds it."""

import time
from dataclasses import dataclass, field
from typing import Protocol

from ....processors.events import Word


@dataclass(frozen=True)
class ConnectionOptions:
    """With `is_standalone`, the meeting exists for this connection only, and ends with it."""

    meeting: str
    speaker: str | None
    is_standalone: bool
    record: bool
    diarize: bool
    connected_at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class RecognitionResult:
    """The response to `frame_count` frames or to a flush. Word times are stream times."""

    frame_count: int
    words: list[Word]
    interim: str
    is_flush: bool


class AudioClient(Protocol):
    async def send_result(self, result: RecognitionResult) -> None: ...

    async def is_responsive(self) -> bool:
        """Whether the peer is reachable. A dropped connection can appear open for minutes."""

    async def disconnect(self, reason: str) -> None: ...
