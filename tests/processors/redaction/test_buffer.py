"""Masking inside the pipeline, on generated calls."""

import random

import msgspec
import pytest

from livegist.processors.events import End, Silence, Word, Words
from livegist.processors.redaction.masks import is_masked
from livegist.processors.redaction.records import RecordRedactor, redact_records
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline
from livegist.streams.runtime.recovery import open_pipeline
from tests.support.conversations import make_records
from tests.support.spoken_cards import generate_card_call


def get_report(records, settings=None):
    return MeetingView(run_pipeline(records, settings or Settings())).report()


def get_words(report):
    return sorted(
        (w["start"], w["end"], w["word"]) for u in report["utterances"] for w in u["words"]
    )


@pytest.mark.parametrize("seed", range(8))
def test_only_the_card_and_its_code_change(seed):
    call = generate_card_call(seed, has_cue=seed % 2 == 0)
    expected = [
        (word.start, word.end, "••••" if label in ("card", "code") else word.word)
        for (_, word), label in zip(call.words, call.labels, strict=True)
    ]
    report = get_report(make_records(call.words))
    assert get_words(report) == expected
    tags = {w["tag"] for u in report["utterances"] for w in u["words"] if is_masked(w["word"])}
    assert tags == {"fluent"}
    assert not any("•" in str([s["title"], s["keywords"]]) for s in report["segments"])


@pytest.mark.parametrize("seed", range(12))
def test_result_is_independent_of_batching_silence_snapshots_and_earlier_masking(seed):
    rng, settings = random.Random(seed), Settings(redact=("all",) if seed % 3 == 0 else ())
    words = generate_card_call(seed, has_cue=seed % 2 == 0, has_error=True).words
    expected = get_report(make_records(words), settings)
    log = make_records(words, rng.randint(1, 5))
    pipeline, events = open_pipeline("m", settings), []
    for record in log:
        if isinstance(record, Words) and rng.random() < 0.5:
            events += pipeline.push(Silence(meeting="m", speaker="A", until=record.words[0].start))
        events += pipeline.push(record)
        pipeline = open_pipeline("m", settings, pipeline.create_snapshot())
    assert MeetingView(events).report() == expected
    assert get_report(redact_records(log, settings.redacted_kinds), settings) == expected
    redactor = RecordRedactor(settings.redacted_kinds)
    assert get_report([redactor.flush([record])[0] for record in log], settings) == expected


def test_snapshot_has_no_digits_of_a_recognised_card_and_a_retry_is_dropped():
    groups = ["5105", "1051", "0510", "5100"]
    batch = Words(
        meeting="m", speaker="A", words=tuple(Word(g, n, n + 1) for n, g in enumerate(groups))
    )
    pipeline = open_pipeline("m", Settings(redact=("all",)))
    events = pipeline.push(batch)
    state = str(msgspec.msgpack.decode(pipeline.create_snapshot()))
    assert not any(group in state for group in groups)
    events += pipeline.push(batch) + pipeline.push(End(meeting="m"))
    assert [word for _, _, word in get_words(MeetingView(events).report())] == ["••••"] * 4


def test_late_words_are_masked():
    call = generate_card_call(1, has_cue=False, styles=["digits"])
    early = Words(meeting="m", speaker="C", words=(Word("bye", 900, 901),))
    words = get_words(get_report([early, *make_records(call.words, 1)]))
    expected = [label in ("card", "code") for label in call.labels]
    assert [is_masked(word) for _, _, word in words[:-1]] == expected


def test_state_and_delay_stay_bounded_in_endless_numbers():
    pipeline, event_count = open_pipeline("m", Settings()), 0
    for second in range(0, 1500, 3):
        texts = ["order", "number", "4"] if second % 300 == 0 else ["1", "1", "2"]
        words = tuple(Word(text, second + n, second + n + 1) for n, text in enumerate(texts))
        event_count += len(pipeline.push(Words(meeting="m", speaker="A", words=words)))
    assert len(pipeline.create_snapshot()) < 70_000
    assert len(pipeline.push(End(meeting="m"))) < event_count / 4


def test_masking_can_be_disabled():
    words = generate_card_call(0).words
    report = get_report(make_records(words), Settings(redact=("none",)))
    assert [word for _, _, word in get_words(report)] == [word.word for _, word in words]
