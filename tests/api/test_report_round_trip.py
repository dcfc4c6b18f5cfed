"""Summarising a JSON report again gives the same report."""

import json
import random

import pytest
from msgspec.structs import replace

from livegist import LivegistError, Report, summarize
from livegist.processors.events import Describe, Prosody
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline
from tests.support.conversations import load_example_words, make_records


def vary_word(word, rng):
    """Give `word` tied times, prosody or an inner space, or mark it as estimated."""
    return replace(
        word,
        word=word.word + " x" * (rng.random() < 0.01),
        start=float(int(word.start)),
        estimated=rng.random() < 0.5,
        prosody=rng.choice([None, Prosody(*(round(rng.gauss(), 1) for _ in range(8)))]),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_report_carries_everything_that_the_stages_used(tmp_path, encoding):
    rng = random.Random(0)
    words = [(speaker, vary_word(word, rng)) for speaker, word in load_example_words()[:600]]
    describe = Describe(meeting="m", title="Repairs", names={words[0][0]: "The chair"})
    first = Report(MeetingView(run_pipeline([describe, *make_records(words)], Settings())))
    path = tmp_path / "report.json"
    path.write_text(first.render("json"), encoding)
    second = summarize(path)
    assert second.to_dict(words=60) == first.to_dict(words=60)
    assert second.render("markdown") == first.render("markdown")
    output_words = [word for u in second.view.utterances for word in u.words]
    assert sum(word.estimated for word in output_words) == sum(w.estimated for _, w in words)
    assert sum(bool(word.prosody) for word in output_words) == sum(
        bool(w.prosody) for _, w in words
    )


def test_invalid_report_error_names_the_field(tmp_path):
    utterance = {"speaker": "A", "words": [{"word": "hi", "start": -1, "end": 2}]}
    path = tmp_path / "report.json"
    path.write_text(json.dumps({"utterances": [utterance], "links": [], "segments": []}))
    with pytest.raises(LivegistError, match=r"utterances\[0\].words\[0\].start"):
        summarize(path)
