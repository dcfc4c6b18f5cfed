"""Detects speech that is not English, and scores its words by language-independent rules."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from ..events import Word
from ..settings import Settings
from ..text.tokens import parse_token
from ..text.wordlists import CHINESE_STOP_WORDS, ENGLISH_MARKERS, FILLED_PAUSES
from ..text_models import Scores, TextModels, WordLabel, WordWindow

# Over 80% of English words are in the vocabulary; in related languages, up to about 35%.
MIN_VOCABULARY_COVERAGE = 0.55
_WINDOW_WORDS = 100
# The number of unknown words that shows one utterance to be in another language.
_MIN_UNKNOWN_WORDS = 3
_BOUNDARY_PAUSE_SECONDS = 0.5
_LOGIT_SCALE = 8.0
# Japanese writes particles and inflections in hiragana, and content words in its other scripts.
_HIRAGANA = re.compile("[\u3040-\u309f]+")


class LanguageDetector(Struct):
    """Tracks the vocabulary's coverage of recent words, with a prior of one known word."""

    known_count: float = field(default=1.0, name="known")
    total_count: float = field(default=1.0, name="seen")
    english: bool = True
    last_utterance_english: bool = True

    def add_words(self, words: Sequence[Word], models: TextModels, settings: Settings) -> None:
        vocabulary = models.vocabulary
        alphabetic = [text for w in words if (text := parse_token(w.word).normalized)[:1].isalpha()]
        decay = min(1.0, _WINDOW_WORDS / self.total_count)
        self.known_count = decay * self.known_count + sum(text in vocabulary for text in alphabetic)
        self.total_count = decay * self.total_count + len(alphabetic)
        if settings.language == "auto":
            self.english = self.known_count >= MIN_VOCABULARY_COVERAGE * self.total_count
        else:
            self.english = settings.language == "english"

    def classify_utterance(self, words: Sequence[Word], models: TextModels) -> bool:
        """Return whether the next utterance is English. `english` follows a switch only later.

        An utterance with too few words to tell has the language of the one before it.
        """
        evidence = _select_evidence(words)
        unknown_count = sum(word not in models.vocabulary for word in evidence)
        known_count = len(evidence) - unknown_count
        if not ENGLISH_MARKERS.isdisjoint(evidence):
            self.last_utterance_english = True
        elif unknown_count > known_count:
            if unknown_count >= _MIN_UNKNOWN_WORDS:
                self.last_utterance_english = False
        elif known_count >= _MIN_UNKNOWN_WORDS or (known_count and not unknown_count):
            self.last_utterance_english = True
        return self.last_utterance_english


def _select_evidence(words: Sequence[Word]) -> set[str]:
    """Return the distinct words, without names, numbers, letters, fragments and filled pauses."""
    tokens = (parse_token(word.word) for word in words)
    return {
        token.normalized
        for index, token in enumerate(tokens)
        if token.normalized.replace("'", "").isalpha()
        and len(token.normalized.encode()) > 1
        and token.normalized not in FILLED_PAUSES
        and not (index and token.body[0].isupper())
    }


def score_by_pauses(window: WordWindow) -> Scores:
    """Fallback for the word model: a pause ends an utterance, and every word is fluent."""
    scores = np.full((len(window.words), len(WordLabel)), -_LOGIT_SCALE, np.float32)
    inner_pauses = [0 if context.word.estimated else context.pause for context in window.words[1:]]
    pauses = np.array([*inner_pauses, window.pause or 0])
    scores[:, WordLabel.BOUNDARY] = (pauses / _BOUNDARY_PAUSE_SECONDS - 1) * _LOGIT_SCALE
    scores[:, [WordLabel.FLUENT, WordLabel.KEYWORD]] = 0
    return scores


def estimate_term_weight(word: str) -> float:
    """Fallback for IDF, from the length: in every language, frequent words are short."""
    if _HIRAGANA.fullmatch(word) or word in CHINESE_STOP_WORDS:
        return 0.0
    return min(max(len(word.encode()) - 3, 0) / 5, 1.0)
