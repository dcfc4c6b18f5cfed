"""Tabular transcripts, as CSV or JSON objects, with one word, cue or turn per row."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from ....processors.errors import LivegistError
from ....processors.text.spacing import is_single_word
from ..model import MAX_WORD_SECONDS, Passage, Transcript
from ..timestamps import parse_timestamp

_COLUMNS = {
    "speaker": r"(speaker|participant|spk)(name|id|label)?|name|who|role|channel",
    "word": r"word|token",
    "text": r"text|transcript(ion)?|utterance|content|speech|sentence|dialogue|caption",
    "start": r"(start|begin)(time)?|from|time(stamp|code)?|onset|offset",
    "end": r"(end|stop)(time)?|to",
    "duration": r"dur(ation)?",
}
_COLUMN_NAME = re.compile(
    "(?:{})(?:in)?(?P<unit>s|sec|secs|seconds|ms|millis|milliseconds)?".format(
        "|".join(f"(?P<{field}>{names})" for field, names in _COLUMNS.items())
    )
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d")
_DIGIT_GROUPS = re.compile(
    r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:[.\s']\d{3})+,\d+|\d{1,3}(?:[\s']\d{3})+"
)
# Matches speech or source code, whose comma-separated words could pass for column names.
_NON_HEADER = re.compile(r"[{}`]|: |[?!]$|(?:\S+ +){5}")
_COMMENT_OR_RULE = re.compile(r"# .*|[-:| ]{3,}")
_NULL_VALUE = re.compile(r"|-|n/?a|#n/a|nan|null|none", re.IGNORECASE)


def parse_csv(lines: Sequence[str]) -> Transcript | None:
    """Parse the table below the first header line, or return None if there is no header."""
    for index, line in enumerate(lines[:20]):
        for delimiter in ",;\t|":
            header = [cell.strip(' "') for cell in line[:2000].split(delimiter)]
            if is_transcript_header(header) and not any(map(_NON_HEADER.search, header)):
                notices: list[str] = []
                passages = parse_rows(_read_csv_rows(lines, index, delimiter), "line", notices)
                return Transcript(passages, notices=notices)
    return None


def is_transcript_header(header: Iterable[str]) -> bool:
    columns = _map_columns(tuple(header)).keys()
    return bool(columns & {"word", "text"} and columns & {"speaker", "start"})


def parse_rows(
    rows: Iterable[tuple[int, Mapping[str, Any]]], unit: str, notices: list[str]
) -> list[Passage]:
    """Convert `(number, row)` pairs to passages. Error messages start with `unit` and number."""
    passages = []
    for number, row in rows:
        try:
            passages.append(_parse_row(row))
        except ValueError as error:
            raise LivegistError(f"{unit} {number}: {error}") from error
        except (TypeError, OverflowError) as error:
            raise LivegistError(f"{unit} {number}: a value has the wrong type or size") from error
    _convert_milliseconds(passages, notices)
    return passages


def _read_csv_rows(
    lines: Sequence[str], header_index: int, delimiter: str
) -> list[tuple[int, dict[str, str]]]:
    # Only spreadsheets quote TSV cells. In other TSV files a quotation mark is literal text.
    is_quoted = delimiter != "\t" or _has_valid_quoting(lines[header_index:], delimiter)
    reader = csv.reader(
        (line + "\n" for line in lines[header_index:]),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
    )
    rows = []
    line_number = header_index + 1
    try:
        header = _strip_trailing_cells(next(reader))
        line_number += 1
        for cells in map(_strip_trailing_cells, reader):
            raw_lines = lines[line_number - 1 : header_index + reader.line_num]
            if len(raw_lines) > 1 and not _has_valid_quoting(raw_lines, delimiter):
                raise csv.Error("unterminated quoted cell")
            if len(cells) > len(header):
                raise csv.Error(f"more cells than the header; quote cells containing {delimiter!r}")
            if cells and cells != header and not _COMMENT_OR_RULE.fullmatch(delimiter.join(cells)):
                rows.append((line_number, dict(zip_longest(header, cells, fillvalue=""))))
            line_number += len(raw_lines)
    except csv.Error as error:
        raise LivegistError(f"line {line_number}: {error}") from error
    return rows


def _strip_trailing_cells(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _has_valid_quoting(lines: Sequence[str], delimiter: str) -> bool:
    try:
        return all(True for _ in csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error:
        return False


@lru_cache(maxsize=64)
def _map_columns(header: tuple[str, ...]) -> dict[str, tuple[str, float]]:
    """Map each field in `_COLUMNS` to its column name and its time units per second."""
    columns: dict[str, tuple[str, float]] = {}
    # A column that starts with the field's own name takes precedence over a synonym.
    fields = tuple(_COLUMNS)
    for name in sorted(header, key=lambda name: not name.lower().strip().startswith(fields)):
        if match := _COLUMN_NAME.fullmatch(re.sub(r"[\W_]", "", name.lower())):
            field = next(field for field in _COLUMNS if match[field])
            columns.setdefault(field, (name, 1000 if (match["unit"] or "").startswith("m") else 1))
    return columns


def _parse_row(row: Mapping[str, Any]) -> Passage:
    columns = _map_columns(tuple(row))
    if "word" not in columns and "text" not in columns:
        raise ValueError('missing field "word" or "text"')
    cells = {field: row[name] for field, (name, _) in columns.items()}
    start, end, duration = (
        _parse_time_cell(cells[field], *columns[field]) if field in columns else None
        for field in ("start", "end", "duration")
    )
    if end is None and start is not None and duration is not None:
        end = round(start + duration, 6)
    if start is not None and end is not None and end < start:
        raise ValueError(f"the row ends at {end:g}, before it starts at {start:g}")
    text = _parse_text_cell(cells.get("word", cells.get("text")))
    is_timed_word = None not in (start, end) and ("word" in columns or is_single_word(text))
    return Passage(_parse_text_cell(cells.get("speaker")) or None, text, start, end, is_timed_word)


def _parse_text_cell(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"expected text, not {str(value)[:30]}")
    return "" if value is None else str(value).strip()


def _parse_time_cell(value: Any, column: str, units_per_second: float) -> float | None:
    if isinstance(value, int | float):
        return value / units_per_second if value == value else None
    text = _parse_text_cell(value)
    if _NULL_VALUE.fullmatch(text):
        return None
    if _DATE.match(text):
        raise ValueError(f"{column} is a date; expected an offset into the meeting, such as 1:30")
    if _DIGIT_GROUPS.fullmatch(text):
        text = re.sub(r"[\s']|[.,](?=\d{3}[.,])", "", text)
    try:
        return (float(text) if "e" in text.lower() else parse_timestamp(text)) / units_per_second
    except ValueError as error:
        raise ValueError(f"{column}: {text[:30]!r} is not a time, such as 90.5 or 1:30") from error


def _convert_milliseconds(passages: Sequence[Passage], notices: list[str]) -> None:
    """Detect and convert undeclared millisecond times, which Whisper's TSV output has."""
    times = [time for p in passages for time in (p.start, p.end) if time is not None]
    if not times or not all(time.is_integer() for time in times):
        return
    durations = [p.end - p.start for p in passages if p.start is not None and p.end is not None]
    estimated_word_count = sum(len(passage.text) + 1 for passage in passages) / 6
    total_duration = sum(durations) if durations else max(times) - min(times)
    if total_duration > MAX_WORD_SECONDS * estimated_word_count:
        notices.append("the times are too large for seconds, and are read as milliseconds")
        for passage in passages:
            passage.start = passage.start and passage.start / 1000
            passage.end = passage.end and passage.end / 1000
