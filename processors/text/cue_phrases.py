"""Recognises an utterance that only continues the one before it."""

import re

_DEPENDENT_CLAUSE = re.compile(
    r"(?:which|because|'?cause|cuz|whereas|unless|although|where|who|that|to|or|is),? .*[^?]"
)
_MAX_CLAUSE_PAUSE_SECONDS = 3.0


def is_dependent_clause(text: str, pause: float) -> bool:
    """Whether `text` continues the utterance that its speaker ended `pause` seconds earlier."""
    return pause < _MAX_CLAUSE_PAUSE_SECONDS and bool(_DEPENDENT_CLAUSE.fullmatch(text.lower()))
