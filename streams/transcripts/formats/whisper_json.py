"""The JSON of Whisper, whisper-timestamped, WhisperX and whisper.cpp."""

from collections.abc import Sequence

from ....processors.text.spacing import join_words, needs_space
from ..model import Passage
from .json_fields import JsonObject, make_passage, make_segment
from .loops import find_loop_repeats, format_drop_notice

_CPP_UNITS_PER_SECOND = 1000


def parse_whisper(document: JsonObject, notices: list[str]) -> list[Passage]:
    """A word may lack its times or its speaker."""
    segments = document["segments"]
    pieces = [[_get_text(word) for word in segment.get("words") or ()] for segment in segments]
    has_leading_spaces = any(text.startswith(" ") for texts in pieces for text in texts)
    speaker = None
    groups, lines = [], []
    for segment, texts in zip(segments, pieces, strict=True):
        speaker = segment.get("speaker") or speaker
        line = make_passage(speaker, "", segment.get("start"), segment.get("end"))
        passages = [
            make_passage(speaker := w.get("speaker") or speaker, text, w.get("start"), w.get("end"))
            for w, text in zip(segment.get("words") or (), texts, strict=True)
        ] or [make_segment(speaker, segment["text"], line.start, line.end)]
        if has_leading_spaces and texts:
            passages = _merge_pieces(passages, texts)
        if passages[0].start is None:
            passages[0].start = line.start
        if passages[-1].end is None and line.end and line.end >= (passages[-1].start or 0):
            passages[-1].end = line.end
        line.text = join_words(passage.text for passage in passages)
        groups.append(passages)
        lines.append(line)
    dropped = find_loop_repeats(lines) | {
        index
        for index, (segment, line) in enumerate(zip(segments, lines, strict=True))
        if line.text
        and _is_hallucination(segment, index > 0 and line.text == lines[index - 1].text)
    }
    _report_dropped(lines, dropped, notices)
    return [p for index, group in enumerate(groups) if index not in dropped for p in group]


def parse_whisper_cpp(document: JsonObject, notices: list[str]) -> list[Passage]:
    """With `--max-len`, an entry may be a piece of a word."""
    entries = document["transcription"]
    texts = [entry["text"] for entry in entries]
    passages = [
        make_segment(
            entry.get("speaker"), entry["text"],
            entry["offsets"]["from"], entry["offsets"]["to"], _CPP_UNITS_PER_SECOND,
        )
        for entry in entries
    ]  # fmt: skip
    if any(text.startswith(" ") for text in texts):
        passages = _merge_pieces(passages, texts)
    dropped = find_loop_repeats(passages)
    _report_dropped(passages, dropped, notices)
    return [passage for index, passage in enumerate(passages) if index not in dropped]


def _get_text(word: JsonObject) -> str:
    text: str = word["word"] if "word" in word else word["text"]
    return text


def _merge_pieces(passages: Sequence[Passage], texts: Sequence[str]) -> list[Passage]:
    """Append each piece without a leading space to its word: " follow" and "-up".

    `texts` are the passages' texts with their spaces. Chinese and Japanese words have none.
    """
    merged: list[Passage] = []
    previous_text = " "
    for passage, text in zip(passages, texts, strict=True):
        is_attached = bool(text) and not text[0].isspace() and not previous_text[-1].isspace()
        if is_attached and (needs_space(previous_text, text) or not any(map(str.isalnum, text))):
            word = merged[-1]
            word.text += passage.text
            word.is_timed_word = word.is_timed_word and " " not in passage.text
            if passage.end is not None:
                word.end = max(word.end or 0.0, passage.end)
        else:
            merged.append(passage)
        previous_text = text or " "
    return merged


def _is_hallucination(segment: JsonObject, is_repeat: bool) -> bool:
    """Apply Whisper's thresholds for low-confidence text over silence and for repetition loops."""
    is_silent = (segment.get("no_speech_prob") or 0) > 0.6
    is_loop = (segment.get("compression_ratio") or 0) > 2.4
    return (is_silent and (segment.get("avg_logprob") or 0) < -1) or (
        is_repeat and (is_silent or is_loop)
    )


def _report_dropped(lines: Sequence[Passage], indices: set[int], notices: list[str]) -> None:
    if indices:
        dropped = [lines[index] for index in sorted(indices)]
        notices.append(format_drop_notice(dropped, "text over silence or a recogniser's loop"))
