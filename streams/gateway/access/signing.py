"""Signs and compares secrets."""

import hmac


def sign_message(key: str, message: str) -> str:
    return hmac.new(_encode_text(key), _encode_text(message), "sha256").hexdigest()[:32]


def matches_secret(candidate: str | None, secret: str | None) -> bool:
    """Compare in constant time. An empty value matches nothing."""
    return bool(
        candidate and secret and hmac.compare_digest(_encode_text(candidate), _encode_text(secret))
    )


def _encode_text(text: str) -> bytes:
    return text.encode(errors="replace")
