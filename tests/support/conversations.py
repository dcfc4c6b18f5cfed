"""Builders of synthetic conversations, and functions that run the pipeline on them.

A conversation is a list of (speaker, Word) pairs.
"""

import json
from itertools import batched, groupby

from livegist.examples import WORDS
from livegist.processors.events import End, Word, Words
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline


def make_words(*turns, start=0.0, gap=0.7):
    """Each of `turns` is a string such as "A: hello there", or a pause in seconds."""
    words, now = [], start
    for turn in turns:
        if not isinstance(turn, str):
            now += turn
            continue
        speaker, _, text = turn.partition(": ")
        for word in text.split():
            duration = 0.1 + 0.04 * len(word)
            words.append((speaker, Word(word, round(now, 2), round(now + duration, 2))))
            now += duration
        now += gap
    return words


def load_example_words(offset=0.0):
    rows = map(json.loads, WORDS.read_text().splitlines())
    words = [(r["speaker"], Word(r["word"], r["start"] + offset, r["end"] + offset)) for r in rows]
    return sorted(words, key=lambda pair: pair[1].start)


def make_records(words, batch_size=50, end=True):
    records = []
    for speaker, turn in groupby(words, lambda pair: pair[0]):
        for batch in batched((word for _, word in turn), batch_size, strict=False):
            records.append(Words(meeting="m", speaker=speaker, words=batch, seq=len(records)))
    return [*records, End(meeting="m")] if end else records


def compute_events(words, **settings):
    return list(run_pipeline(make_records(words), Settings(**settings)))


def compute_view(words, **settings):
    return MeetingView(compute_events(words, **settings))


def compute_text(turn, **settings):
    """Return the readable text of one speaker's `turn`."""
    utterances = compute_view(make_words(f"A: {turn}"), **settings).utterances
    return " ".join(utterance.text for utterance in utterances if utterance.text)


def get_extract_lines(view):
    return [line for segment in view.segments for line in segment.extract]


def assert_has_exact_words(view, words):
    actual = [(u.speaker, w.word, w.start, w.end) for u in view.utterances for w in u.words]
    assert sorted(actual) == sorted((speaker, w.word, w.start, w.end) for speaker, w in words)
