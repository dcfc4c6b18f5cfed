"""Extracts speakers and text from WebVTT, SRT and SubViewer cues."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from ..alignment import MAX_SECONDS_PER_CHARACTER, ends_sentence
from ..model import UNKNOWN_SPEAKER, Passage, Transcript
from ..timestamps import TIMESTAMP, parse_timestamp
from .chat_logs import reject_meet_chat
from .cues import TIMING_LINE, Cue, parse_cues
from .loops import find_loop_repeats, format_drop_notice
from .speaker_labels import SOUND_ANNOTATION, find_names, is_name, split_label, split_speakers

_VOICE_TAG = re.compile(r"<v(?:\.[^\s<>]*)?(?:\s([^<>]*))?>")
_TAG = re.compile(
    rf"</?(?:[biuvc]|font|lang|ruby|rt|span|br|em|strong)(?:[\s.][^<>]*)?/?>|<{TIMESTAMP}>|\{{\\[^{{}}]*\}}",
    re.IGNORECASE,
)
_TIMESTAMP_TAG = re.compile(rf"<({TIMESTAMP})>")
# The semicolon is required: exports leave `&` unescaped, as in `R&regulation`.
_ENTITY = re.compile(r"&#?\w+;")
_WEBEX_ID = re.compile(r'\d+\s+"(.*)"(?:\s+\(-?\d+\))?')
_TURN_MARKER = re.compile(r"(?:>>+|[-\N{EN DASH}\N{EM DASH}](?![\d>-]))\s*")
_BRACKETED_LABEL = re.compile(r"\[([^\[\]]+)\]:?\s*(.*)|\((.+)\)()")
_SUBVIEWER_TIMING = re.compile(r"\s*(\d+:\d\d:\d\d\.\d+),(\d+:\d\d:\d\d\.\d+)\s*")
# The placeholder speaker of a turn marker that has no name.
_ANONYMOUS = ">>"


def is_captions(lines: Sequence[str]) -> bool:
    head = list(islice(filter(str.strip, lines), 12))
    return bool(head) and ("WEBVTT" in head[0][:10] or any(map(TIMING_LINE.fullmatch, head)))


def is_subviewer(lines: Sequence[str]) -> bool:
    return bool(_SUBVIEWER_TIMING.fullmatch(next(filter(str.strip, lines), "")))


def parse_subviewer(lines: Sequence[str]) -> Transcript:
    """Parse .sbv, the format of both YouTube's captions and Meet's chat."""
    lines = [
        f"{timing[1]} --> {timing[2]}" if (timing := _SUBVIEWER_TIMING.fullmatch(line)) else part
        for line in lines
        for part in line.split("[br]")
    ]
    reject_meet_chat(parse_cues(lines, []))
    return parse_captions(lines)


def parse_captions(lines: Sequence[str]) -> Transcript:
    notices: list[str] = []
    cues = _drop_loops(_deduplicate_roll_up(parse_cues(lines, notices)), notices)
    is_webvtt = any(line.lstrip().startswith("WEBVTT") for line in lines[:5])
    if any(_VOICE_TAG.search(line) for cue in cues for line in cue.lines):
        passages = list(_parse_voice_tags(cues))
    elif any(_WEBEX_ID.fullmatch(cue.id) for cue in cues):
        passages = [_make_passage(cue, _get_webex_speaker(cue), cue.lines) for cue in cues]
    elif not is_webvtt and _has_names_on_first_lines(cues):
        passages = [_make_passage(c, c.lines[0].strip(), c.lines[1:]) for c in cues if c.lines]
    else:
        passages = [passage for cue in cues for passage in _split_cue(cue)]
        _assign_speakers(passages, is_webvtt, notices)
    return Transcript(passages, notices=notices)


def _strip_markup(text: str) -> str:
    text = _TAG.sub(lambda tag: " " if tag[0].lower().startswith("<br") else "", text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()


def _make_passage(cue: Cue, speaker: str | None, lines: Sequence[str]) -> Passage:
    return Passage(speaker, _strip_markup(" ".join(lines)), cue.start, cue.end)


def _get_webex_speaker(cue: Cue) -> str | None:
    match = _WEBEX_ID.fullmatch(cue.id)
    return (match[1].strip() or None) if match else None


def _has_names_on_first_lines(cues: Sequence[Cue]) -> bool:
    """Detect Teams' older Word layout: a timing line, a name and the text, without cue numbers."""
    labels = [cue.lines[0].strip() if len(cue.lines) > 1 else None for cue in cues]
    names = find_names([label if label and ":" not in label else None for label in labels])
    named_count = sum(label in names for label in labels)
    return not any(cue.id.isdigit() for cue in cues) and named_count > 0.8 * len(cues)


def _deduplicate_roll_up(cues: list[Cue]) -> list[Cue]:
    """YouTube emits each line three times: first as the last line of a full-length cue."""
    transitions = [cue.end - cue.start < 0.02 for cue in cues]
    repeat_count = sum(
        is_transition and bool(cue.lines and previous.lines)
        and _strip_markup(previous.lines[-1]) == _strip_markup(cue.lines[0])
        for is_transition, (previous, cue) in zip(transitions[1:], pairwise(cues), strict=False)
    )  # fmt: skip
    if repeat_count < max(1, len(cues) // 4):
        return cues
    unique, previous_line = [], ""
    for cue, is_transition in zip(cues, transitions, strict=True):
        lines = [line for line in cue.lines if line.strip()]
        # The previous line followed by a blank line is a repeat.
        is_repeat = lines == [previous_line] and cue.lines[-1] != previous_line
        if lines and not is_transition and not is_repeat:
            unique.append(cue._replace(lines=lines[-1:]))
        previous_line = _strip_markup(lines[-1]) if lines else ""
    return unique


def _drop_loops(cues: list[Cue], notices: list[str]) -> list[Cue]:
    lines = [Passage(_get_webex_speaker(c), " ".join(c.lines), c.start, c.end) for c in cues]
    indices = find_loop_repeats(lines)
    if dropped := [lines[i] for i in sorted(indices) if not SOUND_ANNOTATION.match(lines[i].text)]:
        notices.append(format_drop_notice(dropped, "a recogniser's loop"))
    return [cue for index, cue in enumerate(cues) if index not in indices]


def _parse_voice_tags(cues: Sequence[Cue]) -> Iterator[Passage]:
    """The cue ids `GUID/14-0` and `GUID/14-1` belong to one turn, so they share a speaker."""
    speakers: dict[str, str | None] = {}
    for cue in cues:
        turn_id = cue.id.rpartition("-")[0] if "/" in cue.id else ""
        untagged, *tagged = _VOICE_TAG.split(" ".join(cue.lines))
        passages = [Passage(speakers.get(turn_id), _strip_markup(untagged))]
        for name, text in zip(tagged[::2], tagged[1::2], strict=True):
            passages.append(Passage(_strip_markup(name or "") or None, _strip_markup(text)))
        if turn_id:
            speakers[turn_id] = passages[-1].speaker
        if passages := [passage for passage in passages if passage.text]:
            passages[0].start, passages[-1].end = cue.start, cue.end
        yield from passages


def _split_cue(cue: Cue) -> list[Passage]:
    """Split at line breaks, `>>` markers and timestamp tags. Only the last passage has an end."""
    passages = []
    for line in cue.lines:
        untimed, *timed = _TIMESTAMP_TAG.split(line)
        texts = re.split(r"\s(?=>>)", _strip_markup(untimed))
        passages += [Passage(None, text) for text in texts if text]
        for timestamp, text in zip(timed[::2], timed[1::2], strict=True):
            if text := _strip_markup(text):
                passages.append(Passage(None, text, parse_timestamp(timestamp)))
    if not passages:
        return []
    end, last = cue.end, passages[-1]
    if last.start is not None:
        # The cue stays on screen until the next line, long after its last word.
        max_duration = MAX_SECONDS_PER_CHARACTER * (len(last.text) + 1)
        end = max(min(end, last.start + max_duration), last.start)
    passages[0].start, last.end = passages[0].start or cue.start, end
    return passages


def _assign_speakers(passages: list[Passage], is_webvtt: bool, notices: list[str]) -> None:
    """Apply each `Name:`, `[Name]`, `(Name)`, `>>` or dash to the passages up to the next one."""
    cue_starts = [previous is None or previous.end is not None for previous in (None, *passages)]
    entries = list(zip(passages, cue_starts, strict=False))
    _extract_labels(entries)
    labels = [passage.speaker for passage, starts_cue in entries if starts_cue]
    is_anonymous = all(passage.speaker in (None, _ANONYMOUS) for passage in passages)
    # Zoom labels every cue that it can, so an unlabelled cue does not inherit the last speaker.
    repeat_count = sum(a == b and a not in (None, _ANONYMOUS) for a, b in pairwise(labels))
    labels_every_cue = is_webvtt and repeat_count > labels.count(None)
    speaker, previous_text = None, ""
    if is_anonymous and any(passage.speaker for passage in passages[1:]):
        notices.append("the turn markers have no speaker names; two labels alternate")
        speaker = None if passages[0].speaker else "Speaker 1"
    for passage, starts_cue in entries:
        if passage.speaker == _ANONYMOUS and is_anonymous:
            speaker = "Speaker 2" if speaker == "Speaker 1" else "Speaker 1"
        elif passage.speaker:
            speaker = UNKNOWN_SPEAKER if passage.speaker == _ANONYMOUS else passage.speaker
        elif labels_every_cue and starts_cue and ends_sentence(previous_text):
            speaker = UNKNOWN_SPEAKER
        passage.speaker, previous_text = speaker, passage.text


def _extract_labels(entries: list[tuple[Passage, bool]]) -> None:
    """Move each label or turn marker from `text` to `speaker`. The flag marks a cue's start."""
    previous_text = ""
    for passage, starts_cue in entries:
        marker = _TURN_MARKER.match(passage.text)
        if marker and (marker[0][0] == ">" or starts_cue or ends_sentence(previous_text)):
            passage.speaker, passage.text = _ANONYMOUS, passage.text[marker.end() :]
        previous_text = passage.text
    heads = [passage for passage, starts_cue in entries if starts_cue or passage.speaker]
    for passage, (name, text) in zip(heads, split_speakers([p.text for p in heads]), strict=True):
        passage.speaker, passage.text = name or passage.speaker, text
    names = {passage.speaker for passage in heads} - {None, _ANONYMOUS}
    for passage, starts_cue in entries:
        if passage.speaker in names:
            continue
        label, text = split_label(passage.text) if names and not starts_cue else (None, "")
        match = _BRACKETED_LABEL.fullmatch(passage.text)
        if label and (label in names or (ends_sentence(previous_text) and is_name(label))):
            passage.speaker, passage.text = label, text
        elif match and not SOUND_ANNOTATION.match(passage.text):
            label, text = match[1] or match[3], match[2] or ""
            if not text and passage.end is not None and match[1]:
                passage.text = ""  # A sound annotation, such as `[Door slams]`.
            elif (text or passage.end is None) and (match[3] or is_name(label)):
                passage.speaker, passage.text = label, text
        previous_text = passage.text
