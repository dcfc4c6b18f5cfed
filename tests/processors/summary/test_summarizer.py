import pytest

from livegist.processors.events import Segment
from livegist.processors.summary.candidates import Candidate, merge_regions
from livegist.processors.summary.digest import build_digest
from livegist.processors.summary.summarizer import Summarizer
from tests.support.conversations import (
    compute_events,
    compute_view,
    get_extract_lines,
    load_example_words,
    make_words,
)

EXAMPLE = load_example_words()


@pytest.fixture(scope="module")
def view():
    return compute_view(EXAMPLE)


@pytest.mark.parametrize("ranker", ["learned", "mmr"])
@pytest.mark.parametrize("ratio", [0.1, 0.15, 0.4])
def test_extract_length_matches_ratio(ratio, ranker):
    lines = get_extract_lines(compute_view(EXAMPLE, ratio=ratio, ranker=ranker))
    assert sum(line.words for line in lines) / len(EXAMPLE) == pytest.approx(ratio, abs=0.03)


def test_the_example_has_topics_notes_and_answered_questions(view):
    assert 3 <= len(view.segments) <= 7
    assert all(segment.title and segment.keywords and segment.extract for segment in view.segments)
    assert view.get_notes("decision")
    assert view.get_notes("action")
    assert len(view.links) >= 5


@pytest.mark.parametrize(
    "opening",
    [
        ("A: hello how can i help you", "B: hi my parcel never arrived"),
        ("A: hello", "B: i'm calling because my parcel never arrived"),
    ],
)
def test_the_reason_for_a_call_is_quoted(opening):
    turns = [
        *opening,
        "A: sorry to hear that can i take your postcode",
        "B: it's four two seven",
        "A: thanks i have sent out a replacement parcel",
        "A: is there anything else",
        "B: no thank you goodbye",
    ]
    view = compute_view(make_words(*turns))
    for lines in (view.status.reason, get_extract_lines(view)):
        assert "parcel never arrived" in " ".join(line.text for line in lines)


def test_extracts_update_incrementally_with_low_churn(view):
    updates = [event for event in compute_events(EXAMPLE) if isinstance(event, Segment)]
    assert sum(not update.final for update in updates) > 10
    quoted_ids = {line.utterance for update in updates for line in update.extract}
    assert len(quoted_ids) <= 2 * len(get_extract_lines(view))


def test_focus_promotes_a_word_and_stop_words_exclude_it(view):
    def count_mentions(view, word):
        return sum(word in line.text.lower() for line in get_extract_lines(view))

    word = view.segments[1].keywords[-1].split()[-1].lower()
    assert count_mentions(compute_view(EXAMPLE, focus=(word,)), word) > count_mentions(view, word)
    keywords = [k for s in compute_view(EXAMPLE, stop_words=(word,)).segments for k in s.keywords]
    assert word not in " ".join(keywords).lower().split()


def test_digest_respects_max_words_regions_and_since(view):
    lines = build_digest(view, 80)
    assert 55 <= sum(len(line.text.split()) for line in lines) <= 80
    regions = {line.region for line in lines} - {None}
    assert {line for line in get_extract_lines(view) if line.region in regions} <= set(lines)
    assert min(line.start for line in build_digest(view, 80, since=300)) > 280


def test_segment_without_content_words_has_one_line():
    view = compute_view(make_words("A: hello there", "B: yeah okay"))
    assert [line.speaker for line in get_extract_lines(view)] == ["A"]


def test_can_split_is_false_inside_a_qa_region():
    pool = {id_: Candidate(id_, "A", id_, id_, "Text.", 1, {}, {}, region=id_) for id_ in range(5)}
    merge_regions(pool, question=1, answer=[3])
    assert [id_ for id_ in pool if not Summarizer(pool).can_split(id_)] == [2, 3]


def test_no_topic_boundary_splits_a_qa_region(view):
    starts = {utterance.id: utterance.start for utterance in view.utterances}
    for link in view.links:
        first, last = starts[link.question], starts[link.answer[-1]]
        assert not any(first < segment.start <= last for segment in view.segments)


def test_dependent_clause_is_quoted_with_its_main_clause():
    main, clause = "We ordered the pump.", "Because the reactor loop runs hot in the night shift."
    words = make_words("B: Hello.", f"A: {main}", f"A: {clause}", "B: The weather was mild.")
    view = compute_view(words, focus=("reactor",))
    for lines in (get_extract_lines(view), build_digest(view, 9)):
        assert [line.text for line in lines] == [main, clause]
