"""ROUGE with stemming, using Google's rouge-score library."""

from functools import cache, lru_cache

from rouge_score.rouge_scorer import RougeScorer
from rouge_score.scoring import Score
from rouge_score.tokenizers import DefaultTokenizer


class _CachingTokenizer:
    """Wraps the library's tokenizer to stem each word once. Stemming takes 90% of its time."""

    def __init__(self) -> None:
        self._tokenize_word = cache(DefaultTokenizer(use_stemmer=True).tokenize)
        self.tokenize = lru_cache(maxsize=4)(self._tokenize_text)

    def _tokenize_text(self, text: str) -> list[str]:
        return [stem for word in text.split() for stem in self._tokenize_word(word)]


_TOKENIZER = _CachingTokenizer()


def compute_rouge(reference: str, summary: str, order: int = 1) -> Score:
    name = f"rouge{order}"
    return RougeScorer([name], tokenizer=_TOKENIZER).score(reference, summary)[name]
