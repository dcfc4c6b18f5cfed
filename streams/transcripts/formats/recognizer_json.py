"""Speech recognisers' JSON output."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import msgspec

from ....processors.errors import LivegistError
from ..model import TRUNCATION_NOTICE, Passage, Transcript, UnsupportedFormatError
from .json_fields import JsonObject, make_passage
from .tables import is_transcript_header, parse_rows
from .whisper_json import parse_whisper, parse_whisper_cpp

type _Parser = Callable[[JsonObject], Iterable[Passage]]

# Also matches JSON after a comment or a Markdown fence, so that it is reported as invalid JSON.
JSON_PREFIX = re.compile(r'\s*(?:(?://|#|```).*\s+)?(\{\s*["}]|\[\s*[{\]]|\[[\d\s,."]*\]\s*$)')
_SEPARATOR = re.compile(r"[\s,]*")
# Vosk formats numbers by locale, so they may have a decimal comma.
_DECIMAL_COMMA = re.compile(r'("(?:conf|confidence|start|end)"\s*:\s*\d+),(\d)')


def parse_json(text: str) -> Transcript:
    notices: list[str] = []
    objects = _decode_objects(text, notices)
    if not objects:
        raise UnsupportedFormatError("not a transcript: the JSON contains no objects")
    first = objects[0][1]
    try:
        parser = _select_parser(first, notices) if isinstance(first, dict) else None
        if parser:
            passages = [passage for _, value in objects for passage in parser(value)]
        elif rows := _find_rows(objects):
            unit = "line" if len(objects) > 1 and text.count("\n") else "row"
            passages = parse_rows(rows, unit, notices)
        else:
            raise UnsupportedFormatError("not a transcript: unrecognised JSON schema")
    except KeyError as error:
        raise LivegistError(f"the transcript is missing the field {error}") from error
    except (AttributeError, IndexError, TypeError, ValueError, OverflowError) as error:
        raise LivegistError("the transcript has a field of the wrong type or size") from error
    return Transcript(passages, notices=notices, verbatim="word" in first)


def _decode_objects(text: str, notices: list[str]) -> list[tuple[int, Any]]:
    """Return the numbered items of a JSON document, array, JSON Lines or concatenated JSON."""
    try:
        document = msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        documents = list(_decode_concatenated(_DECIMAL_COMMA.sub(r"\1.\2", text), notices))
        if len(documents) != 1:
            return documents
        document = documents[0][1]
    return list(enumerate(document if isinstance(document, list) else [document], 1))


def _decode_concatenated(text: str, notices: list[str]) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder()
    line_number, previous_offset, offset = 1, 0, len(text) - len(text.lstrip())
    while offset < len(text):
        line_number += text.count("\n", previous_offset, offset)
        previous_offset = offset
        try:
            value, end = decoder.raw_decode(text, offset)
        except RecursionError as error:
            raise LivegistError("the JSON is nested too deeply") from error
        except json.JSONDecodeError as error:
            if text[:offset].strip() and text[offset] == "{" and "}" not in text[error.pos :]:
                notices.append(TRUNCATION_NOTICE)
                return
            cause = error.msg if "}" in text[error.pos :] else "unexpected end of file"
            raise LivegistError(f"line {error.lineno} is not valid JSON: {cause}") from error
        except ValueError as error:
            raise LivegistError(
                f"line {line_number} is not valid JSON: a number is too long"
            ) from error
        yield line_number, value
        separator = _SEPARATOR.match(text, end)
        offset = separator.end() if separator else end


def _find_rows(objects: list[tuple[int, Any]]) -> list[tuple[int, JsonObject]]:
    """Return the table rows: `objects` itself, or the list of words or turns in its only object."""
    first = objects[0][1]
    if len(objects) == 1 and isinstance(first, dict):
        for key in ("words", "utterances", "turns", "entries", "transcript"):
            if isinstance(first.get(key), list) and first[key]:
                return _find_rows(list(enumerate(first[key], 1)))
    return objects if isinstance(first, dict) and is_transcript_header(first) else []


def _select_parser(first: JsonObject, notices: list[str]) -> _Parser | None:
    results = first.get("results")
    if isinstance(results, dict) and "channels" in results:
        return _parse_deepgram
    if isinstance(results, dict) and "transcripts" in results:
        return _parse_amazon
    if "status" in first and first.keys() & {"audio_url", "words", "text", "error", "jobName"}:
        return _parse_assemblyai
    if isinstance(first.get("segments"), list):
        return partial(parse_whisper, notices=notices)
    if isinstance(first.get("transcription"), list):
        return partial(parse_whisper_cpp, notices=notices)
    if first.keys() & {"partial", "result", "alternatives"} or first.keys() == {"text"}:
        return _parse_vosk
    return None


def _parse_vosk(result: JsonObject) -> Iterator[Passage]:
    best = (result.get("alternatives") or [result])[0]
    for word in best.get("result") or ():
        yield make_passage(None, word["word"], word["start"], word["end"])
    if not best.get("result"):
        yield make_passage(None, best.get("text", ""), None, None)


def _parse_amazon(document: JsonObject) -> Iterator[Passage]:
    results = document["results"]
    speakers = {
        item["start_time"]: item.get("speaker_label") or segment["speaker_label"]
        for segment in (results.get("speaker_labels") or {}).get("segments", ())
        for item in segment["items"]
    }
    for channel in (results.get("channel_labels") or {}).get("channels") or [results]:
        words: list[Passage] = []
        for item in channel["items"]:
            text, start = item["alternatives"][0]["content"], item.get("start_time")
            if item["type"] != "punctuation":
                speaker = item.get("speaker_label") or speakers.get(start)
                speaker = channel.get("channel_label") or speaker or item.get("channel_label")
                words.append(make_passage(speaker, text, start, item["end_time"]))
            elif words:
                words[-1].text += text
        yield from words


def _parse_deepgram(document: JsonObject) -> Iterator[Passage]:
    channels = document["results"]["channels"]
    for number, channel in enumerate(channels, 1):
        for word in channel["alternatives"][0]["words"]:
            speaker = _format_speaker(word.get("speaker"), number if len(channels) > 1 else None)
            text = word.get("punctuated_word") or word["word"]
            yield make_passage(speaker, text, word["start"], word["end"])


def _format_speaker(speaker: Any, channel: int | None) -> str | None:
    if channel is None:
        return None if speaker is None else str(speaker)
    return f"Channel {channel}" + (f", speaker {speaker}" if speaker else "")


def _parse_assemblyai(document: JsonObject) -> Iterator[Passage]:
    if str(document["status"]).lower() != "completed":
        reason = f": {document['error']}" if document.get("error") else ""
        raise LivegistError(f"no transcript: the job status is {document['status']!r}{reason}")
    for word in document.get("words") or ():
        speaker = word.get("speaker") or word.get("channel")
        yield make_passage(speaker, word["text"], word["start"], word["end"], 1000)
