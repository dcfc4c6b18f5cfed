"""Decides who may speak under a name. No I/O."""

import re
import unicodedata
from collections.abc import Collection, Mapping

# The server derives `Ann (2)` and `Ann Speaker 2` from `Ann`. This matches a normalised name.
_DERIVED_SUFFIX = re.compile(r"(\(\d+\))?(speaker\d+)?$")


def normalize_name(name: str) -> str:
    """Ignore case, width, spaces and invisible characters."""
    characters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(item for item in characters if unicodedata.category(item)[0] not in "CZ")


def find_owner(owners: Mapping[str, str], name: str) -> str | None:
    """`owners` is keyed by normalised name. An owner also has the names derived from theirs."""
    return next((owners[key] for key in _get_keys(name) if key in owners), None)


def get_reserved_keys(used_names: Collection[str]) -> set[str]:
    """Return the normalised `used_names`, and the names from which they derive."""
    return {key for name in used_names for key in _get_keys(name)}


def _get_keys(name: str) -> tuple[str, str]:
    key = normalize_name(name)
    return key, _DERIVED_SUFFIX.sub("", key) or key
