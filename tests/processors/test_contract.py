"""Invariants of every stage, checked through the whole pipeline."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegist.processors.errors import LivegistError
from livegist.processors.events import (
    End,
    Link,
    Note,
    Segment,
    Silence,
    Status,
    Utterance,
    Word,
    Words,
    decode_event,
    encode,
)
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline
from livegist.streams.runtime.recovery import open_pipeline
from tests.support.conversations import (
    assert_has_exact_words,
    get_extract_lines,
    load_example_words,
    make_records,
)

EXAMPLE = load_example_words()
VARIANTS = [
    Settings(),
    Settings(linker="rules", ranker="mmr"),
    Settings(language="other", ratio=0.4),
    Settings(linker="none", ratio=1.0),
    Settings(ranker="logistic", questions="tree"),
    Settings(ranker="svm", questions="tree", linker="rules"),
]
EDGE_CASE_WORDS = ["?", "...", "uh", "no", "Yes.", "why?", "네", "a b", "-", " ", "<b>", "42", "ß"]


@st.composite
def conversations(draw):
    """The example's words, with random speakers, pauses, overlaps and edge cases."""
    random = draw(st.randoms(use_true_random=True))
    random.seed(draw(st.integers(0, 10**6)))
    start = random.randrange(len(EXAMPLE))
    words, now, speaker = [], 0.0, "A"
    for _, word in EXAMPLE[start : start + random.choice([1, 5, 80, 600])]:
        if random.random() < 0.15:
            speaker = random.choice("ABCD")
        now += random.choices([0, 0.3, 1.7, 40, 5000], [8, 85, 6, 1, 0.1])[0]
        text = random.choice(EDGE_CASE_WORDS) if random.random() < 0.04 else word.word
        words.append((speaker, Word(text, now, now + random.choice([0, 0.3, 0.3, 9]))))
    return words


def exclude_status(events):
    return [event for event in events if not isinstance(event, Status)]


@given(conversations(), st.sampled_from(VARIANTS), st.integers(1, 9))
def test_result_is_independent_of_batching_silence_and_snapshots(words, settings, batch_size):
    expected = list(run_pipeline(make_records(words), settings))
    pipeline, actual = open_pipeline("m", settings), []
    for index, record in enumerate(make_records(words, batch_size)):
        if isinstance(record, Words) and index % 3 == 0:
            actual += pipeline.push(Silence(meeting="m", speaker="A", until=record.words[0].start))
        actual += pipeline.push(record)
        if index % batch_size == 0:
            pipeline = open_pipeline("m", settings, pipeline.create_snapshot())
    assert exclude_status(actual) == exclude_status(expected)


@given(conversations(), st.sampled_from(VARIANTS), st.randoms(use_true_random=False), st.booleans())
def test_words_are_preserved_in_any_arrival_order(words, settings, random, shuffled):
    log = make_records(words, 7, end=False)
    if shuffled:
        random.shuffle(log)
    events = list(run_pipeline([*log, End(meeting="m")], settings))
    view = MeetingView(events)
    assert view.complete
    assert_has_exact_words(view, words)
    utterances = {u.id: (u.speaker, u.start, u.text) for u in view.utterances}
    assert all(
        utterances[q.utterance] == (q.speaker, q.start, q.text) for q in get_extract_lines(view)
    )
    assert [decode_event(encode(event)) for event in events] == events


@given(conversations(), st.sampled_from(VARIANTS))
def test_revisions_increase_and_regions_stay_whole_in_every_update(words, settings):
    latest, regions = {}, []
    for event in run_pipeline(make_records(words), settings):
        if event.key in latest:
            assert event.revision > latest[event.key].revision
            assert not getattr(latest[event.key], "final", False)
        latest[event.key] = event
        if isinstance(event, Link):
            assert not any(r[0] < event.question < r[1] < event.answer[0] for r in regions)
            assert not any(event.question < r[0] < event.answer[0] < r[1] for r in regions)
            regions.append([event.question, *event.answer])
        elif isinstance(event, Segment):
            quoted_ids = {line.utterance for line in event.extract}
            assert all(
                quoted_ids.isdisjoint(region) or quoted_ids >= set(region) for region in regions
            )


def test_words_after_the_end_reopen_the_meeting_under_new_ids():
    pipeline = open_pipeline("m", Settings())
    first = [event for record in make_records(EXAMPLE[:300]) for event in pipeline.push(record)]
    assert pipeline.ended
    pipeline = open_pipeline("m", Settings(), pipeline.create_snapshot())
    second = [event for record in make_records(EXAMPLE[300:]) for event in pipeline.push(record)]
    assert {e.key for e in exclude_status(first)}.isdisjoint(e.key for e in exclude_status(second))
    assert MeetingView(first + second).complete
    assert_has_exact_words(MeetingView(first + second), EXAMPLE)


def test_every_stage_emits_within_its_latency_bound():
    """One word a record, and a Silence each second until two minutes after the last word."""
    seconds = range(int(EXAMPLE[-1][1].end) + 120)
    log = [Silence(meeting="m", speaker="clock", until=second) for second in seconds]
    log += make_records(EXAMPLE, batch_size=1, end=False)
    log.sort(key=lambda r: r.until if isinstance(r, Silence) else r.words[0].start)
    pipeline, end_times = open_pipeline("m", Settings()), {}
    latencies = {Utterance: [], Link: [], Note: [], Segment: []}
    for record in log:
        for event in pipeline.push(record):
            match event:
                case Utterance(revision=0):
                    end = end_times[event.id] = event.end
                case Link():
                    end = end_times[event.question]
                case Note():
                    end = event.lines[-1].end
                case Segment(final=True):
                    end = event.end
                case _:
                    continue
            latencies[type(event)].append(pipeline.clock - end)
    for event_type, max_seconds in {Utterance: 15, Link: 35, Note: 40, Segment: 85}.items():
        assert max(latencies[event_type]) < max_seconds, event_type
    # Nothing but the last segment's final revision is withheld until End.
    assert [type(event) for event in pipeline.push(End(meeting="m"))] == [Segment, Status]


@pytest.mark.parametrize(
    "get_speaker", [lambda n, s: s, lambda n, s: "one", lambda n, s: f"guest {n // 9 % 100}"]
)
def test_state_stays_bounded(get_speaker):
    words = [pair for repeat in range(12) for pair in load_example_words(600.0 * repeat)]
    words = [(get_speaker(n, s), word) for n, (s, word) in enumerate(words)]
    pipeline, sizes = open_pipeline("m", Settings()), []
    for record in make_records(words, 10, end=False):
        pipeline.push(record)
        sizes.append(len(pipeline.create_snapshot()))
    assert max(sizes) < 150_000


def test_state_stays_bounded_when_timestamps_are_constant():
    words = [(speaker, Word(word.word, 5, 5)) for speaker, word in EXAMPLE * 9]
    pipeline, events = open_pipeline("m", Settings()), []
    for record in make_records(words):
        events += pipeline.push(record)
        assert len(pipeline.create_snapshot()) < 500_000
    assert_has_exact_words(MeetingView(events), words)


@pytest.mark.parametrize(
    ("snapshot", "message"), [(b"rubbish", "damaged"), (msgspec.msgpack.encode((99, {})), "newer")]
)
def test_invalid_snapshot_is_rejected(snapshot, message):
    with pytest.raises(LivegistError, match=message):
        open_pipeline("m", Settings(), snapshot)
