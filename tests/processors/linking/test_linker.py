import pytest

from livegist.processors.events import Link, Silence
from livegist.processors.settings import Settings
from livegist.streams.embedded import run_pipeline
from tests.support.conversations import compute_view, make_records, make_words

QUESTION = "A: When does the shipment arrive?"


def compute_links(*turns, **settings):
    view = compute_view(make_words(*turns), **settings)
    return [(link.question, *link.answer) for link in view.links]


def compute_rule_links(*turns, **settings):
    return compute_links(*turns, linker="rules", **settings)


def test_max_chg_limits_utterances_before_the_speaker_change():
    turns = (
        QUESTION,
        "A: I need it.",
        "A: It is urgent.",
        "A: People are waiting.",
        "B: On Friday.",
    )
    assert compute_rule_links(*turns) == []
    assert compute_rule_links(*turns, max_chg=3) == [(0, 4)]


def test_max_chg_also_limits_the_learned_linker():
    turns = (QUESTION, "A: I need it.", "B: It should be here on Friday.")
    assert compute_links(*turns, max_chg=0) == []
    assert compute_links(*turns, max_chg=1) == [(0, 2)]


def test_min_ans_extends_a_short_answer_up_to_max_seek():
    turns = (
        QUESTION,
        "B: Friday.",
        "B: Probably.",
        "B: Before noon.",
        "B: By van.",
        "B: As usual.",
    )
    assert compute_rule_links(*turns) == [(0, 1, 2, 3, 4)]
    assert compute_rule_links(*turns, max_seek=2) == [(0, 1, 2)]
    assert compute_rule_links(*turns, min_ans=1) == [(0, 1)]


def test_sim_extends_an_answer_by_shared_words_outside_the_stop_list():
    turns = (QUESTION, "B: Friday.", "B: That shipment is big.", "B: We booked the van.")
    assert compute_rule_links(*turns, min_ans=1) == [(0, 1, 2, 3)]
    assert compute_rule_links(*turns, min_ans=1, stop="short") == [(0, 1, 2)]
    assert compute_rule_links(*turns, min_ans=1, sim=False) == [(0, 1)]


def test_an_answer_ends_at_an_interruption():
    assert compute_rule_links(QUESTION, "B: Friday.", "C: Good news.", "B: Before noon.") == [
        (0, 1)
    ]


def test_an_embedded_question_is_answered_first():
    turns = (QUESTION, "B: Which one do you mean?", "A: The big one.", "B: Friday.")
    assert compute_rule_links(*turns) == [(0, 3), (1, 2)]


def test_learned_linker_skips_a_backchannel():
    turns = ("A: when does the shipment arrive", "C: mm-hmm", "B: it should be here on friday")
    assert compute_links(*turns) == [(0, 2)]


@pytest.mark.parametrize("linker", ["learned", "rules"])
def test_answer_must_start_within_max_answer_wait(linker):
    turns = (QUESTION, 2, "B: On Friday, I think.")
    assert compute_links(*turns, linker=linker) == [(0, 1)]
    assert compute_links(*turns, linker=linker, max_answer_wait=2) == []


@pytest.mark.parametrize("linker", ["learned", "rules"])
def test_link_is_emitted_before_the_meeting_ends(linker):
    words = make_words(
        QUESTION, "B: It should be here on Friday.", "A: Then we can start building on Monday."
    )
    log = [*make_records(words, end=False), Silence(meeting="m", speaker="A", until=15)]
    assert any(isinstance(event, Link) for event in run_pipeline(log, Settings(linker=linker)))
