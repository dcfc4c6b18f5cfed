"""A part-of-speech tagger: the most frequent tag of the most specific context that was seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

DEFAULT_CONTEXT = ""
_SUFFIX_LENGTH = 3
_MIN_STEM_LENGTH = 2

type TagTable = dict[str, str]
"""Tags by context. It always has DEFAULT_CONTEXT."""


def tag_words(table: TagTable, words: Sequence[str]) -> list[str]:
    tags: list[str] = []
    for word in words:
        contexts = _get_contexts(word, tags[-1] if tags else "")
        tags.append(next((table[c] for c in contexts if c in table), table[DEFAULT_CONTEXT]))
    return tags


def train_tagger(sentences: Iterable[tuple[Sequence[str], Sequence[str]]]) -> TagTable:
    """`sentences` holds (words, tags) pairs."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for words, tags in sentences:
        for word, previous_tag, tag in zip(words, ("", *tags), tags, strict=False):
            for context in _get_contexts(word, previous_tag):
                counts[context][tag] += 1
    return {DEFAULT_CONTEXT: "NN"} | {c: tags.most_common(1)[0][0] for c, tags in counts.items()}


def create_lexical_tagger(words: Iterable[str]) -> TagTable:
    """Return a tagger for data without tags: each of `words` is its own tag."""
    return {DEFAULT_CONTEXT: "WORD"} | {f"word {word}": word for word in sorted(words)}


def _get_contexts(word: str, previous_tag: str) -> list[str]:
    contexts = [f"bigram {previous_tag} {word}", f"word {word}"]
    if len(word) >= _MIN_STEM_LENGTH + _SUFFIX_LENGTH:
        contexts.append(f"suffix {word[-_SUFFIX_LENGTH:]}")
    return contexts
