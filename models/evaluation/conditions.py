"""Input conditions: the forms in which a labelled meeting's words are given to the pipeline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from rapidfuzz.distance import Levenshtein

from ...processors.text.tokens import parse_token
from ..corpus import AlignedWord, get_aligned_words, get_asr_words
from ..noise import NoiseProfile, simulate_asr
from ..reference import Reference

type Condition = Literal["transcript", "punctuated", "asr", "noise"]

NOISE_PROFILE = NoiseProfile(word_error_rate=0.3, jitter=True)
# Training uses the seeds below this one.
_NOISE_SEED = 1000


def get_input_words(reference: Reference, condition: Condition) -> list[AlignedWord]:
    match condition:
        case "transcript":
            return reference.transcript
        case "punctuated":
            return get_aligned_words(reference.meeting, formatted=True)
        case "noise":
            return simulate_asr(reference.meeting, NOISE_PROFILE, _NOISE_SEED)
        case "asr":
            words: list[AlignedWord] = []
            for id_, transcript in _group_by_utterance(reference.transcript).items():
                hypothesis = get_asr_words(reference.meeting.utterances[id_])
                words += _align_hypothesis(hypothesis, transcript)
            return sorted(words, key=lambda item: item.word.start)


def count_word_errors(reference: Reference, words: Sequence[AlignedWord]) -> int:
    """Sum the word-level edit distance over the reference utterances."""
    hypotheses = _group_by_utterance(words)
    return sum(
        Levenshtein.distance(_normalize_words(transcript), _normalize_words(hypotheses[id_]))
        for id_, transcript in _group_by_utterance(reference.transcript).items()
    )


def _align_hypothesis(
    hypothesis: Sequence[str], transcript: Sequence[AlignedWord]
) -> Iterator[AlignedWord]:
    """Give each word of the untimed `asr` layer the timestamps of its aligned transcript word.

    Spacing the words evenly over the utterance would leave pauses only at reference boundaries.
    """
    texts_by_index: dict[int, list[str]] = defaultdict(list)
    for edit in Levenshtein.opcodes(_normalize_words(transcript), hypothesis):
        for offset, text in enumerate(hypothesis[edit.dest_start : edit.dest_end]):
            index = max(0, edit.src_start - 1) if edit.tag == "insert" else edit.src_start + offset
            texts_by_index[index].append(text)
    for index, texts in texts_by_index.items():
        item = transcript[index]
        duration = (item.word.end - item.word.start) / len(texts)
        for offset, text in enumerate(texts):
            start = item.word.start + offset * duration
            yield item.replace_word(word=text, start=start, end=start + duration)


def _group_by_utterance(words: Sequence[AlignedWord]) -> dict[int, list[AlignedWord]]:
    groups = defaultdict(list)
    for item in words:
        groups[item.utterance_id].append(item)
    return groups


def _normalize_words(words: Sequence[AlignedWord]) -> list[str]:
    return [parse_token(item.word.word).normalized for item in words]
