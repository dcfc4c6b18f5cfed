"""The state that all of a meeting's invitation tokens share. No I/O.

A token is `EXPIRES.GUEST.SIGNATURE`. The signature covers the invitation's random `nonce`, so
deleting the invitation revokes every token. An invitation covers one run of its meeting:

1. While the meeting is live, a guest reads and speaks.
2. Once it has ended, a guest only reads.
3. When it is reopened, deleted, or replaced by another with its id, the invitation is revoked.

A meeting that reaches the idle timeout before its first word has not had its run.
"""

import re
import secrets
from typing import NamedTuple

from msgspec import Struct, field

from ....processors.events import Event, Status, Utterance
from .signing import matches_secret, sign_message

# The owner of a name that the host has reserved.
HOST_ID = ""
_TOKEN_PATTERN = re.compile(r"([0-9]{1,12})\.([0-9a-f]{16})\.[0-9a-f]{32}")


class Guest(NamedTuple):
    """The holder of one token, which is valid until the Unix time `expires`."""

    meeting: str
    id: str
    expires: int


class Invitation(Struct, kw_only=True):
    meeting: str
    nonce: str = field(default_factory=lambda: secrets.token_hex(16))
    # The latest expiry of any token.
    expires: int = 0
    # `Runner.get_generation`, or None until the meeting exists.
    generation: int | None = None
    # The word count of the meeting's earlier runs, and the counts at the end of this one.
    initial_word_count: int = 0
    final_word_count: int | None = None
    final_utterance_count: int | None = None
    is_read_only: bool = False
    # The guest id for each normalised speaker name.
    name_owners: dict[str, str] = {}

    def create_token(self, key: str, expires: int) -> str:
        """Return the token of a new guest."""
        self.expires = max(self.expires, expires)
        return self._format_token(key, Guest(self.meeting, secrets.token_hex(8), expires))

    def parse_token(self, key: str, token: str) -> Guest | None:
        """Return None if the signature is wrong. This does not check the expiry."""
        if not (match := _TOKEN_PATTERN.fullmatch(token)):
            return None
        guest = Guest(self.meeting, match[2], int(match[1]))
        return guest if matches_secret(token, self._format_token(key, guest)) else None

    def is_ended_by(self, status: Status) -> bool:
        has_run = self.is_read_only or status.words > self.initial_word_count
        return status.state == "ended" and has_run and self.final_word_count is None

    def mark_ended(self, status: Status) -> None:
        self.is_read_only = True
        self.final_word_count, self.final_utterance_count = status.words, status.utterances

    def is_superseded_by(self, event: Event) -> bool:
        """Whether `event` is from a later run. On Kafka, an utterance can precede its status."""
        if self.final_word_count is None or self.final_utterance_count is None:
            return False
        if isinstance(event, Utterance):
            return event.id >= self.final_utterance_count
        return isinstance(event, Status) and event.words > self.final_word_count

    def _format_token(self, key: str, guest: Guest) -> str:
        payload = f"{guest.expires}.{guest.id}"
        return f"{payload}.{sign_message(key, f'invitation {self.nonce} {payload}')}"
