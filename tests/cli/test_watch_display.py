"""How `livegist watch` prints notes and a call's reason and outcome."""

import io

import pytest
from rich.console import Console
from rich.live import Live

from livegist.cli.terminal.watch_display import WatchDisplay
from livegist.processors.events import Suggestion
from tests.support.notes import MEETING, make_lines, make_note, make_status


@pytest.fixture(params=["pipe", "terminal"])
def print_batch(request):
    """Processes one poll's events as the command does, and returns the printed lines."""
    display = WatchDisplay(keep_ended=False)

    def process_events(*events):
        changes = [change for event in events for change in display.apply_event(MEETING, event)]
        if request.param == "pipe":
            lines = [line for event in changes for line in display.format_event(event)]
        else:
            console = Console(file=(output := io.StringIO()), width=200)
            display.update_terminal(Live(console=console, auto_refresh=False), changes)
            lines = output.getvalue().splitlines()
        display.remove_ended_meetings()
        return lines

    process_events(make_status("live"))
    return process_events


def test_note_is_printed_then_revised_then_withdrawn(print_batch):
    assert print_batch(make_note(0, "action", 4, 6, 8, owner="Kim\x1b")) == [
        "[call] Action item",
        "   0:20  Omar: It is cheaper than a repair. … The warranty covers half.",
        "   0:40  Ines: … Can you send a quote by Monday?",
        "         Owner: Kim ",
    ]
    assignment = {"owner": "S2", "due": "by Monday"}
    body = ["   0:45  Omar: Sure, will do.", "         Owner: Omar · Due: by Monday"]
    revised = print_batch(make_note(0, "action", 9, revision=1, **assignment))
    assert revised == ["[call] Action item (revised)", *body]
    assert print_batch(make_note(0, "action", 9, revision=2, **assignment)) == []
    assert print_batch(make_note(0, "action", revision=3), make_status(revision=1)) == [
        "[call] Action item (withdrawn)",
        *body,
        "[call] Ended: 1:04, 70 words",
    ]


def test_withdrawal_of_an_unprinted_note_prints_nothing(print_batch):
    assert print_batch(make_note(0, "decision", revision=1), make_note(0, "decision", 2)) == []


def test_reason_and_outcome_are_printed_when_they_change(print_batch):
    def list_headings(revision, outcome):
        status = make_status("live", revision=revision, reason=make_lines(0), outcome=outcome)
        return [line for line in print_batch(status) if line.startswith("[")]

    assert list_headings(1, ()) == ["[call] Reason"]
    assert list_headings(2, make_lines(9)) == ["[call] Outcome"]
    assert list_headings(3, make_lines(9)) == []
    assert list_headings(4, make_lines(12)) == ["[call] Outcome (revised)"]


def test_suggestions_are_only_counted(print_batch):
    assert print_batch(make_note(0, "decision", 2, event_type=Suggestion)) == []
    assert print_batch(make_status(revision=1))[0] == "[call] Suggestions: 1 (--json prints them)"


def test_current_state_has_suggestions_but_no_withdrawn_notes_or_ended_meetings():
    display = WatchDisplay(keep_ended=False)
    suggestion, status = make_note(0, "decision", 2, event_type=Suggestion), make_status()
    for event in (make_note(0, "decision", revision=1), suggestion, status):
        display.apply_event(MEETING, event)
    assert display.list_current_events() == [suggestion, status]
    display.remove_ended_meetings()
    assert display.list_current_events() == []
