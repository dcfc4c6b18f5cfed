"""`lexicon.json` of a model directory: the word model's vocabulary, IDF by stem, and casing."""

from pathlib import Path

import msgspec

from ...processors.errors import LivegistError

LEXICON_FILENAME = "lexicon.json"
MODEL_FORMAT = 1


class Lexicon(msgspec.Struct, frozen=True):
    """`format` is the version of the whole model directory."""

    words: list[str]
    idf: dict[str, float]
    casing: dict[str, str]
    format: int = MODEL_FORMAT


def read_lexicon(directory: Path) -> Lexicon:
    try:
        lexicon = msgspec.json.decode((directory / LEXICON_FILENAME).read_bytes(), type=Lexicon)
    except (OSError, msgspec.DecodeError) as error:
        raise LivegistError(f"{directory} is not a text model directory: {error}") from error
    if lexicon.format != MODEL_FORMAT:
        raise LivegistError(f"{directory} has model format {lexicon.format}, from a newer livegist")
    return lexicon
