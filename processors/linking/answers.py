"""The search window for a question's answer, and Zechner and Lavie's rules for finding it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..settings import Settings
from ..text.tokens import parse_token
from ..text.wordlists import STOP_LONG, STOP_SHORT
from ..text_models import UtteranceFeatures, WordLabel
from ..utterances.questions import is_question

MAX_SEARCH_UTTERANCES = 12
_STOP_LISTS = {"no": frozenset[str](), "short": STOP_SHORT, "long": STOP_LONG}


class SearchResult(NamedTuple):
    utterances: Sequence[UtteranceFeatures]
    complete: bool
    """False if a later utterance could change the result."""


def find_search_window(
    question: UtteranceFeatures, following: Sequence[UtteranceFeatures], settings: Settings
) -> SearchResult:
    """Return the prefix of `following` within `max_chg` and `max_seek`, for the learned linker.

    Only turns are counted. The window also ends when the asker speaks again after a reply, unless
    that reply is an embedded question, which the asker may be answering.
    """
    asker_count = reply_count = 0
    is_embedded = False
    deadline = question.end + settings.max_answer_wait
    for index, utterance in enumerate(following):
        if index == MAX_SEARCH_UTTERANCES or utterance.start > deadline:
            return SearchResult(following[:index], True)
        if not _is_turn(utterance, question):
            continue
        if utterance.speaker != question.speaker:
            reply_count += 1
            is_embedded = utterance.logits[WordLabel.QUESTION] > 0
            if reply_count == settings.max_seek:
                return SearchResult(following[: index + 1], True)
        elif not reply_count:
            asker_count += 1
            if asker_count > settings.max_chg:
                return SearchResult(following[:index], True)
        elif not is_embedded and utterance.word_count > 3:
            return SearchResult(following[: index + 1], True)
    return SearchResult(following, False)


def _is_turn(utterance: UtteranceFeatures, question: UtteranceFeatures) -> bool:
    """False for a backchannel, a wholly disfluent utterance, or a short overlap with `question`."""
    overlaps = utterance.end <= question.end and utterance.word_count <= 3
    return not (overlaps or not utterance.text or utterance.logits[WordLabel.BACKCHANNEL] > 0)


def find_answer_by_rules(
    question: UtteranceFeatures, following: Sequence[UtteranceFeatures], settings: Settings
) -> SearchResult:
    """Apply the paper's heuristics: `max_chg`, `max_seek`, `min_ans`, `sim` and `stop`."""
    if len(following) > 2 * MAX_SEARCH_UTTERANCES:
        result = find_answer_by_rules(question, following[: 2 * MAX_SEARCH_UTTERANCES], settings)
        return SearchResult(result.utterances, True)
    following = [utterance for utterance in following if utterance.text]
    change_index = next((i for i, u in enumerate(following) if u.speaker != question.speaker), None)
    if (len(following) if change_index is None else change_index) > settings.max_chg:
        return SearchResult((), True)
    if change_index is None:
        return SearchResult((), False)
    responder, region = following[change_index].speaker, following[change_index:]
    if is_question(region[0].logits):
        # An embedded question (A-Q1, B-Q2, A-A2, B-A1): the answer is in the responder's next turn.
        speakers = [u.speaker for u in region[: MAX_SEARCH_UTTERANCES - change_index]]
        if len(speakers) < 2:
            return SearchResult((), False)
        if speakers[1] == question.speaker:
            if responder not in speakers[2:]:
                return SearchResult((), len(speakers) > settings.max_seek + 1)
            region = region[speakers.index(responder, 2) :]
    if region[0].start > question.end + settings.max_answer_wait:
        return SearchResult((), True)
    question_words = _get_sim_words(question, settings)
    answer: list[UtteranceFeatures] = []
    word_count = 0
    for utterance in region[: settings.max_seek]:
        is_short = not answer or word_count < settings.min_ans
        extends = is_short or question_words & _get_sim_words(utterance, settings)
        if utterance.speaker != responder or not extends:
            return SearchResult(answer, True)
        answer.append(utterance)
        word_count += utterance.word_count
    is_long_enough = not settings.sim and word_count >= settings.min_ans
    return SearchResult(answer, is_long_enough or len(answer) == settings.max_seek)


def _get_sim_words(utterance: UtteranceFeatures, settings: Settings) -> set[str]:
    if not settings.sim:
        return set()
    stop_list = _STOP_LISTS[settings.stop if utterance.english else "no"]
    return {parse_token(word).normalized for word in utterance.text.split()} - stop_list
