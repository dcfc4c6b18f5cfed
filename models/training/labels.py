"""Training targets from a labelled meeting. UNKNOWN masks those that its layers do not define."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...processors.text.tokens import parse_token
from ...processors.text.wordlists import STOP_LONG
from ...processors.text_models import TAG_COLUMNS, WordLabel
from ...processors.utterances.disfluency import LEARNED_TAGS
from ..corpus import (
    UNLABELLED_ACT,
    AlignedWord,
    LabelledMeeting,
    get_cited_ids,
    get_formatted_words,
)
from ..reference import get_boundary_indices

type Labels = NDArray[np.float16]

UNKNOWN = -1
# The hard label's weight where the teacher also provides a soft label. The teacher is more
# reliable on linguistic labels than on salience.
_HARD_LABEL_WEIGHTS = np.array([0.6 if label >= WordLabel.SALIENT else 0.25 for label in WordLabel])
_HARD_LABEL_WEIGHTS[WordLabel.KEYWORD] = 0.6

# Dialogue acts in the AMI and the ICSI (MRDA) schemes.
_DIALOGUE_ACTS = {
    WordLabel.BACKCHANNEL: {"bck", "b"},
    WordLabel.STALL: {"stl", "fh", "fg", "h"},
    WordLabel.FRAGMENT: {"fra", "%", "%-", "%--"},
    WordLabel.INFORM: {"inf", "s"},
    WordLabel.ASSESS: {"ass", "aa", "ba", "ar"},
    WordLabel.SUGGEST: {"sug", "cs", "co"},
    WordLabel.OFFER: {"off", "cc"},
    WordLabel.SOCIAL: {"be.pos", "fa", "ft", "fw", "by", "j"},
    WordLabel.CHECK: {"und", "el.und", "bk", "br", "bu", "f", "g"},
}
_QUESTION_TYPES = {
    "yes-no": WordLabel.YES_NO,
    "wh": WordLabel.WH,
    "other": WordLabel.OTHER_QUESTION,
}
_ABSTRACT_SECTIONS = {
    "decisions": WordLabel.DECISION,
    "actions": WordLabel.ACTION,
    "problems": WordLabel.PROBLEM,
}
_SMALL_TALK = re.compile("chitchat|opening|closing|equipment|digit", re.IGNORECASE)


def build_utterance_labels(meeting: LabelledMeeting) -> Labels:
    """Return a row of `WordLabel` columns for each labelled utterance."""
    labels = np.full((len(meeting.utterances), len(WordLabel)), UNKNOWN, np.float16)

    def set_positives(label: WordLabel, ids: Sequence[int]) -> None:
        labels[:, label] = 0
        labels[[id_ for id_ in ids if 0 <= id_ < len(labels)], label] = 1

    if "links" in meeting.layers and (links := meeting.links):
        questions = {u.id for u in meeting.utterances if u.question}
        set_positives(WordLabel.ANSWER, [link.target for link in links if link.source in questions])
        set_positives(WordLabel.FIRST_PART, [link.source for link in links])
        set_positives(WordLabel.SECOND_PART, [link.target for link in links])
    if extracts := meeting.extracts:
        set_positives(WordLabel.SALIENT, extracts.get("gold") or next(iter(extracts.values())))
    if cited_ids := get_cited_ids(meeting.abstract_sentences):
        set_positives(WordLabel.CITED, cited_ids)
        for section, label in _ABSTRACT_SECTIONS.items():
            if (sentences := (meeting.abstract or {}).get(section)) is not None:
                set_positives(label, get_cited_ids(sentences))
    if meeting.topics:
        starts = [topic.start for topic in meeting.topics]
        set_positives(WordLabel.OPENS_TOPIC, starts)
        set_positives(WordLabel.NEAR_OPENING, [start + n for start in starts for n in range(4)])
        set_positives(WordLabel.CLOSES_TOPIC, [start - n for start in starts for n in (1, 2, 3)])
        small_talk = [topic for topic in meeting.topics if _SMALL_TALK.search(topic.label or "")]
        small_talk_ids = [id_ for topic in small_talk for id_ in range(topic.start, topic.end + 1)]
        set_positives(WordLabel.SMALL_TALK, small_talk_ids)
    for row, utterance in zip(labels, meeting.utterances, strict=True):
        if utterance.text:
            row[WordLabel.QUESTION_MARK] = parse_token(utterance.text.split()[-1]).has_question_mark
        if utterance.act == UNLABELLED_ACT:
            continue
        if "questions" in meeting.layers:
            row[WordLabel.QUESTION] = utterance.question is not None
        if "question_types" in meeting.layers and utterance.question:
            for question_type, label in _QUESTION_TYPES.items():
                row[label] = utterance.question == question_type
        if utterance.act:
            acts = set(re.split(r"[\^|:]|\.(?=%)", utterance.act))
            for label, label_acts in _DIALOGUE_ACTS.items():
                row[label] = not acts.isdisjoint(label_acts)
    return labels


def build_word_labels(meeting: LabelledMeeting, words: Sequence[AlignedWord]) -> Labels:
    labels = build_utterance_labels(meeting)[[item.utterance_id for item in words]]
    labels[:, WordLabel.BOUNDARY] = 0
    labels[get_boundary_indices(words), WordLabel.BOUNDARY] = 1
    keyword_stems = _get_keyword_stems(meeting)
    texts = [get_formatted_words(utterance) for utterance in meeting.utterances]
    for row, item in zip(labels, words, strict=True):
        utterance = meeting.utterances[item.utterance_id]
        token = parse_token(texts[item.utterance_id][item.word_index])
        if utterance.text:
            row[WordLabel.COMMA] = token.trailing == ","
            if item.word_index:
                row[WordLabel.CAPITAL] = token.body[:1].isupper()
        if keyword_stems and token.normalized not in STOP_LONG:
            row[WordLabel.KEYWORD] = token.stem in keyword_stems
        if "disfluency" in meeting.layers:
            tag = utterance.words[item.word_index].tag
            row[TAG_COLUMNS] = 0
            row[WordLabel.FLUENT + (LEARNED_TAGS.index(tag) if tag in LEARNED_TAGS else 0)] = 1
    return labels


def build_distillation_labels(
    meeting: LabelledMeeting, words: Sequence[AlignedWord], soft_labels: Labels, formatted: bool
) -> Labels:
    """Interpolate the hard labels with the teacher's `soft_labels` for the clean transcript."""
    hard_labels, indices = build_word_labels(meeting, words), get_flat_indices(meeting, words)
    weights = np.where(hard_labels == UNKNOWN, 0, _HARD_LABEL_WEIGHTS)
    if meeting.unit == "sentence":
        weights[:, WordLabel.BOUNDARY] = 0
    # A soft boundary label is invalid where the next word was deleted or inserted.
    order = indices.argsort(kind="stable")
    weights[order[:-1][np.diff(indices[order]) != 1], WordLabel.BOUNDARY] = 1
    if formatted:
        # The teacher had no punctuation, so only its disfluency tags are used.
        weights[:, : TAG_COLUMNS.start] = weights[:, TAG_COLUMNS.stop :] = 1
    targets = weights * hard_labels + (1 - weights) * soft_labels[indices].astype(np.float32)
    return np.asarray(targets, np.float16)


def get_flat_indices(meeting: LabelledMeeting, words: Sequence[AlignedWord]) -> NDArray[np.int64]:
    """Return each word's index in the concatenation of the labelled utterances."""
    offsets = np.cumsum([0, *(len(utterance.words) for utterance in meeting.utterances)])
    return np.array([offsets[item.utterance_id] + item.word_index for item in words], np.int64)


def _get_keyword_stems(meeting: LabelledMeeting) -> set[str]:
    """Return the stems in the abstract and topic labels, or none if there is no abstract."""
    texts = [sentence.text for sentence in meeting.abstract_sentences]
    if texts:
        texts += [topic.label or "" for topic in meeting.topics or ()]
    return {parse_token(word).stem for text in texts for word in text.split()}
