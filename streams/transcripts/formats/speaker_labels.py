"""Distinguishes speaker labels from speech.

One line cannot determine whether `Short version: ...` has a speaker, so the heuristics use the
label's form, its frequency, and the fraction of the file that is labelled.
"""

# ruff: noqa: RUF001

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

MAX_LABEL_LENGTH = 100
# The unlabelled lines above the first name, such as a title and a date, are not turns.
_MAX_PREAMBLE_LINES = 12

_LABEL = re.compile(
    rf"((?:[^:：()\[\]]|\([^()]{{0,60}}\)|\[[^\[\]]{{0,60}}\]|(?<=\d):(?=\d)){{1,{MAX_LABEL_LENGTH}}}+)"
    r"[:：](?![:/])\s*"
)
_NAME_ANNOTATION = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\b(?:she|he|they)/[\w/]+", re.IGNORECASE)
_BRACKETED = re.compile(r"^\[([^\[\]]+)\]$")
_LOWERCASE_NAME_PART = re.compile(
    r"van|von|de[lnr]?|d[aiou]s?|l[ae]|[ae]l|bint?|ibn|te[nr]?|zu|y|of|and|at|from|d'\w+|al-\w+"
    r"|i[A-Z]\w+|\S+@\S+"
)
# Labels that usually introduce a remark, a header field or a log line rather than a speaker.
_HEADING = re.compile(
    r"(the )?(notes?|nb|ps|question|answer|example|remember|reminder|warning|update|summary"
    r"|agenda|topic|action( items?)?|decision|problem|result|idea|important|first|second|third"
    r"|finally|also|look|listen|okay|ok|so|well|yes|no|right|again|next( steps)?"
    r"|(step|item|option|point) \w+"
    r"|title|date|time|subject|from|to|cc|attendees|participants|present|location|duration"
    r"|author|version|license|usage|todo|info|debug|warn|error)",
    re.IGNORECASE,
)
# Specific to display names: a trailing number or bracket, a device name, or a role.
_DISPLAY_NAME = re.compile(r"^[^,.?!]*?(?: \d+|\)|\]|[a-z][A-Z]\w+)$|^[A-Z][\w ]* [-|] ")
_SOUND_NAMES = (
    r"music(?: playing)?|applause|laugh(?:s|ter|ing)?|chuckles?|cough(?:s|ing)?|sighs?|noise"
    r"|inaudible|unintelligible|crosstalk|silence|blank_audio|pause|beep|no audio|unk|spn|__"
    r"|musik|musique|música|musica|音楽"
)
SOUND_ANNOTATION = re.compile(
    rf"[\[(<*]\s*(?:{_SOUND_NAMES})(?:\s+[\d:]+)?\s*[\])>*]|♪+", re.IGNORECASE
)


def is_name(label: str) -> bool:
    """Accept capitalised words, caseless scripts and phone numbers, ignoring bracketed text."""
    name = _NAME_ANNOTATION.sub("", label).strip() or label
    words = name.split()
    return (
        0 < len(words) <= 8
        and len(label) <= MAX_LABEL_LENGTH
        and (name[0].isalnum() or name[0] in '+("')
        and any(character.isalnum() for character in name)
        and not any(symbol in name for symbol in "?!？！。，、={}<>`")
        and not _HEADING.fullmatch(name)
        and all(not word[0].islower() or _LOWERCASE_NAME_PART.fullmatch(word) for word in words)
    )


def find_names(labels: Sequence[str | None]) -> set[str]:
    """Return the speaker names among `labels`, which has None for each unlabelled entry."""
    counts = Counter(label for label in labels if label)
    names = set(filter(is_name, counts))
    total = counts.total()
    first_index = next((index for index, label in enumerate(labels) if label in names), 0)
    body = labels[first_index if first_index <= _MAX_PREAMBLE_LINES else 0 :]
    is_mostly_labelled = len(body) - body.count(None) >= 0.8 * len(body)
    return names | {
        label
        for label, count in counts.items()
        if (is_mostly_labelled or (names and _is_frequent_username(label, count, total)))
        and _is_informal_name(label, count)
    }


def split_speakers(lines: Sequence[str]) -> list[tuple[str | None, str]]:
    """Split each `Name: text` line into `(name, text)`. Other lines give `(None, line)`."""
    pairs = [split_label(line) for line in lines]
    names = find_names([label for label, _ in pairs])
    texts = defaultdict(list)
    for label, text in pairs:
        if label in names:
            texts[label].append(text)
    named_count = sum(map(len, texts.values()))
    min_named_count = max(len(lines) / 10, len(names) + 1, 2)
    if not named_count or (pairs[0][0] not in names and named_count < min_named_count):
        return [(None, line) for line in lines]
    # A label is only a prefix of the name if another always follows, as in `Ops: Ann Lee: ...`.
    prefixes = {
        label
        for label, label_texts in texts.items()
        if all(
            second_label not in names and is_name(second_label or "")
            for second_label, _ in map(split_label, label_texts)
        )
    }
    results: list[tuple[str | None, str]] = []
    for line, (label, text) in zip(lines, pairs, strict=True):
        if label in prefixes:
            suffix, text = split_label(text)
            results.append((f"{label}: {suffix}", text))
        else:
            results.append((label, text) if label in names else (None, line))
    return results


def split_label(line: str) -> tuple[str | None, str]:
    """Split `line` at the first colon that is outside brackets and timestamps."""
    match = _LABEL.match(line) if ":" in line or "：" in line else None
    if not match:
        return None, line
    return _BRACKETED.sub(r"\1", " ".join(match[1].split())), line[match.end() :]


def _is_informal_name(label: str, count: int) -> bool:
    """Accept labels such as `john smith` and `Meeting room 2`."""
    words = _NAME_ANNOTATION.sub("", label).split()
    if not (0 < len(words) <= 5 and label[0].isalnum()) or _HEADING.fullmatch(label):
        return False
    return count > 1 or (label.islower() and len(words) <= 2) or bool(_DISPLAY_NAME.search(label))


def _is_frequent_username(label: str, count: int, label_count: int) -> bool:
    """Accept a label such as `dev` in a file whose turns span several lines."""
    return len(label.split()) <= 2 and count >= max(2, label_count / 10)
