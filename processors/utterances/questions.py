"""Question detection and classification."""

from collections.abc import Sequence

from ..events import QuestionType
from ..text import wordlists
from ..text.tokens import Token, parse_token
from ..text_models import UtteranceFeatures, WordLabel

# The rule linker uses QUESTION_LOGIT alone. The learned linker rescores every utterance above
# CANDIDATE_LOGIT with the utterances that follow it.
QUESTION_LOGIT = -0.4
CANDIDATE_LOGIT = -2.6
_OPENERS = wordlists.RESPONSES | wordlists.FILLED_PAUSES | wordlists.EMPTY_CONJUNCTIONS
_TYPE_LABELS: dict[QuestionType, WordLabel] = {
    "yes-no": WordLabel.YES_NO,
    "wh": WordLabel.WH,
    "other": WordLabel.OTHER_QUESTION,
}


def is_question(logits: Sequence[float]) -> bool:
    return logits[WordLabel.QUESTION] > QUESTION_LOGIT


def has_question_prefix(tokens: Sequence[Token]) -> bool:
    """As in "How would you rate it", which a recogniser may still end with a full stop."""
    words = [token.normalized for token in tokens[:6] if token.normalized not in _OPENERS]
    return (
        len(words) > 3
        and words[0] in wordlists.WH_WORDS
        and words[1] in wordlists.AUXILIARIES
        and words[2] == "you"
    )


def classify_question(utterance: UtteranceFeatures) -> QuestionType:
    if not utterance.english:
        return "other"
    words = [parse_token(word).normalized for word in utterance.text.split()]
    first_word = next((word for word in words if word not in wordlists.RESPONSES), "")
    if first_word in wordlists.WH_WORDS:
        return "wh"
    if first_word in wordlists.AUXILIARIES and "or" not in words:
        return "yes-no"
    return max(_TYPE_LABELS, key=lambda name: utterance.logits[_TYPE_LABELS[name]])
