"""The shipped weights, on plain wordings that are in no training data."""

import pytest

from tests.support.conversations import compute_view, load_example_words, make_words

OPENING = (
    "Ann: Morning all, the first thing today is the studio on Mill Lane.",
    "Cy: The landlord wants eight percent more from March.",
    "Bo: That is more than we budgeted for.",
)
CLOSING = (3, "Cy: The other thing is that the kiln was serviced last week.", "Ann: Good to know.")


def compute_notes(turns, bare):
    if bare:
        parts = (turn.partition(": ") for turn in turns)
        turns = [
            f"{who}: {text.lower().translate(dict.fromkeys(b',.?'))}" for who, _, text in parts
        ]
    return compute_view(make_words(*OPENING, *turns, *CLOSING)).notes


@pytest.mark.parametrize("bare", [False, True])
def test_accepted_request_is_an_action_item_of_whoever_was_asked(bare):
    turns = ["Ann: Could you ring two other landlords by Thursday?", "Bo: Yes, I will do that."]
    (note,) = compute_notes(turns, bare)
    assert (note.kind, note.owner, note.due.lower()) == ("action", "Bo", "by thursday")


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Okay, so we have agreed that we will give up the studio in March.", ["decision"]),
        ("We have not decided anything about the studio yet.", []),
        ("I rang two other landlords last Thursday.", []),
        ("It is a big studio, right?", []),
    ],
)
def test_only_a_settled_choice_is_a_decision(text, expected, bare):
    assert [note.kind for note in compute_notes([f"Ann: {text}", "Bo: Yes."], bare)] == expected


def test_call_has_a_reason_and_an_outcome_and_a_meeting_has_neither():
    words = make_words(
        "Agent: Thank you for calling Northgate Water, how can I help?",
        "Caller: Hello, I would like to change the date of my direct debit.",
        "Agent: Which day of the month would suit you?",
        "Caller: The twentieth.",
        "Agent: Okay, I have moved your direct debit to the twentieth.",
        "Agent: Is there anything else?",
        "Caller: No, thank you.",
    )
    status = compute_view(words).status
    assert "change the date" in status.reason[0].text
    assert "have moved" in status.outcome[0].text
    status = compute_view(load_example_words()).status
    assert status.reason == status.outcome == ()
