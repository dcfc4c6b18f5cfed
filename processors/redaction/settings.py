"""The `redact` setting, which every command that handles words has."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..errors import LivegistError

ALL_KINDS = ("cards", "phones", "emails", "addresses", "ids")
DEFAULT_KINDS = ("cards",)


class RedactionSettings(Struct, frozen=True, kw_only=True):
    """Redaction settings."""

    redact: Annotated[
        tuple[Literal["cards", "phones", "emails", "addresses", "ids", "all", "none"], ...],
        Meta(
            description="besides payment cards, mask 'phones', 'emails', 'addresses', 'ids' or "
            "'all'; or mask 'none'"
        ),
    ] = ()

    def __post_init__(self) -> None:
        if "none" in self.redact and len(set(self.redact)) > 1:
            raise LivegistError("redact cannot combine 'none' with another value")

    @property
    def redacted_kinds(self) -> tuple[str, ...]:
        """Empty, or "cards" followed by any other kinds."""
        if not self.redact:
            return DEFAULT_KINDS
        if "none" in self.redact:
            return ()
        return tuple(k for k in ALL_KINDS if k == "cards" or {k, "all"} & set(self.redact))
