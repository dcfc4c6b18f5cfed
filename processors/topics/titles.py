"""A segment's keywords and title, from its recurring phrases."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from heapq import nlargest

from msgspec import Struct

from ..text.tokens import parse_token

MAX_KEYWORDS = 6
MAX_TITLE_WORDS = 5
MAX_PHRASES = 300
_MAX_PENALTIES = 60


class PhraseStats(Struct, array_like=True, gc=False):
    text: str
    weight: float = 0.0
    count: int = 0


type PhraseTable = dict[str, PhraseStats]
"""By stemmed phrase."""


@lru_cache(maxsize=20_000)
def _stem_phrase(phrase: str) -> str:
    return " ".join(parse_token(word).stem for word in phrase.split())


def count_phrases(table: PhraseTable, phrases: Mapping[str, float], emphasis: float) -> None:
    for phrase, weight in phrases.items():
        stems = _stem_phrase(phrase)
        stats = table.get(stems)
        if stats is None:
            stats = table[stems] = PhraseStats(phrase)
        elif phrase.islower():
            stats.text = phrase  # An earlier capital was only sentence-initial.
        stats.weight += weight * (0.4 + emphasis)
        stats.count += 1
    if len(table) > MAX_PHRASES:
        for stems in sorted(table, key=lambda s: table[s].weight)[: MAX_PHRASES // 3]:
            del table[stems]


def select_keywords(table: PhraseTable, penalties: Mapping[str, float]) -> tuple[str, ...]:
    """Return the best phrases that share no stem. `penalties` demotes earlier keywords."""

    def score_phrase(stems: str) -> float:
        stats, length = table[stems], stems.count(" ") + 1
        # An n-gram that occurs once is usually not a collocation.
        length_factor = 1 if length == 1 else 0.7 if stats.count == 1 else 1.4 + 0.6 * length
        return stats.weight * length_factor / (1 + penalties.get(stems, 0.0))

    keywords: list[str] = []
    used_stems: set[str] = set()
    for stems in nlargest(5 * MAX_KEYWORDS, table, key=score_phrase):
        if used_stems.isdisjoint(stems.split()):
            used_stems.update(stems.split())
            keywords.append(table[stems].text.removesuffix("'s"))
    return tuple(keywords[:MAX_KEYWORDS])


def update_penalties(penalties: dict[str, float], keywords: Iterable[str]) -> dict[str, float]:
    """Return `penalties` decayed, then increased for a closed segment's `keywords`."""
    updated = {stems: 0.8 * penalty for stems, penalty in penalties.items()}
    for phrase in keywords:
        stems = _stem_phrase(phrase)
        for part in dict.fromkeys((stems, *stems.split())):
            updated[part] = updated.get(part, 0.0) + 0.5
    return dict(nlargest(_MAX_PENALTIES, updated.items(), key=lambda item: item[1]))


def format_title(keywords: Iterable[str]) -> str:
    parts: list[str] = []
    for phrase in keywords:
        if len(parts) == 3 or (parts and len(" ".join((*parts, phrase)).split()) > MAX_TITLE_WORDS):
            break
        parts.append(phrase)
    text = ", ".join(parts) or "Conversation"
    return text[0].upper() + text[1:] if text.split()[0].islower() else text
