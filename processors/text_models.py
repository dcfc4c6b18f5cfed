"""The interface between the stages and the trained models: input types and output columns.

A model takes a bounded window and returns a row of logits for each word or utterance in it. It is
stateless, so one instance serves every meeting.
"""

import math
from collections.abc import Container, Mapping, Sequence
from enum import IntEnum, auto
from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from .events import Prosody, Word

type Scores = NDArray[np.float32]
type FeatureGroups = dict[str, NDArray[np.float32]]
"""Zhu and Penn's features: by group name, a matrix with a row for each utterance."""

SELECTOR_NAMES = ("logistic", "svm")
ZERO_PROSODY = (0.0,) * len(Prosody.__struct_fields__)


class WordLabel(IntEnum):
    """The word model's columns. From QUESTION on, they describe the word's whole utterance."""

    BOUNDARY = 0
    COMMA = auto()
    CAPITAL = auto()
    # The six learned disfluency tags, which are mutually exclusive.
    FLUENT = auto()
    FILLER = auto()
    MARKER = auto()
    EDIT = auto()
    REPARANDUM = auto()
    FALSE_START = auto()
    KEYWORD = auto()
    QUESTION = auto()
    YES_NO = auto()
    WH = auto()
    OTHER_QUESTION = auto()
    QUESTION_MARK = auto()
    BACKCHANNEL = auto()
    STALL = auto()
    FRAGMENT = auto()
    INFORM = auto()
    ASSESS = auto()
    SUGGEST = auto()
    OFFER = auto()
    SOCIAL = auto()
    CHECK = auto()
    ANSWER = auto()
    FIRST_PART = auto()
    SECOND_PART = auto()
    SALIENT = auto()
    CITED = auto()
    DECISION = auto()
    ACTION = auto()
    PROBLEM = auto()
    OPENS_TOPIC = auto()
    NEAR_OPENING = auto()
    CLOSES_TOPIC = auto()
    SMALL_TALK = auto()


TAG_COLUMNS = slice(WordLabel.FLUENT, WordLabel.FALSE_START + 1)


class LinkLabel(IntEnum):
    """The link model's columns. QUESTION and ANSWERED apply to the question's own row."""

    ANSWER = 0
    QUESTION = auto()
    ANSWERED = auto()


class DiscourseLabel(IntEnum):
    """The discourse model's columns."""

    SALIENT = 0
    DECISION = auto()
    ACTION = auto()
    OPENS_TOPIC = auto()
    NEAR_CUT = auto()
    CITED = auto()


class MinutesLabel(IntEnum):
    """The minutes model's columns for an utterance. A note's label covers its whole passage."""

    EXTRACT = 0
    POINT = auto()
    POINT_DENSITY = auto()
    """POINT, discounted for a long passage: the expected value of each word."""
    HEADLINE = auto()
    DECISION = auto()
    ACTION = auto()
    OPEN_QUESTION = auto()
    TOPIC_START = auto()
    NEAR_TOPIC_START = auto()
    OWNER = auto()
    """Its speaker owns the action item that is stated nearby."""
    NAMES_TOPIC = auto()
    REASON = auto()
    OUTCOME = auto()
    REVOCATION = auto()
    """It reverses, cancels or answers an earlier note."""


class MinutesWordLabel(IntEnum):
    """The minutes model's columns for a word. OWNER and DUE apply within an action item."""

    TITLE = 0
    OWNER = auto()
    DUE = auto()
    SUMMARY = auto()


# A word's TITLE logit is completed by its utterance's NAMES_TOPIC logit, times this weight.
TITLE_CONTEXT_WEIGHT = 0.5


class TextEmbedding(NamedTuple):
    """What the minutes model computes from an utterance's text alone."""

    vector: bytes
    word_logits: Scores
    salience: float


class WordContext(Struct, frozen=True, array_like=True, gc=False):
    """A word, the pause before it, and the number of other speakers' words in that pause."""

    word: Word
    pause: float
    interruptions: int


class WordWindow(NamedTuple):
    """Consecutive words of one speaker. `pause` follows the last, or is None mid-speech."""

    words: Sequence[WordContext]
    pause: float | None
    interruptions: int
    formatted: bool
    """Whether the source writes capitals or punctuation."""


class UtteranceFeatures(Struct, frozen=True, array_like=True, gc=False):
    id: int
    speaker: str
    start: float
    end: float
    text: str
    word_count: int
    disfluent_count: int
    english: bool
    terms: dict[str, float]
    """TF-IDF by stem, of unit length."""
    phrases: dict[str, float]
    """Candidate keywords and their weights."""
    logits: tuple[float, ...]
    """The word model's columns, averaged over the words."""
    prosody: tuple[float, ...]


class Baselines(Protocol):
    """The papers' models. Their input words are normalised, and include disfluencies."""

    def is_question(self, words: Sequence[str]) -> bool: ...

    def compute_saliences(
        self, name: str, features: FeatureGroups, words: Sequence[Sequence[str]]
    ) -> list[float]:
        """Return each utterance's probability from the selector `name`, one of SELECTOR_NAMES."""


class TextModels(Protocol):
    @property
    def baselines(self) -> Baselines: ...

    @property
    def vocabulary(self) -> Container[str]: ...

    @property
    def idf(self) -> Mapping[str, float]:
        """By stem, from 0 to 1. The default for a missing stem is 1."""

    @property
    def casing(self) -> Mapping[str, str]:
        """The spelling of words that are always capitalised, by normalised form."""

    def score_words(self, window: WordWindow) -> Scores: ...

    def score_links(self, utterances: Sequence[UtteranceFeatures], question_index: int) -> Scores:
        """Score each utterance as an answer to `utterances[question_index]`."""

    def encode_utterance(
        self, utterance: UtteranceFeatures, context_features: Sequence[float]
    ) -> bytes:
        """Return the utterance's input row for `score_discourse`."""

    def score_discourse(self, rows: Sequence[bytes]) -> Scores: ...

    def embed_text(self, text: str) -> TextEmbedding: ...

    def score_minutes(self, embeddings: Sequence[bytes], rows: Sequence[bytes]) -> Scores:
        """Score a window from each utterance's `TextEmbedding.vector` and discourse row."""

    def verify_note(self, lines: Sequence[tuple[str, str]], index: int) -> Scores:
        """Score `lines[index]` as each kind of note. A line is a speaker and a text."""


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(0.5 * logit)


def compute_logit(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))


def sigmoid_array(logits: Scores) -> Scores:
    probabilities: Scores = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities
