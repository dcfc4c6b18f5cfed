"""All text stages on one core against sumy's TextRank, and their cost over eight hours."""

import gc
import time
import tracemalloc
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import mean

from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.text_rank import TextRankSummarizer
from sumy.utils import get_stop_words

from livegist.processors.events import Word, Words
from livegist.processors.settings import Settings
from livegist.streams.embedded import run_pipeline
from livegist.streams.runtime.recovery import open_pipeline

from .measurement import Measurement, measure_min_seconds
from .transcripts import CorpusUtterance, load_meeting

HOUR = 3600


class _Tokenizer:
    to_words = staticmethod(str.split)


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    hour = 600 if quick else HOUR
    for duration in (hour // 6, hour, 10 * hour):
        utterances = load_meeting(data_directory, duration)
        word_count = sum(len(utterance.words) for utterance in utterances)
        repeat_count = 1 if duration > hour else 3
        rate, peer_rate = (
            word_count / measure_min_seconds(partial(*call), repeat_count, time.process_time)
            for call in ((_run_livegist, _build_log(utterances)), (_run_text_rank, utterances))
        )
        work, peer = f"All text stages on {word_count:,} words, one core", "sumy's TextRank"
        yield Measurement(work, rate, "words/s", f"{peer} every 10 s", peer_rate, "2x, and 10,000")
    yield from _measure_eight_hours(load_meeting(data_directory, hour), hour)


def _build_log(utterances: Sequence[CorpusUtterance], offset: float = 0.0) -> list[Words]:
    rows = sorted((start, u.speaker, w, end) for u in utterances for w, start, end in u.words)
    return [
        Words(
            meeting="m",
            speaker=speaker,
            words=tuple(Word(word, start + offset, end + offset) for start, _, word, end in turn),
        )
        for speaker, turn in groupby(rows, lambda row: row[1])
    ]


def _run_livegist(log: Sequence[Words]) -> None:
    deque(run_pipeline(log, Settings()), maxlen=0)


def _run_text_rank(utterances: Sequence[CorpusUtterance]) -> None:
    """Summarise the open five-minute window every ten seconds, with sentence boundaries given."""
    summarizer = TextRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    for _, window in groupby(utterances, lambda utterance: utterance.words[0][1] // 300):
        sentences = []
        for _, batch in groupby(window, lambda utterance: utterance.words[0][1] // 10):
            texts = (" ".join(word for word, _, _ in utterance.words) for utterance in batch)
            sentences += [Sentence(text, _Tokenizer()) for text in texts]
            summarizer(ObjectDocumentModel([Paragraph(sentences)]), "15%")


def _measure_eight_hours(utterances: Sequence[CorpusUtterance], hour: int) -> Iterator[Measurement]:
    """Repeat one hour eight times, so that only the meeting's age differs."""
    logs = [_build_log(utterances, index * (hour + 10)) for index in range(8)]
    seconds, kilobytes = [], []
    pipeline = open_pipeline("m", Settings())
    for log in logs:
        snapshots, start = [], time.process_time()
        for index, record in enumerate(log):
            pipeline.push(record)
            if index % 50 == 49:
                snapshots.append(pipeline.create_snapshot())
        seconds.append(time.process_time() - start)
        kilobytes.append(mean(map(_measure_kilobytes, snapshots)))
    for name, hours, unit, target in (
        ("CPU time for a meeting's eighth hour", seconds, "s", "within 10%"),
        ("Memory of a live meeting in its eighth hour", kilobytes, "kB", "250 kB, within 10%"),
    ):
        yield Measurement(
            name, hours[-1], unit, "its first", hours[0], target, lower_is_better=True
        )


def _measure_kilobytes(snapshot: bytes) -> float:
    """A restored pipeline shares no strings, so its size is an upper bound for a running one."""
    gc.collect()
    tracemalloc.start()
    pipeline = open_pipeline("m", Settings(), snapshot)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del pipeline
    return size / 1000
