"""Masks text that has no usable word boundaries or context, such as a record that is not valid."""

import re
from collections.abc import Collection

from .digits import parse_lexeme
from .masks import CARD_MASK, PERSONAL_MASK

# JSON stays JSON: a field with a time or a counter is kept, and any other number becomes a string.
_JSON_TOKEN = re.compile(
    r'(?P<kept>"(?:start|end|until|seq|v)": ?-?\d{1,7}(?:\.\d+)?(?!\d))'
    r'|(?P<number>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)|"(?:\\.|[^"\\])*"?|[^\W\d_]+'
)
_TEXT_TOKEN = re.compile(r"\\u[\da-fA-F]{4}|\\.|\d+|[^\W\d_]+")


def mask_raw_text(text: str, kinds: Collection[str]) -> str:
    """Mask every number. If `kinds` includes more than cards, any word may be personal."""
    if len(kinds) != 1:
        return PERSONAL_MASK if kinds and text else text
    return _JSON_TOKEN.sub(_mask_json_token, text)


def mask_quotation(message: str, kinds: Collection[str]) -> str:
    """Mask the input that a validation error's `message` quotes."""
    return re.sub(r"(?<= )'.*'", lambda match: mask_raw_text(match[0], kinds), message)


def _mask_json_token(match: re.Match[str]) -> str:
    if match["kept"]:
        return match[0]
    return f'"{CARD_MASK}"' if match["number"] else _TEXT_TOKEN.sub(_mask_text_token, match[0])


def _mask_text_token(match: re.Match[str]) -> str:
    return CARD_MASK if parse_lexeme(match[0]).parts else match[0]
