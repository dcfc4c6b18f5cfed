"""Reads written dialogues with inline tags, whose format data/README.md describes."""

import re
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.text.tokens import parse_token
from ...corpus import LabelledMeeting, LabelledUtterance, LabelledWord
from ...minutes_labels import MinutesItem, MinutesLabels, MinutesTopic

EXCERPTS_CORPUS = "written excerpts"
CALLS_CORPUS = "written calls"
# Excerpts are joined into meetings of this many, so that the network sees them in a full window.
_EXCERPTS_PER_MEETING = 14
_MAX_PASSAGE_GAP = 3
_TAG = re.compile(r"\[([TPDAQXRO])(\d?)([*?]?)(\d?)(?: ([^\]]*))?\]")
_FIELDS = {
    "P": "points",
    "D": "decisions",
    "A": "actions",
    "Q": "open_questions",
    "X": "revocations",
    "R": "reason",
    "O": "outcome",
}


class _Line(NamedTuple):
    speaker: str
    words: list[str]
    tags: list[tuple[str, str, str, str, str]]


def read_dialogue_directory(directory: Path) -> list[LabelledMeeting]:
    if not (paths := sorted(directory.glob("*.txt"))):
        raise LivegistError(f"{directory} contains no dialogues (*.txt)")
    return [meeting for path in paths for meeting in read_dialogues(path)]


def read_dialogues(path: Path) -> Iterator[LabelledMeeting]:
    """Yield each call and opening alone, and excerpts in shuffled groups, with simulated times."""
    random = Random(path.stem)
    try:
        blocks = re.split(r"(?m)^= *", path.read_text("utf-8-sig"))[1:]
    except (OSError, UnicodeError) as error:
        raise LivegistError(f"cannot read the dialogues in {path}: {error}") from error
    if not blocks:
        raise LivegistError(f"{path} has no dialogue: expected a line '= call' or '= excerpt'")
    calls = [_parse_lines(block) for block in blocks if not block.startswith("excerpt")]
    excerpts = [_parse_lines(block) for block in blocks if block.startswith("excerpt")]
    random.shuffle(excerpts)
    for index, call in enumerate(calls):
        yield _build_meeting(f"{path.stem}-call-{index}", CALLS_CORPUS, [call], random)
    for index, group in enumerate(batched(excerpts, _EXCERPTS_PER_MEETING, strict=False)):
        yield _build_meeting(f"{path.stem}-excerpts-{index}", EXCERPTS_CORPUS, group, random)


def _parse_lines(block: str) -> list[_Line]:
    lines = []
    for row in block.splitlines()[1:]:
        speaker, _, text = row.partition(":")
        words = [w for w in re.sub(r"\[[^\]]*\]", "", text).split() if re.search(r"\w", w)]
        if words:
            lines.append(_Line(speaker.strip(), words, _TAG.findall(text)))
    return lines


def _build_meeting(
    id_: str, corpus: str, dialogues: Sequence[Sequence[_Line]], random: Random
) -> LabelledMeeting:
    minutes = MinutesLabels(id_, [], [], [], [], [], [], [], [])
    utterances: list[LabelledUtterance] = []
    time, pace = 0.0, random.uniform(0.28, 0.42)
    for lines in dialogues:
        minutes.topics.append(MinutesTopic(len(utterances), ""))
        latest_items: dict[str, MinutesItem] = {}
        for line in lines:
            time += random.expovariate(1.8)
            words = []
            for word in line.words:
                end = time + pace * (0.45 + 0.12 * len(word))
                token = parse_token(word)
                words.append(LabelledWord(token.normalized, round(time, 2), round(end, 2)))
                time = end + (random.expovariate(3) if token.trailing else 0)
            _apply_tags(line, len(utterances), corpus, minutes, latest_items)
            text = " ".join(line.words)
            utterances.append(LabelledUtterance(len(utterances), line.speaker, words, text=text))
    call_items = (minutes.reason or []) + (minutes.outcome or [])
    minutes.points += [replace(item, headline=True) for item in call_items]
    return LabelledMeeting(id_, {"times"}, utterances, corpus, minutes=minutes)


def _apply_tags(
    line: _Line, id_: int, corpus: str, minutes: MinutesLabels, latest_items: dict[str, MinutesItem]
) -> None:
    for kind, number, mark, late_number, argument in line.tags:
        if kind == "T":
            topic = minutes.topics[-1]
            if not topic.title and (corpus == CALLS_CORPUS or topic.start == id_):
                topic.title = argument
            else:
                minutes.topics.append(MinutesTopic(id_, argument))
            continue
        key = kind + number + late_number
        item = latest_items.get(key)
        is_new = kind == "P" or (argument and item and item.owner)
        if item and not is_new and id_ - item.passages[0][-1] <= _MAX_PASSAGE_GAP:
            item.passages[0].append(id_)
            continue
        owner, _, due = (part.strip(" -") for part in argument.partition("|"))
        item = MinutesItem([[id_]], "", mark == "?", mark == "*", owner or None, due or None)
        latest_items[key] = item
        getattr(minutes, _FIELDS[kind]).append(item)
