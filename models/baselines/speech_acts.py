"""The input of Zechner and Lavie's question detector. Importing it does not load scikit-learn."""

from typing import NamedTuple

from ...processors.text.tokens import parse_token
from ..corpus import UNLABELLED_ACT, LabelledMeeting, LabelledUtterance


class SpeechAct(NamedTuple):
    words: tuple[str, ...]
    pos_tags: tuple[str, ...]
    """Empty unless every word has a tag."""
    is_question: bool


def to_speech_act(utterance: LabelledUtterance) -> SpeechAct:
    words = tuple(parse_token(word.word).normalized for word in utterance.words)
    tags = tuple(tag for tag in utterance.pos or () if tag)
    return SpeechAct(words, tags if len(tags) == len(words) else (), utterance.question is not None)


def get_speech_acts(meeting: LabelledMeeting) -> list[SpeechAct]:
    """Return the utterances that are labelled as a question or as not one."""
    utterances = meeting.utterances if "questions" in meeting.layers else ()
    return [to_speech_act(u) for u in utterances if u.act != UNLABELLED_ACT]
