"""Notes in the dashboard. The meeting's API responses are mocked with hand-built events."""

import re

import msgspec
import pytest
from playwright.sync_api import expect

from livegist.processors.events import Suggestion, encode
from tests.support.browser import launch_chromium
from tests.support.notes import (
    MEETING,
    make_lines,
    make_note,
    make_segment,
    make_status,
    make_utterances,
)

expect.set_options(timeout=60_000)

INITIAL_STATE = {
    "cursor": "0",
    "status": make_status("live", reason=make_lines(0)),
    "segments": [make_segment(make_lines(0, 1))],
    "links": [],
    "notes": [
        make_note(0, "decision", 2, 4, 6, 7),
        make_note(1, "action", 8, 9, owner="S2", due="by Monday"),
        make_note(2, "open_question", 10, 11, question_id=11),
        make_note(3, "decision", revision=1),
    ],
    "suggestions": [make_note(0, "action", 12, event_type=Suggestion, owner="<b>Kim</b>")],
}


@pytest.fixture
def published_events():
    """The page receives these each time that its event stream reconnects."""
    return []


@pytest.fixture
def page(embedded_server, published_events):
    def handle_request(route):
        if "/events" in route.request.url:
            messages = (
                f"event: {event.__struct_config__.tag}\ndata: {encode(event).decode()}\n\n"
                for event in published_events
            )
            route.fulfill(body="".join(messages), content_type="text/event-stream")
        elif "/utterances" in route.request.url:
            utterances = [] if "after=" in route.request.url else make_utterances()
            route.fulfill(json=msgspec.to_builtins(utterances))
        else:
            route.fulfill(json=msgspec.to_builtins(INITIAL_STATE))

    errors = []
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1100})
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.route(
            re.compile(rf"/api/meetings/{MEETING}(/events|/utterances|\?|$)"), handle_request
        )
        page.goto(f"{embedded_server.url}/#/meetings/{MEETING}")
        yield page
    assert not errors


def test_notes_are_shown_revised_and_withdrawn(page, published_events):
    expect(page.locator(".notes.decision li")).to_have_count(1)
    expect(page.locator(".notes.decision .note > bdi")).to_have_text(
        [
            "We could replace the whole unit. It is cheaper than a repair."
            " … The warranty covers half.",
            "Yes, let's do that.",
        ]
    )
    details = page.locator(".notes.action .note-details span")
    expect(details).to_have_text(["Owner: Omar", "Due: by Monday"])
    expect(page.locator(".notes.open_question b")).to_have_text("Does it need a permit?")
    expect(page.locator(".call-reason")).to_contain_text("My boiler stopped")
    expect(page.locator(".call-outcome")).to_be_hidden()
    expect(page.locator(".marker")).to_have_count(3)
    expect(page.locator(".suggestions .count")).to_have_text("1")
    expect(page.locator(".suggestions li")).to_be_hidden()
    page.locator(".suggestions summary").click()
    expect(page.get_by_text("Owner: <b>Kim</b>")).to_be_visible()

    published_events += [
        make_note(0, "decision", revision=1),
        make_note(0, "decision", 2),
        make_note(1, "action", 12, revision=1, owner="S2"),
        make_note(0, "action", event_type=Suggestion, revision=1),
        make_status("live", {"S2": "Omar Haddad"}, revision=1, outcome=make_lines(12)),
    ]
    expect(details).to_have_text(["Owner: Omar Haddad"])
    expect(page.locator(".notes.decision .count")).to_have_text("0")
    expect(page.locator(".notes.decision li, .marker.decision")).to_have_count(0)
    expect(page.locator(".marker.action")).to_have_attribute("data-time", "60")
    expect(page.locator(".call-outcome")).to_contain_text("An engineer is booked")
    expect(page.locator(".suggestions")).to_be_hidden()
