"""The readable form of an utterance: its fluent words, with capitals and punctuation."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from ..events import Tag
from ..text.spacing import join_words
from ..text.tokens import parse_token
from ..text.wordlists import NUMBERS
from ..text_models import Scores, TextModels, WordLabel, sigmoid
from .segmentation import BOUNDARY_LOGIT

type IndexedWord = tuple[int, str]
"""A word to display, with its index in the utterance."""
type Glossary = Mapping[str, Sequence[tuple[tuple[str, ...], str]]]
"""By first word: (phrase, replacement) pairs, longest phrase first."""

# The threshold for the probability of either a comma or an utterance boundary.
_COMMA_PROBABILITY = 0.42
_WEAK_BOUNDARY_LOGIT = -1.2
_CAPITAL_LOGIT = 1.5
_FIRST_PERSON = frozenset(("i", "i'm", "i'd", "i'll", "i've"))


def remove_disfluencies(words: Sequence[str], tags: Sequence[Tag]) -> list[IndexedWord]:
    fluent: list[IndexedWord] = []
    for index, (word, tag) in enumerate(zip(words, tags, strict=True)):
        if tag == "fluent":
            fluent.append((index, word))
        elif len(fluent) > 1 and word.endswith(","):
            # Both commas of "and, um, then" are removed with the filler.
            fluent[-1] = fluent[-1][0], fluent[-1][1].removesuffix(",") or ","
    return fluent


def restore_formatting(
    words: list[IndexedWord], scores: Scores, models: TextModels, speakers: Collection[str]
) -> list[IndexedWord]:
    """Add the commas and capitals that an unformatted English source lacks."""
    casing, vocabulary = models.casing, models.vocabulary
    boundaries, commas, capitals = scores[:, : WordLabel.CAPITAL + 1].T.tolist()
    result = []
    for position, (index, word) in enumerate(words, 1):
        if word in casing:
            word = casing[word]
        elif word in _FIRST_PERSON or _is_proper_noun(capitals, index):
            word = _capitalize_word(word)
        elif word not in vocabulary and any(word.title() in name.split() for name in speakers):
            word = word.title()
        is_last = position == len(words)
        if not is_last and _needs_comma(boundaries, commas, (index, word), words[position]):
            word += ","
        result.append((index, word))
    return result


def _is_proper_noun(capitals: Sequence[float], index: int) -> bool:
    """A logit above _CAPITAL_LOGIT also capitalises a probable neighbour: "Prime Minister"."""
    return capitals[index] > 0 and max(capitals[max(0, index - 1) : index + 2]) > _CAPITAL_LOGIT


def _needs_comma(
    boundaries: Sequence[float], commas: Sequence[float], left: IndexedWord, right: IndexedWord
) -> bool:
    (index, word), (next_index, next_word) = left, right
    if word in NUMBERS and next_word in NUMBERS:
        # A comma would split "twenty five" into two numbers.
        return False
    if next_index > index + 1:
        # A comma predicted before a removed word only marks the disfluency.
        return max(boundaries[index:next_index]) > _WEAK_BOUNDARY_LOGIT
    # A boundary above the threshold that the segmenter did not use is inside a compound.
    no_boundary = 1 if boundaries[index] > BOUNDARY_LOGIT else sigmoid(-boundaries[index])
    return no_boundary * sigmoid(-commas[index]) < 1 - _COMMA_PROBABILITY


def format_sentence(words: Sequence[str], last_source_word: str, question: bool) -> str:
    """Join `words`, and end with the source's final punctuation if it has any."""
    if not words:
        return ""
    text = join_words((_capitalize_word(words[0]), *words[1:]))
    if parse_token(words[-1]).ends_sentence or text.endswith((".", "…")):
        return text
    last_token = parse_token(last_source_word)
    terminator = last_token.trailing if last_token.ends_sentence else "?" if question else "."
    return text.rstrip(",;:") + terminator


def _capitalize_word(word: str) -> str:
    """A word that already has a capital, such as "iPhone", is unchanged."""
    offset = word.startswith("'")
    return word[:offset] + word[offset:].capitalize() if word.islower() else word


@lru_cache(maxsize=16)
def compile_glossary(entries: tuple[tuple[str, str], ...]) -> Glossary:
    glossary: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    for source, replacement in sorted(entries, key=lambda entry: -len(entry[0].split())):
        if phrase := tuple(parse_token(word).normalized for word in source.split()):
            glossary.setdefault(phrase[0], []).append((phrase, replacement))
    return glossary


def apply_glossary(words: list[IndexedWord], glossary: Glossary) -> list[IndexedWord]:
    normalized = tuple(parse_token(word).normalized for _, word in words)
    result, position = [], 0
    while position < len(words):
        index, word = words[position]
        size = 1
        for phrase, replacement in glossary.get(normalized[position], ()):
            if normalized[position : position + len(phrase)] == phrase:
                size = len(phrase)
                word = replacement + parse_token(words[position + size - 1][1]).trailing
                break
        result += [(index, part) for part in word.split()]
        position += size
    return result
