"""The positions from which a meeting's interrupted audio streams can resume."""

import secrets

_MAX_STREAMS = 1000


class ResumePositions:
    """Maps a stream id to the meeting time before which that stream's words are stored.

    The ids are in memory only. So `accepts_unknown` is set for a meeting that was already live
    when this server first saw it, whose streams may have been opened before a restart.
    """

    def __init__(self, *, accepts_unknown: bool = False) -> None:
        self.accepts_unknown = accepts_unknown
        self.is_revoked = False
        self._positions: dict[str, float] = {}

    def create_stream(self, position: float) -> str:
        stream_id = secrets.token_hex(8)
        self.set_position(stream_id, position)
        return stream_id

    def find_position(self, stream_id: str, default: float) -> float | None:
        """Return None if `stream_id` cannot resume, and `default` for an accepted unknown id."""
        return self._positions.get(stream_id, default if self.accepts_unknown else None)

    def set_position(self, stream_id: str, position: float) -> None:
        self._positions.pop(stream_id, None)
        self._positions[stream_id] = position
        if len(self._positions) > _MAX_STREAMS:
            del self._positions[next(iter(self._positions))]
