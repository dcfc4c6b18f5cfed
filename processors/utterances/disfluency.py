"""Disfluency tags for one utterance.

The word model predicts tags, rules add the unambiguous ones, and guards revert every tag whose word
could carry meaning. The guards run last because a remaining "the the" is cosmetic, while a removed
negation or digit makes the summary wrong.
"""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from ..events import Tag
from ..redaction.masks import is_masked
from ..text import wordlists
from ..text.tokens import Token
from ..text_models import TAG_COLUMNS, Scores
from .spelling import find_spelled_runs

LEARNED_TAGS: tuple[Tag, ...] = ("fluent", "filler", "marker", "edit", "reparandum", "false_start")
MAX_REPETITION_WORDS = 4
# A longer reparandum or false start usually has content.
MAX_DROPPED_WORDS = 8
# Added to the logits of LEARNED_TAGS: F1 peaks at a threshold slightly below 0.5.
_TAG_BIASES = np.array([0, 0, 0.3, 0, 0.3, 0.5], np.float32)
_TWO_WORD_MARKERS = {("i", "mean"), ("you", "know"), ("sort", "of"), ("kind", "of")}
# A longer fragment may be a complete word from an interrupted speaker.
_WORD_FRAGMENT = re.compile(r"(?!no)[a-z]{1,2}-")
_AFTER_ADVERB_SO = ("far", "much", "many", "long", "that", "do")
_ABANDONED_TAGS = ("reparandum", "false_start")


def tag_words(tokens: Sequence[Token], scores: Scores) -> list[Tag]:
    label_indices = (scores[:, TAG_COLUMNS] + _TAG_BIASES).argmax(axis=1)
    tags = [LEARNED_TAGS[index] for index in label_indices.tolist()]
    words = [token.normalized for token in tokens]
    _tag_filled_pauses(tokens, tags)
    _tag_repetitions(words, tags, ignored_tags=("filler",))
    _tag_word_fragments(words, tags)
    if tags.count("fluent") < len(tags):
        _apply_guards(words, tags)
        # Otherwise "I've, been taking, I've been chewing" could become "I've I've been chewing".
        guarded_tags = tags.copy()
        _tag_repetitions(words, tags, ignored_tags=LEARNED_TAGS[1:])
        if tags != guarded_tags:
            _apply_guards(words, tags)
    _tag_empty_conjunctions(words, tags)
    _restore_spelled_runs(tokens, tags)
    return tags


def _tag_filled_pauses(tokens: Sequence[Token], tags: list[Tag]) -> None:
    for index, token in enumerate(tokens):
        if token.normalized in wordlists.FILLED_PAUSES:
            # "ER" is the emergency room.
            tags[index] = "fluent" if token.body == "ER" else "filler"


def _tag_repetitions(words: Sequence[str], tags: list[Tag], ignored_tags: Sequence[Tag]) -> None:
    """Tag the first of two equal adjacent n-grams, skipping words that have `ignored_tags`."""
    if len(set(words)) == len(words):
        return
    indices = [index for index, tag in enumerate(tags) if tag not in ignored_tags]
    remaining = [words[index] for index in indices]
    for start, word in enumerate(remaining):
        if word not in remaining[start + 1 : start + MAX_REPETITION_WORDS + 1]:
            continue
        for size in range(1, MAX_REPETITION_WORDS + 1):
            end = start + size
            ambiguous = size == 1 and (word in wordlists.GRAMMATICAL_REPEATS or _is_letter(word))
            if not ambiguous and remaining[start:end] == remaining[end : end + size]:
                for index in indices[start:end]:
                    if tags[index] in ("fluent", "false_start"):
                        tags[index] = "reparandum"
                break


def _tag_word_fragments(words: Sequence[str], tags: list[Tag]) -> None:
    """Tag the "r-" of "r- remote", but not the "on-" of "on- and offline"."""
    for index, (word, following) in enumerate(pairwise(words)):
        is_fragment = word.endswith("-") and _WORD_FRAGMENT.fullmatch(word)
        if is_fragment and tags[index] == "fluent" and following not in ("and", "or", "to"):
            tags[index] = "reparandum"


def _apply_guards(words: Sequence[str], tags: list[Tag]) -> None:
    for index, tag in enumerate(tags):
        if tag in ("filler", "marker", "edit") and _is_meaningful_word(words, index):
            tags[index] = "fluent"
    for index, pair in enumerate(pairwise(words)):
        is_half_tagged = (pair_tags := tags[index : index + 2]).count("fluent") == 1
        if pair in _TWO_WORD_MARKERS and is_half_tagged and "reparandum" not in pair_tags:
            tags[index : index + 2] = "fluent", "fluent"
    end = 0
    for abandoned, run in groupby([tag in _ABANDONED_TAGS for tag in tags]):
        start, end = end, end + len(list(run))
        if abandoned:
            rest = [w for w, tag in zip(words[end:], tags[end:], strict=True) if tag != "filler"]
            if _is_meaningful_run(words[start:end], rest):
                tags[start:end] = ["fluent"] * (end - start)
    if "fluent" not in tags:
        for index, word in enumerate(words):
            if word in wordlists.RESPONSES and tags[index] != "filler":
                tags[index] = "fluent"


def _is_meaningful_word(words: Sequence[str], index: int) -> bool:
    """Whether the context rules out a filler, discourse marker or editing term at `index`."""
    word = words[index]
    preceding = words[max(0, index - 2) : index]
    if word in wordlists.YES_NO_WORDS or _is_negation(word) or _is_number(word):
        return True
    if not preceding:
        return False
    match word:
        case "like":
            return preceding[-1] in wordlists.BEFORE_VERB_LIKE
        case "you":
            return preceding[-1] in wordlists.BEFORE_VERB_KNOW
        case "know":
            return preceding[-1] != "you" or preceding[0] in wordlists.BEFORE_VERB_KNOW
        case "mm":
            return _is_number(preceding[-1])
    return False


def _is_meaningful_run(run: Sequence[str], rest: Sequence[str]) -> bool:
    """Whether dropping a reparandum or a false start could change the meaning of `rest`."""
    if len(run) > MAX_DROPPED_WORDS or all(word in wordlists.EMPHATIC for word in run):
        return True
    if rest and all(_is_letter(word) for word in (*run, rest[0])):
        return True
    repair = rest[: len(run) + 3]
    if any(map(_is_negation, run)) and not any(map(_is_negation, repair)):
        return True
    numbers = [word for word in run if _is_number(word)]
    # "We need two we need two more" restarts a sentence; "four two four two" is a number.
    restated = not _is_number(run[0]) and list(run) == list(rest[: len(run)])
    return bool(numbers) and not restated


def _tag_empty_conjunctions(words: Sequence[str], tags: list[Tag]) -> None:
    """Tag an "and" or "so" that only opens the utterance."""
    for index, word in enumerate(words[:-1]):
        if tags[index] != "fluent":
            continue
        is_adverb = word == "so" and words[index + 1] in _AFTER_ADVERB_SO
        if word not in wordlists.EMPTY_CONJUNCTIONS or is_adverb:
            return
        tags[index] = "conj"


def _restore_spelled_runs(tokens: Sequence[Token], tags: list[Tag]) -> None:
    """The model takes a repeated character for a repair, which may include the word before it."""
    for indices in find_spelled_runs(tokens):
        start = indices.start
        while start and tags[start - 1] in _ABANDONED_TAGS:
            start -= 1
        tags[start : indices.stop] = ["fluent"] * (indices.stop - start)


def _is_negation(word: str) -> bool:
    return word in wordlists.NEGATIONS or word.endswith("n't")


def _is_number(word: str) -> bool:
    return word in wordlists.NUMBERS or any(map(str.isdigit, word)) or is_masked(word)


def _is_letter(word: str) -> bool:
    """Whether it is a spelled-out letter; "i" and "a" count as words."""
    return len(word) == 1 and word not in "ia"
