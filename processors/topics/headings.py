"""A segment's title: the one or two phrases said that best cover its probable title words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from heapq import nlargest

from msgspec import Struct

from ..text.tokens import Token, parse_token
from ..text.wordlists import CALENDAR, NUMBERS
from ..text_models import (
    TITLE_CONTEXT_WEIGHT,
    MinutesWordLabel,
    TextModels,
    UtteranceFeatures,
    compute_logit,
    sigmoid,
)

MAX_STEMS = 200
MAX_PHRASES = 240
MAX_PHRASE_WORDS = 6
MAX_TITLE_STEMS = 5
# A word's weight is halved this many words into its segment: a topic is named as it opens.
_POSITION_SCALE = 60
# A logistic regression for "this stem is in the reference title", fitted on held-out predictions.
# Its features are the logarithms of `StemStats`' three fields and of the segment's word count.
_COEFFICIENTS = (0.6, 0.85, 0.55, -0.62)
_INTERCEPT = 2.5
# A title is scored by its expected F1 against a reference title of this many stems.
_REFERENCE_STEMS = 5
_SHORTLIST_SIZE = 20
_SHORT_SEGMENT_WORDS = 150
# A second phrase must raise the score by this factor.
_SECOND_PHRASE_GAIN = 1.1
_PREPOSITIONS = frozenset(("of", "for", "on", "in", "with"))
_EXCLUDED_WORDS = CALENDAR | NUMBERS
_DETERMINERS = frozenset(("the", "a", "an", "my", "our", "your"))
# After one of these, a content word is likely to start a noun phrase and not a predicate.
_PHRASE_OPENERS = _PREPOSITIONS | _DETERMINERS | {"this", "about", "some"}


def score_title_words(
    utterance: UtteranceFeatures, speakers: Iterable[str], models: TextModels
) -> tuple[float, ...]:
    """Return each word's title logit: -inf for a stop word, a date or a name in `speakers`."""
    if not utterance.english or not utterance.terms:
        return ()
    names = {word for speaker in speakers for word in speaker.split()}
    logits = models.embed_text(utterance.text).word_logits[:, MinutesWordLabel.TITLE].tolist()
    return tuple(
        logit
        if token.stem in utterance.terms
        and token.normalized not in _EXCLUDED_WORDS
        and token.body[:1].isalnum()
        and token.body not in names
        else -math.inf
        for token, logit in zip(map(parse_token, utterance.text.split()), logits, strict=True)
    )


class StemStats(Struct, array_like=True, gc=False):
    count: int = 0
    max_probability: float = 0.0
    early_weight: float = 0.0


class Phrase(Struct, array_like=True, gc=False):
    text: str
    weight: float = 0.0


class HeadingTable(Struct):
    stems: dict[str, StemStats] = {}
    phrases: dict[str, Phrase] = {}
    """By the phrase's content stems, joined with spaces."""
    word_count: int = 0

    def add_utterance(self, text: str, logits: Sequence[float], names_topic: float) -> None:
        """`logits` is from `score_title_words`; `names_topic` is the utterance's probability."""
        if not logits:
            return
        offset = TITLE_CONTEXT_WEIGHT * compute_logit(names_topic)
        probabilities = [sigmoid(logit + offset) for logit in logits]
        tokens = [parse_token(word) for word in text.split()]
        self.word_count += len(tokens)
        for token, probability in zip(tokens, probabilities, strict=True):
            if probability:
                stats = self.stems.setdefault(token.stem, StemStats())
                stats.count += 1
                stats.max_probability = max(stats.max_probability, probability)
                stats.early_weight += probability / (1 + self.word_count / _POSITION_SCALE)
        for start, stop, weight in _find_phrases(tokens, probabilities):
            key = " ".join(tokens[i].stem for i in range(start, stop) if probabilities[i])
            spelling = " ".join(token.body for token in tokens[start:stop])
            phrase = self.phrases.setdefault(key, Phrase(spelling))
            phrase.weight += weight
            if len(spelling) < len(phrase.text) or spelling == phrase.text.lower():
                phrase.text = spelling
        if len(self.stems) > MAX_STEMS or len(self.phrases) > MAX_PHRASES:
            self._prune_entries()

    def copy_table(self) -> HeadingTable:
        stems = {stem: copy(stats) for stem, stats in self.stems.items()}
        phrases = {key: copy(phrase) for key, phrase in self.phrases.items()}
        return HeadingTable(stems, phrases, self.word_count)

    def select_heading(self) -> str | None:
        if not self.phrases:
            return None
        ranked = self._rank_phrases(_SHORTLIST_SIZE)
        (best_stems, best), rest = ranked[0], ranked[1:]
        heading = best.text
        options = [
            (self._score_stems(best_stems + stems), phrase.text)
            for stems, phrase in rest
            if len({*best_stems, *stems}) == len(best_stems) + len(stems) <= MAX_TITLE_STEMS
            and (len(stems) > 1 or self._is_recurring(stems[0]))
        ]
        if options and max(options)[0] > _SECOND_PHRASE_GAIN * self._score_stems(best_stems):
            heading += f" and {max(options)[1]}"
        return heading[0].upper() + heading[1:] if heading.split()[0].islower() else heading

    def _is_recurring(self, stem: str) -> bool:
        """A word said once in a long segment is a passing remark, however early."""
        count = self.stems[stem].count if stem in self.stems else 0
        return count > 1 or self.word_count < _SHORT_SEGMENT_WORDS

    def _rank_phrases(self, count: int) -> list[tuple[list[str], Phrase]]:
        probabilities = {stem: self._score_stem(stem) for stem in self.stems}

        def score_phrase(item: tuple[list[str], Phrase]) -> float:
            stems, phrase = item
            total = sum(probabilities.get(stem, 0.0) for stem in stems)
            return total / (len(stems) + _REFERENCE_STEMS) * math.pow(phrase.weight, 0.06)

        items = ((key.split(), phrase) for key, phrase in self.phrases.items())
        return nlargest(count, items, key=score_phrase)

    def _score_stems(self, stems: Sequence[str]) -> float:
        return sum(map(self._score_stem, stems)) / (len(stems) + _REFERENCE_STEMS)

    def _score_stem(self, stem: str) -> float:
        if (stats := self.stems.get(stem)) is None:
            return 0.0
        features = (stats.count, stats.max_probability + 0.01, stats.early_weight + 0.01)
        logarithms = map(math.log, (*features, self.word_count))
        return sigmoid(_INTERCEPT + math.sumprod(_COEFFICIENTS, logarithms))

    def _prune_entries(self) -> None:
        ranked = self._rank_phrases(MAX_PHRASES // 2)
        self.phrases = {" ".join(stems): phrase for stems, phrase in ranked}
        kept = nlargest(MAX_STEMS * 2 // 3, self.stems, key=self._score_stem)
        self.stems = {stem: self.stems[stem] for stem in kept}


def _find_phrases(
    tokens: Sequence[Token], probabilities: Sequence[float]
) -> Iterator[tuple[int, int, float]]:
    """Yield the range and weight of each run of content words, or of two runs and a connector.

    A single word must look like a whole noun phrase, so that it is no verb or adjective.
    """
    for start, weight in enumerate(probabilities):
        if not weight:
            continue
        has_opener = start > 0 and tokens[start - 1].normalized in _PHRASE_OPENERS
        stems: set[str] = set()
        connectors: list[str] = []
        for index in range(start, min(len(tokens), start + MAX_PHRASE_WORDS)):
            token = tokens[index]
            if probabilities[index] and token.stem not in stems:
                stems.add(token.stem)
                weight = min(weight, probabilities[index])
                is_whole = bool(token.trailing) or not any(probabilities[index + 1 : index + 2])
                if len(stems) > 1 or (has_opener and is_whole):
                    yield (
                        start,
                        index + 1,
                        weight * (1 if has_opener else 0.1) * (1 if is_whole else 0.1),
                    )
            else:
                is_first = not connectors and token.normalized in _PREPOSITIONS | _DETERMINERS
                follows = token.normalized in _DETERMINERS and connectors == [
                    tokens[index - 1].normalized
                ]
                if not (is_first or follows):
                    break
                connectors.append(token.normalized)
            if token.trailing:
                break
