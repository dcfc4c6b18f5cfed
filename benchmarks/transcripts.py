"""Real meetings of any length, written in each transcript format."""

import gzip
import io
import json
from collections.abc import Callable, Iterable
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import docx

from livegist.processors.display import format_timestamp


class CorpusUtterance(NamedTuple):
    speaker: str
    text: str
    words: list[tuple[str, float, float]]

    @property
    def start(self) -> float:
        return self.words[0][1]

    @property
    def end(self) -> float:
        return max(end for _, _, end in self.words)


def load_meeting(data_directory: Path, seconds: float) -> list[CorpusUtterance]:
    """Concatenate ICSI's `dev` meetings up to a duration of `seconds`."""
    utterances: list[CorpusUtterance] = []
    offset = 0.0
    for path in cycle(sorted((data_directory / "corpora/icsi/dev").glob("*.json.gz"))):
        for utterance in json.loads(gzip.decompress(path.read_bytes()))["utterances"]:
            words = [
                (word, round(start + offset, 3), round(end + offset, 3))
                for word, start, end, _ in utterance["words"]
            ]
            if words[0][1] > seconds:
                return utterances
            speaker = f"Speaker {utterance['speaker']}"
            utterances.append(CorpusUtterance(speaker, utterance["text"], words))
        offset = utterances[-1].end
    raise FileNotFoundError(f"there are no ICSI meetings under {data_directory}")


def _format_time(time: float) -> str:
    return f"{int(time // 3600):02}:{int(time // 60 % 60):02}:{time % 60:06.3f}"


def _format_timing(start: float, end: float) -> str:
    return f"{_format_time(start)} --> {_format_time(end)}"


def _encode_lines(lines: Iterable[str], preamble: str = "") -> bytes:
    return (preamble + "\n".join(lines) + "\n").encode()


def _build_word_rows(utterances: list[CorpusUtterance]) -> list[dict[str, str | float]]:
    return [
        {"speaker": utterance.speaker, "word": word, "start": start, "end": end}
        for utterance in utterances
        for word, start, end in utterance.words
    ]


def _write_youtube(utterances: list[CorpusUtterance]) -> bytes:
    blocks, previous_line = [], " "
    for utterance in utterances:
        (first_word, _, _), *words = utterance.words
        tagged = "".join(f"<{_format_time(start)}><c> {word}</c>" for word, start, _ in words)
        timing = _format_timing(utterance.start, utterance.end)
        blocks.append(f"{timing}\n{previous_line}\n{first_word}{tagged}\n")
        previous_line = " ".join(word for word, _, _ in utterance.words)
        blocks.append(
            f"{_format_timing(utterance.end, utterance.end + 0.01)}\n{previous_line}\n \n"
        )
    return _encode_lines(blocks, "WEBVTT\n\n")


def _write_docx(utterances: list[CorpusUtterance]) -> bytes:
    document, file = docx.Document(), io.BytesIO()
    last = document.add_paragraph()
    for utterance in utterances:
        header = f"{utterance.speaker}   {format_timestamp(utterance.start)}"
        last.insert_paragraph_before(f"{header}\n{utterance.text}")
    document.save(file)
    return file.getvalue()


def _write_amazon(utterances: list[CorpusUtterance]) -> bytes:
    items = [
        {"type": "pronunciation", "alternatives": [{"content": word["word"]}],
         "start_time": str(word["start"]), "end_time": str(word["end"]),
         "speaker_label": word["speaker"]}
        for word in _build_word_rows(utterances)
    ]  # fmt: skip
    return json.dumps({"results": {"transcripts": [], "items": items}}).encode()


WRITERS: dict[str, Callable[[list[CorpusUtterance]], bytes]] = {
    "word JSON Lines": lambda m: _encode_lines(map(json.dumps, _build_word_rows(m))),
    "Teams WebVTT": lambda m: _encode_lines(
        (f"{_format_timing(u.start, u.end)}\n<v {u.speaker}>{u.text}</v>\n" for u in m),
        "WEBVTT\n\n",
    ),
    "SRT with names": lambda m: _encode_lines(
        f"{n}\n{_format_timing(u.start, u.end).replace('.', ',')}\n{u.speaker}: {u.text}\n"
        for n, u in enumerate(m, 1)
    ),
    "YouTube WebVTT": _write_youtube,
    "Teams Word": _write_docx,
    "Otter text": lambda m: _encode_lines(
        f"{u.speaker}  {format_timestamp(u.start)}\n{u.text}\n" for u in m
    ),
    "Name: text": lambda m: _encode_lines(f"{u.speaker}: {u.text}" for u in m),
    "CSV": lambda m: _encode_lines(
        (f'{u.speaker},{u.start},{u.end},"{u.text.replace('"', "")}"' for u in m),
        "speaker,start,end,text\n",
    ),
    "WhisperX JSON": lambda m: json.dumps(
        {"segments": [{"text": u.text, "words": _build_word_rows([u])} for u in m]}
    ).encode(),
    "Vosk JSON": lambda m: _encode_lines(
        json.dumps({"result": _build_word_rows([u])}, indent=2) for u in m
    ),
    "Amazon JSON": _write_amazon,
    "CTM": lambda m: _encode_lines(f"m 1 {a} {b - a:.3f} {w}" for u in m for w, a, b in u.words),
    "STM": lambda m: _encode_lines(f"m 1 {u.speaker[-1]} {u.start} {u.end} {u.text}" for u in m),
}
