"""Converts a span of words to a tagged utterance and to the features that later stages use."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from ..events import Tag, TaggedWord, Utterance, Word
from ..settings import Settings
from ..text.spacing import has_unspaced_script, join_words, split_words
from ..text.tokens import Token, parse_token
from ..text.wordlists import CALENDAR, FILLED_PAUSES, NUMBERS, RESPONSES, STOP_LONG
from ..text_models import TextModels, UtteranceFeatures, WordLabel, sigmoid
from . import questions, readable
from .disfluency import tag_words
from .language import estimate_term_weight
from .segmentation import Span

# A source's question mark makes a question, unless every word is in _BACKCHANNEL_WORDS.
_QUESTION_MARK_LOGIT = questions.QUESTION_LOGIT + 2.5
_BACKCHANNEL_WORDS = RESPONSES | FILLED_PAUSES | {"really", "huh", "sorry", "you", "know", ""}
_MAX_PHRASE_WORDS = 3
# Added to every content word's keyword probability, since the training data covers few domains.
_KEYWORD_PRIOR = 0.15
_EXCLUDED_KEYWORDS = NUMBERS | CALENDAR


class TaggedUtterance(NamedTuple):
    utterance: Utterance
    features: UtteranceFeatures
    terminator_inferred: bool
    """Whether the final punctuation is predicted, and so changes if `question` is revised."""


class Tagger:
    """Stateless: each utterance is tagged independently."""

    def __init__(self, meeting: str, models: TextModels, settings: Settings) -> None:
        self._meeting = meeting
        self._models, self._idf = models, models.idf
        self._uses_question_tree = settings.questions == "tree"
        self._glossary = readable.compile_glossary(tuple(settings.glossary.items()))
        self._stop_stems = frozenset(parse_token(word).stem for word in settings.stop_words)

    def tag_span(self, span: Span, id_: int, speakers: Collection[str] = ()) -> TaggedUtterance:
        """The names in `speakers` are capitalised where they occur in the text."""
        source_words = [word.word for word in span.words]
        tokens = [parse_token(word) for word in source_words]
        scores = span.scores
        logits = (np.add.reduce(scores) / len(scores)).tolist()
        if self._uses_question_tree and span.english:
            is_question = self._models.baselines.is_question([t.normalized for t in tokens])
            logit = _QUESTION_MARK_LOGIT if is_question else questions.CANDIDATE_LOGIT
            logits[WordLabel.QUESTION] = logit
        has_question_prefix = span.formatted and questions.has_question_prefix(tokens)
        if span.english and all(token.normalized in _BACKCHANNEL_WORDS for token in tokens):
            logits[WordLabel.QUESTION] = min(logits[WordLabel.QUESTION], questions.CANDIDATE_LOGIT)
        elif tokens[-1].has_question_mark or has_question_prefix:
            logits[WordLabel.QUESTION] = max(logits[WordLabel.QUESTION], _QUESTION_MARK_LOGIT)
        tags: list[Tag] = tag_words(tokens, scores) if span.english else ["fluent"] * len(tokens)
        fluent = readable.remove_disfluencies(source_words, tags)
        if span.english and not span.formatted:
            fluent = readable.restore_formatting(fluent, scores, self._models, speakers)
        if self._glossary:
            fluent = readable.apply_glossary(fluent, self._glossary)
        is_question = bool(fluent) and questions.is_question(logits)
        keyword_logits = scores[:, WordLabel.KEYWORD].tolist()
        scored_words = [(word, keyword_logits[index]) for index, word in fluent]
        if not span.english and has_unspaced_script(text := join_words(w for _, w in fluent)):
            # A recogniser's "words" in these scripts range from characters to clauses.
            scored_words = [(word, 0.0) for word in split_words(text)]
        terms, phrases = self._extract_terms(
            [(parse_token(word), logit) for word, logit in scored_words], span.english
        )
        features = UtteranceFeatures(
            id=id_,
            speaker=span.speaker,
            start=min(word.start for word in span.words),
            end=max(word.end for word in span.words),
            text=readable.format_sentence([w for _, w in fluent], source_words[-1], is_question),
            word_count=len(source_words),
            disfluent_count=len(tags) - tags.count("fluent"),
            english=span.english,
            terms=terms,
            phrases=phrases,
            logits=tuple(logits),
            prosody=_average_prosody(span.words),
        )
        utterance = Utterance(
            meeting=self._meeting,
            id=id_,
            speaker=features.speaker,
            start=features.start,
            end=features.end,
            text=features.text,
            question=questions.classify_question(features) if is_question else None,
            words=tuple(
                TaggedWord(word.word, word.start, word.end, tag, word.estimated, word.prosody)
                for word, tag in zip(span.words, tags, strict=True)
            ),
        )
        return TaggedUtterance(utterance, features, not tokens[-1].ends_sentence)

    def _extract_terms(
        self, tokens: Sequence[tuple[Token, float]], english: bool
    ) -> tuple[dict[str, float], dict[str, float]]:
        """Return the TF-IDF vector and the weighted n-grams of content words.

        `tokens` holds (token, keyword logit) pairs.
        """
        terms: dict[str, float] = {}
        phrases: dict[str, float] = {}
        ngram: list[tuple[str, float]] = []
        for token, logit in tokens:
            weight, word = self._get_term_weight(token, english), token.normalized
            if weight:
                terms[token.stem] = terms.get(token.stem, 0.0) + weight
            if not weight or word in _EXCLUDED_KEYWORDS or not word[0].isalpha():
                ngram = []
                continue
            keyword_weight = weight * (_KEYWORD_PRIOR + sigmoid(logit))
            ngram = [*ngram[1 - _MAX_PHRASE_WORDS :], (token.body, keyword_weight)]
            for start in range(len(ngram)):
                bodies, weights = zip(*ngram[start:], strict=True)
                phrases[" ".join(bodies)] = min(weights)
            if token.trailing or has_unspaced_script(word):
                ngram = []
        norm = math.hypot(*terms.values())
        return {stem: weight / norm for stem, weight in terms.items()}, phrases

    def _get_term_weight(self, token: Token, english: bool) -> float:
        if token.stem in self._stop_stems or token.normalized.endswith("-"):
            return 0.0
        if not english:
            return estimate_term_weight(token.normalized)
        if len(token.normalized) < 2 or token.normalized in STOP_LONG:
            return 0.0
        return self._idf.get(token.stem, 1.0)


def _average_prosody(words: Sequence[Word]) -> tuple[float, ...]:
    rows = [astuple(word.prosody) for word in words if word.prosody]
    return tuple(np.mean(rows, axis=0).tolist()) if rows else ()
