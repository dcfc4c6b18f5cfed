"""Meeting ids and speaker names."""

import hashlib
import secrets
import time

from ...processors.display import sanitize_text
from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH


def validate_name(name: str, label: str) -> str:
    """Return `name` if it can be a URL path segment. `label` identifies it in the error."""
    if not name.strip() or len(name) > MAX_NAME_LENGTH:
        raise LivegistError(f"{label} must have 1 to {MAX_NAME_LENGTH} characters")
    if name in (".", "..") or sanitize_text(name).encode(errors="replace").decode() != name:
        raise LivegistError(f"{label} cannot be '.' or '..', or contain control characters")
    return name


def generate_meeting_id(prefix: str) -> str:
    return f"{prefix}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def hash_meeting_id(meeting: str) -> str:
    """Return a stand-in for the id that is safe in a file name."""
    return hashlib.sha256(meeting.encode()).hexdigest()[:32]
