"""NIST CTM (one word per line) and STM (one segment per line).

CTM: `recording channel start duration word [confidence [type [speaker]]]`.
STM: `recording channel speaker start end [<labels>] text`.
Of any alternatives the first is used, and optional words are kept.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from ....processors.errors import LivegistError
from ..model import Passage, Transcript
from ..timestamps import parse_timestamp

_NUMBER = r"\d+(?:[.,]\d+)?"
# A speaker label or a timestamp before spoken numbers is not a recording's name.
_SOURCE = r"(?![\[(]?\d+:\d)(\S++)(?<![:\]])\s+(\w{1,2}|[A-Za-z_-]{1,12}\d{1,3})"
_CTM = re.compile(rf"{_SOURCE}\s+({_NUMBER}|\*)\s+({_NUMBER}|\*)\s+(\S+)((?:\s+\S+){{0,3}})")
_STM = re.compile(rf"{_SOURCE}\s+(\S+)\s+({_NUMBER})\s+({_NUMBER})(?:\s+<[^<>]*>)?(?:\s+(.*))?")
_STM_TOKEN = re.compile(r"[{}]|(?<!\S)/(?!\S)|[^\s{}]+")
_COMPACT_ALTERNATIVES = re.compile(r"\{[^{}]*\}")
_CTM_DELIMITERS = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}
_NON_SPEECH = re.compile(r"inter_?segment_gap|ignore_time_segment_in_scoring", re.IGNORECASE)
# The null word, hesitation classes such as `%bcack`, and a decoder's silence and sentence marks.
_NON_WORD = re.compile(r"@|%.*|</?s>|<(?:sil|eps)>|", re.IGNORECASE)
_NO_SPEAKER = frozenset(("null", "unknown", "na", "<na>", "-", "*"))

type _Row = tuple[str, Passage]
"""A recording's name, and one of its passages."""


def parse_nist(lines: Sequence[str]) -> Transcript | None:
    numbered = enumerate((line.partition(";;")[0].strip() for line in lines), 1)
    rows = [(line_number, row) for line_number, row in numbered if row]
    head = [row for _, row in rows[:20]]
    stm_count, ctm_count = (sum(map(bool, map(regex.fullmatch, head))) for regex in (_STM, _CTM))
    if max(stm_count, ctm_count) <= len(head) * 0.7 or head[0].startswith("SPEAKER "):
        return None
    is_ctm = ctm_count >= stm_count
    matches = _match_rows(rows, *(("CTM", _CTM) if is_ctm else ("STM", _STM)))
    recordings: dict[str, list[Passage]] = {}
    for name, passage in _parse_ctm(matches) if is_ctm else _parse_stm(matches):
        recordings.setdefault(name, []).append(passage)
    passages = _concatenate_recordings(recordings, prefix_speakers=is_ctm)
    speakers = {passage.speaker or "" for passage in passages}
    if is_ctm and len(speakers) == 1 and speakers.pop().startswith("Channel "):
        for passage in passages:
            passage.speaker = None
    notice = f"the file contains {len(recordings)} recordings, which are concatenated"
    return Transcript(passages, notices=[notice] if len(recordings) > 1 else [])


def _match_rows(
    rows: Iterable[tuple[int, str]], format_name: str, pattern: re.Pattern[str]
) -> Iterator[re.Match[str]]:
    for line_number, row in rows:
        if not (match := pattern.fullmatch(row)):
            raise LivegistError(f"line {line_number} is not valid {format_name}")
        if not _NON_SPEECH.search(row):
            yield match


def _parse_ctm(rows: Iterable[re.Match[str]]) -> Iterator[_Row]:
    tokens = ((_CTM_DELIMITERS.get(row[5].upper(), ""), row) for row in rows)
    for row in _select_first_alternatives(tokens):
        _, word_type, label = (*row[6].split(), "", "", "")[:3]
        word = row[5].strip("()")
        if word_type.lower() == "non-lex" or _NON_WORD.fullmatch(word):
            continue
        has_speaker = label and label.lower() not in _NO_SPEAKER
        passage = Passage(label if has_speaker else f"Channel {row[2].upper()}", word)
        if row[3] != "*":
            passage.start = parse_timestamp(row[3])
            if row[4] != "*":
                end = round(passage.start + parse_timestamp(row[4]), 6)
                passage.end, passage.is_timed_word = max(passage.start, end), True
        yield row[1], passage


def _parse_stm(rows: Iterable[re.Match[str]]) -> Iterator[_Row]:
    for row in rows:
        text = _COMPACT_ALTERNATIVES.sub(lambda match: match[0].replace("/", " / "), row[6] or "")
        tokens = ((token if token in "{/}" else "", token) for token in _STM_TOKEN.findall(text))
        words = (word.strip("()") for word in _select_first_alternatives(tokens))
        text = " ".join(word for word in words if not _NON_WORD.fullmatch(word))
        yield row[1], Passage(row[3], text, parse_timestamp(row[4]), parse_timestamp(row[5]))


def _select_first_alternatives[T](tokens: Iterable[tuple[str, T]]) -> Iterator[T]:
    """`tokens` pairs each item with `{`, `/` or `}` if it is a delimiter. Alternations may nest."""
    depth, skipped_depth = 0, 0
    for delimiter, item in tokens:
        if delimiter == "{":
            depth += 1
        elif delimiter == "/":
            skipped_depth = skipped_depth or depth
        elif delimiter == "}":
            skipped_depth = 0 if skipped_depth == depth else skipped_depth
            depth = max(depth - 1, 0)
        elif not skipped_depth:
            yield item
    if skipped_depth:
        raise LivegistError("an alternation has no closing <ALT_END> or }")


def _concatenate_recordings(
    recordings: dict[str, list[Passage]], prefix_speakers: bool
) -> list[Passage]:
    offset = 0.0
    for name, passages in recordings.items():
        for passage in passages if len(recordings) > 1 else ():
            passage.start, passage.end = (
                None if time is None else round(time + offset, 6)
                for time in (passage.start, passage.end)
            )
            if prefix_speakers:
                passage.speaker = f"{name} {passage.speaker}"
        offset = max(passage.end or passage.start or offset for passage in passages) + 5
    return [passage for passages in recordings.values() for passage in passages]
