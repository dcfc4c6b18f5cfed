import pytest

from livegist.processors.events import Note
from livegist.processors.summary.digest import build_digest
from livegist.processors.view import MeetingView
from tests.processors.notes.scripted_model import run_script
from tests.support.conversations import compute_view, get_extract_lines, make_words

PROPOSAL = "Ann: We could replace the old boiler with a heat pump."
OTHER_TOPIC = [40, *(f"Cy: Garden bed number {n} was weeded last spring." for n in range(6)), 40]


def get_texts(lines):
    return [line.text for line in lines]


def test_agreement_is_quoted_with_its_proposal():
    turns = ["Cy: Good morning.", PROPOSAL, "Bo: Yes, let's do that."]
    (note,) = MeetingView(run_script(turns, {"let's do": {"DECISION": 0.9}})).notes
    assert get_texts(note.lines) == [PROPOSAL[5:], "Yes, let's do that."]


def test_uncertain_note_is_a_suggestion_until_it_is_restated():
    script = {"could replace": {"DECISION": 0.4}, "will replace": {"DECISION": 0.9}}
    report = MeetingView(run_script([PROPOSAL], script)).report()
    assert report["decisions"] == []
    assert report["suggestions"] == [{"kind": "decision", "utterances": [0]}]
    restated = PROPOSAL.replace("could", "will")
    view = MeetingView(run_script([PROPOSAL, *OTHER_TOPIC, restated], script))
    assert view.complete
    assert (len(view.notes), view.suggestions) == (1, [])


def test_restated_decision_revises_its_note():
    turns = [PROPOSAL, *OTHER_TOPIC, "Bo: So the old boiler makes way for a heat pump."]
    events = run_script(turns, {"heat pump": {"DECISION": 0.9}})
    assert [(e.id, e.revision) for e in events if isinstance(e, Note)] == [(0, 0), (0, 1)]


@pytest.mark.parametrize("label", ["DECISION", "ACTION", "OPEN_QUESTION"])
@pytest.mark.parametrize(("subject", "is_withdrawn"), [("heat pump", True), ("picnic", False)])
def test_revocation_withdraws_only_a_note_on_its_subject(label, subject, is_withdrawn):
    turns = [PROPOSAL, *OTHER_TOPIC, 600, f"Bo: Forget the {subject} after all."]
    events = run_script(turns, {"replace": {label: 0.9}, "Forget": {"REVOCATION": 0.9}})
    last = [event for event in events if isinstance(event, Note)][-1]
    assert (last.id, last.withdrawn, not last.lines) == (0, is_withdrawn, is_withdrawn)
    assert MeetingView(events).complete


def test_decision_closes_an_open_question():
    turns = ["Bo: Do we want a heat pump or a boiler?", *OTHER_TOPIC, PROPOSAL]
    script = {"Do we want": {"OPEN_QUESTION": 0.9}}
    assert MeetingView(run_script(turns, script)).report()["open_questions"] == [0]
    report = MeetingView(run_script(turns, script | {"replace": {"DECISION": 0.9}})).report()
    assert report["open_questions"] == []


@pytest.mark.parametrize(
    ("turns", "expected_owner"),
    [
        (["Ann: I will get a roofing quote by Monday.", "Bo: Thanks."], "Ann"),
        (["Ann: Can you get a roofing quote by Monday?", "Bo: Sure, will do."], "Bo"),
        (["Sam Lee: Hello.", "Ann: Sam must get a roofing quote by Monday.", "Bo: Hm."], "Sam Lee"),
        (["Ann: Sam must get a roofing quote by Monday.", "Bo: Thanks."], "Sam"),
    ],
)
def test_owner_is_who_took_the_task_on_or_was_asked(turns, expected_owner):
    script = {"quote": {"ACTION": 0.9}, "will": {"ACTION": 0.8, "OWNER": 0.9}}
    events = run_script(turns, script, Sam="OWNER", by="DUE", Monday="DUE")
    (action,) = MeetingView(events).report()["actions"]
    assert (action["owner"], action["due"]) == (expected_owner, "by Monday")


def test_call_reason_and_outcome_are_quoted_beyond_the_ratio():
    reason, outcome = "My debit card was stolen yesterday.", "A new card is in the post."
    turns = ["Agent: Good morning.", f"Caller: {reason}", f"Agent: {outcome}", "Caller: Goodbye."]
    script = {"stolen": {"REASON": 0.9}, "post": {"OUTCOME": 0.9}}
    view = MeetingView(run_script(turns, script))
    assert (view.report()["reason"], view.report()["outcome"]) == ([1], [2])
    assert get_texts(get_extract_lines(view)) == [reason, outcome]


def test_catch_up_ranks_what_no_extract_quotes():
    view = MeetingView(run_script([PROPOSAL, *OTHER_TOPIC], {"boiler": {"POINT_DENSITY": 0.9}}))
    last = view.utterances[-1]
    assert last.id not in {line.utterance for line in get_extract_lines(view)}
    assert get_texts(build_digest(view, 50, since=last.start + 0.1)) == [last.text]


def test_unanswered_question_in_another_language_is_open():
    words = make_words("A: Wer bezahlt eigentlich die neuen Lizenzen?", 30, "A: Dann das Dach.")
    assert compute_view(words, language="other").report()["open_questions"] == [0]


def test_closing_question_is_not_an_outcome():
    turns = ["Caller: My debit card was stolen.", "Agent: Can I help with another matter?"]
    report = MeetingView(
        run_script(turns, {"stolen": {"REASON": 0.9}, "?": {"OUTCOME": 0.3}})
    ).report()
    assert (report["reason"], report["outcome"]) == ([0], [])
