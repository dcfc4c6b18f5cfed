import pytest

from livegist.processors.events import End, Leave, Silence, Words
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline
from tests.support.conversations import (
    assert_has_exact_words,
    compute_view,
    load_example_words,
    make_records,
    make_words,
)

EXAMPLE = load_example_words()


def test_out_of_order_speakers_give_the_same_result():
    """As from Vosk: each speaker's words come in 20 s batches, after others' later words."""
    speakers = sorted({speaker for speaker, _ in EXAMPLE})
    log = [Silence(meeting="m", speaker=speaker, until=0) for speaker in speakers]
    for start in range(0, 900, 20):
        for speaker in speakers:
            words = tuple(w for s, w in EXAMPLE if s == speaker and start <= w.start < start + 20)
            log.append(Words(meeting="m", speaker=speaker, words=words))
            log.append(Silence(meeting="m", speaker=speaker, until=start + 20))
    view = MeetingView(run_pipeline([*log, End(meeting="m")], Settings()))
    assert view.status.late_words == 0
    assert view.report() == compute_view(EXAMPLE).report()


@pytest.mark.parametrize(
    ("extra_records", "until", "expected"),
    [([], 15, []), ([], 45, ["A"]), ([Leave(meeting="m", speaker="B")], 15, ["A"])],
)
def test_silent_speaker_blocks_others_until_timeout_or_leave(extra_records, until, expected):
    log = [Silence(meeting="m", speaker="B", until=0), *extra_records]
    log += make_records(make_words("A: we should order the parts today"), end=False)
    log += [Silence(meeting="m", speaker="A", until=until)]
    assert [u.speaker for u in MeetingView(run_pipeline(log, Settings())).utterances] == expected


def test_late_word_is_retained_and_counted():
    words = make_words("A: first point", 60, "A: second point") + make_words("B: sorry", start=1)
    view = compute_view(words)
    assert_has_exact_words(view, words)
    assert view.status.late_words == 1


def test_duplicate_batches_are_discarded():
    log = make_records(EXAMPLE)
    retried = [*log[:40], *log[10:], *log[-3:]]
    assert list(run_pipeline(retried, Settings())) == list(run_pipeline(log, Settings()))
