"""Transcripts written as turns: Zoom's captions, Teams, Otter, Meet, Fathom and `Name: text`."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from ..limits import validate_speaker_count
from ..model import Passage, Transcript
from ..timestamps import TIMESTAMP, parse_timestamp
from .documents import extract_transcript_section
from .speaker_labels import MAX_LABEL_LENGTH, find_names, is_name, split_speakers

_DAY_SECONDS = 24 * 3600
# Inline timestamps that start later than this are wall-clock times.
_MAX_FIRST_OFFSET_SECONDS = 10 * 60

_TIME = rf"[\[(]?({TIMESTAMP})[\])]?"
_TIME_LINE = re.compile(_TIME)
_TIME_PREFIX = re.compile(rf"{_TIME}(?:\s*-+>?\s*{TIMESTAMP}[\])]?)?\s+(?:- )?(.+)")
_ZOOM_HEADER = re.compile(r"\[(.*)\]\s+(\d{1,2}:\d\d:\d\d)")
_HEADER = re.compile(rf"(.{{1,100}}?)(\s+){_TIME}:?")
_NAME_WITH_TIME = re.compile(rf"(.{{1,100}}?)\s*[\[(]({TIMESTAMP})[\])](:.*)")
_VERBOSE_TIME = re.compile(
    rf"(?<!\S)(?:(\d+) hours? )?(\d+) minutes?(?: (\d+) seconds?)?\s*(?:{TIMESTAMP})?$"
)
_END_MARKER = re.compile(rf"(?:Transcription|Meeting) ended after ({TIMESTAMP})\W*")
_TRANSCRIPTION = re.compile(r"tran?s[ck]ri|文字起こし|转录|轉錄|транскри", re.IGNORECASE)
_DELIMITED_NAME = re.compile(r"\[([^\[\]]{1,100})\] |([^\t:]{1,100})\t")
# Fathom's `@0:07 - Name (address)`.
_TIME_FIRST_HEADER = re.compile(
    rf"@?({TIMESTAMP}) [-\N{{EN DASH}}] ([^:]{{1,100}}?)(?: \([^()\s]+[@.][^()\s]+\))?"
)
# A card, telephone or order number, a price or a date, with the letters of a reference code.
_SPOKEN_NUMBER = re.compile(r"(?<!\S)[$€£#(+]{0,2}[A-Z-]*+\d[\dA-Z.,:/)%?!-]*+(?!\S)")
_CODE_CHARACTER = re.compile(r"[\d=_{}<>|/\\`#()\[\]\"]")
_MAX_SAMPLE_LENGTH = 2000

# Maps the index of each turn's header line to its speaker and start time.
type _Headers = dict[int, tuple[str | None, float]]


def parse_turns(lines: Sequence[str]) -> Transcript | None:
    """Return None if `lines` has neither speaker labels nor timestamps."""
    is_otter = any(line.startswith("Transcribed by ") for line in lines[-5:])
    lines, title = extract_transcript_section(lines)
    end_index = next((i for i, line in enumerate(lines) if _END_MARKER.fullmatch(line)), None)
    body = list(filter(None, lines[:end_index]))
    if not body:
        return None
    passages = (
        _parse_zoom(body)
        or _parse_time_first(body)
        or _parse_headed(body)
        or _parse_prefixed(body)
        or _parse_paragraphs(lines[:end_index])
    )
    if not passages and is_otter:
        passages = [Passage(None, line) for line in body]
    if not passages or not _is_speech(passages):
        return None
    if end_index is not None:
        end = parse_timestamp(_END_MARKER.sub(r"\1", lines[end_index]))
        passages.append(Passage(None, "", end))
    return Transcript(passages, title)


def _parse_zoom(lines: Sequence[str]) -> list[Passage]:
    headers = {
        index: (match[1].strip() or None, parse_timestamp(match[2]))
        for index, line in enumerate(lines)
        if (match := _ZOOM_HEADER.fullmatch(line))
    }
    return _convert_wall_clock(_split_at_headers(headers, lines))


def _parse_time_first(lines: Sequence[str]) -> list[Passage]:
    """Parse turns headed by `m:ss - Name`. A list of chapters has no text below such lines."""
    matches = {i: m for i, line in enumerate(lines) if (m := _TIME_FIRST_HEADER.fullmatch(line))}
    labels = [m[2] if _is_name_candidate(m[2]) else None for m in matches.values()]
    names = find_names(labels)
    headers: _Headers = {
        index: (match[2], parse_timestamp(match[1]))
        for index, match in matches.items()
        if match[2] in names or match[0].startswith("@")
    }
    with_text_count = sum(index + 1 < len(lines) and index + 1 not in matches for index in headers)
    if with_text_count <= max(
        len(matches) * 0.7, _count_labelled_lines(lines) / 2 if headers else 0
    ):
        return []
    return _split_at_headers(headers, lines)


def _parse_headed(lines: Sequence[str]) -> list[Passage]:
    """Parse turns headed by `Name  m:ss`, or by a name line and a timestamp line."""
    if any("second" in line and _VERBOSE_TIME.search(line[-60:]) for line in lines[:12]):
        lines = [_normalize_verbose_time(line) if len(line) < 160 else line for line in lines]
    headers = _find_headers(lines)
    if len(headers) <= _count_labelled_lines(lines) / 2 or (len(headers) == 1 and min(headers) > 8):
        return []
    names = {name for name, _ in headers.values() if name}
    validate_speaker_count(names)
    labels = names | {"".join(word[0] for word in name.split()) for name in names}
    lines = [
        "" if line in labels and _precedes_time_line(lines, index, headers) else line
        for index, line in enumerate(lines)
    ]
    return _split_at_headers(headers, _blank_status_lines(lines, min(headers), names))


def _precedes_time_line(lines: Sequence[str], index: int, headers: _Headers) -> bool:
    """Return whether line `index` is the name, or the initials, above a header's timestamp line."""
    return any(i in headers and _TIME_LINE.fullmatch(lines[i]) for i in (index + 1, index + 2))


def _find_headers(lines: Sequence[str]) -> _Headers:
    """Speech can also end in a time, so a header needs a name and, if unique, an in-order time."""
    one_line: dict[int, tuple[str, float]] = {}
    two_line: dict[int, tuple[str, float]] = {}
    certain_names = set()
    for index, line in enumerate(lines):
        if match := _TIME_LINE.fullmatch(line):
            follows_time_line = _TIME_LINE.fullmatch(lines[max(index - 2, 0)])
            if index and not follows_time_line and index - 1 not in one_line:
                two_line[index] = lines[index - 1], parse_timestamp(match[1])
        elif ":" in line[-12:] and (match := _HEADER.fullmatch(line)):
            one_line[index] = match[1].rstrip(" -:"), parse_timestamp(match[3])
            if match[2] != " ":
                certain_names.add(one_line[index][0])
    has_two_line_headers = len(two_line) * 2 > len(one_line)
    candidates = sorted((two_line | one_line if has_two_line_headers else one_line).items())
    labels = [name if _is_name_candidate(name) else None for _, (name, _) in candidates]
    counts = Counter(labels)
    names = find_names(labels) | (certain_names & counts.keys())
    times = [0.0, *(time for _, (_, time) in candidates), math.inf]
    headers: _Headers = {
        index: (name, time)
        for rank, (index, (name, time)) in enumerate(candidates)
        if name in names
        and (name in certain_names or counts[name] > 1 or not time > times[rank + 2] >= times[rank])
    }
    return headers if len(headers) > len(candidates) / 2 else {}


def _is_name_candidate(label: str) -> bool:
    """Reject sentences, and dates that precede a wall-clock time."""
    return len(label) <= MAX_LABEL_LENGTH and not re.search(
        r"(?<!\b[A-Z])(?<!Jr)(?<!Inc)[.?!]$|\b20\d\d\b(?!\))|: .* .* ", label
    )


def _count_labelled_lines(lines: Sequence[str]) -> int:
    return sum(name is not None for name, _ in split_speakers(lines))


def _normalize_verbose_time(line: str) -> str:
    return _VERBOSE_TIME.sub(lambda match: ":".join(match.groups("0")), line)


def _blank_status_lines(lines: Sequence[str], first_index: int, names: set[str]) -> list[str]:
    """Blank Teams' localised `NAME started transcription` and `NAME stopped ...` lines."""
    preamble = lines[max(first_index - 2, 0) : first_index]
    has_start_line = any(name in line for line in preamble for name in names)

    def is_status_line(index: int, line: str) -> bool:
        if len(line) > 150 or line.endswith((".", "?", "!", ",")):
            return False
        if re.search(r" (started|stopped) transcription$", line):
            return True
        is_stop_line = has_start_line and index == len(lines) - 1
        is_candidate = is_stop_line or bool(_TRANSCRIPTION.search(line))
        return is_candidate and any(name in line for name in names)

    return ["" if is_status_line(index, line) else line for index, line in enumerate(lines)]


def _split_at_headers(headers: _Headers, lines: Sequence[str]) -> list[Passage]:
    ends = [*headers, len(lines)][1:]
    return [
        Passage(name, " ".join(lines[index + 1 : end]), start)
        for (index, (name, start)), end in zip(headers.items(), ends, strict=True)
    ]


def _parse_prefixed(lines: Sequence[str]) -> list[Passage]:
    """Parse `Name: text` lines with optional timestamps before, after or between the names."""
    has_inline_times = sum(bool(_TIME_PREFIX.fullmatch(line)) for line in lines) > len(lines) / 4
    passages = [_extract_timestamp(line, has_inline_times) for line in lines]
    nonempty = [passage for passage in passages if passage.text]
    matches = [_DELIMITED_NAME.match(passage.text) for passage in nonempty]
    if sum(map(bool, matches)) > len(nonempty) / 2:
        for passage, match in zip(nonempty, matches, strict=True):
            if match:
                passage.text = f"{match[1] or match[2]}: {passage.text[match.end() :]}"
    pairs = split_speakers([passage.text for passage in nonempty])
    for passage, (name, text) in zip(nonempty, pairs, strict=True):
        passage.speaker, passage.text = name, text
    passages = list(dropwhile(lambda p: not p.speaker and p.start is None, passages))
    starts = [passage.start for passage in passages if passage.start is not None]
    if not passages or (len(starts) < 2 and not _is_dialogue(passages)):
        return []
    speaker = None
    for passage in passages:
        speaker = passage.speaker = passage.speaker or speaker
    is_wall_clock = has_inline_times and starts and starts[0] > _MAX_FIRST_OFFSET_SECONDS
    return _convert_wall_clock(passages) if is_wall_clock else passages


def _extract_timestamp(line: str, has_inline_times: bool) -> Passage:
    if match := _TIME_LINE.fullmatch(line):
        return Passage(None, "", parse_timestamp(match[1]))
    if (match := _TIME_PREFIX.fullmatch(line)) and (has_inline_times or line[0] == "["):
        return Passage(None, match[2], parse_timestamp(match[1]))
    if match := _NAME_WITH_TIME.fullmatch(line):
        return Passage(None, match[1] + match[3], parse_timestamp(match[2]))
    return Passage(None, line)


def _is_dialogue(passages: Sequence[Passage]) -> bool:
    """Return whether the labels mark turns, rather than headings or configuration keys."""
    names = [passage.speaker for passage in passages if passage.speaker]
    nonempty = [passage for passage in passages if passage.text or passage.speaker]
    if not any(map(is_name, set(names))):
        word_count = sum(len(passage.text.split()) for passage in nonempty if passage.speaker)
        return len(set(names)) < len(names) < word_count / 1.2
    return (
        len(names) == len(nonempty)
        or len(nonempty) / 3 <= len(names) > 1
        or (len(set(names)) < len(names) > len(nonempty) / 40)
    )


def _parse_paragraphs(lines: Sequence[str]) -> list[Passage]:
    """Parse paragraphs whose first line is a speaker name."""
    paragraphs = [block.strip().partition("\n") for block in "\n".join(lines).split("\n\n")]
    paragraphs = [paragraph for paragraph in paragraphs if paragraph[0]]
    labels = [head if rest and _is_name_candidate(head) else None for head, _, rest in paragraphs]
    names = find_names(labels)
    named_indices = [index for index, label in enumerate(labels) if label in names]
    if len(named_indices) <= max(len(names), len(paragraphs) / 2):
        return []
    passages: list[Passage] = []
    for head, _, rest in paragraphs[named_indices[0] :]:
        speaker = head if head in names else passages[-1].speaker
        passages.append(Passage(speaker, rest if head in names else f"{head} {rest}"))
    return passages


def _convert_wall_clock(passages: list[Passage]) -> list[Passage]:
    """Convert wall-clock times, which wrap at midnight, to offsets from the first one."""
    origin = current = next((p.start for p in passages if p.start is not None), 0.0)
    for passage in passages:
        if passage.start is not None:
            # A step back of up to an hour is out-of-order input, not the next day.
            current += (passage.start - current + 3600) % _DAY_SECONDS - 3600
            passage.start = max(current - origin, 0.0)
    return passages


def _is_speech(passages: Sequence[Passage]) -> bool:
    """Reject source code, logs and numeric tables by their fraction of digits and symbols.

    Named speakers may read out any number of digits, if they also say some words.
    """
    sample = passages[:500]
    text = " ".join(passage.text[:_MAX_SAMPLE_LENGTH] for passage in sample)
    length = len("".join(text.split()))
    if all(passage.speaker for passage in sample if passage.text):
        remainder = _SPOKEN_NUMBER.sub("", text)
        text = remainder if sum(map(str.isalpha, remainder)) >= length / 10 else text
    return len(_CODE_CHARACTER.findall(text)) <= max(length * 0.15, 10)
