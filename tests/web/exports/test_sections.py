"""The sections that lead the minutes: a call's reason and outcome, the digest and the notes."""

import html
import json
import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from livegist.processors.events import Suggestion
from livegist.processors.view import MeetingView
from livegist.web.exports.minutes import Minutes
from livegist.web.exports.sections import build_sections
from livegist.web.exports.settings import ExportSettings
from tests.support.notes import (
    ROWS,
    make_lines,
    make_note,
    make_segment,
    make_status,
    make_utterances,
)

from .support import export_view

each_format = pytest.mark.parametrize("name", ["text", "markdown", "html"])


def make_call(*events, extract=(), **status_fields):
    segment = make_segment(make_lines(*extract))
    return MeetingView([*make_utterances(), segment, make_status(**status_fields), *events])


def render_leading_text(view, name, **settings):
    """Return the text before the topics, without markup and with whitespace collapsed."""
    text = export_view(view, name, **settings)
    if name == "markdown":
        text = MarkdownIt().render(text)
    if name != "text":
        text = html.unescape(re.sub(r"<[^>]+>", "", text.split("</nav>")[-1]))
    return " ".join(text.split()).split("Boiler")[0]


@each_format
def test_sections_are_in_order(name):
    view = make_call(
        make_note(0, "open_question", 10, 11, question_id=11),
        make_note(1, "action", 8, 9),
        make_note(2, "decision", 2, 7),
        extract=[1],
        reason=make_lines(0),
        outcome=make_lines(12),
    )
    parts = (
        "Reason", ROWS[0][1], "Outcome", ROWS[12][1], "In brief", ROWS[1][1], "Decisions",
        "Action items", "Open questions", "The flue is very old. Does it need a permit?",
    )  # fmt: skip
    assert re.search(".*".join(map(re.escape, parts)), render_leading_text(view, name))


@each_format
def test_ellipsis_marks_only_skipped_text(name):
    text = render_leading_text(make_call(make_note(0, "decision", 2, 4, 6, 7)), name, words=0)
    assert "whole unit. It is cheaper than a repair. … The warranty covers half." in text
    assert text.count("…") == 1


def test_each_note_is_one_markdown_item():
    view = make_call(make_note(0, "action", 2, 7, owner="S2"), make_note(1, "action", 8, 9))
    tokens = MarkdownIt().parse(export_view(view, "markdown", words=0))
    assert sum(token.type == "list_item_open" and token.level == 1 for token in tokens) == 2


@each_format
@pytest.mark.parametrize(
    ("owner", "due", "expected"),
    [
        ("S2", "by Monday", ["Owner: Omar", "Due: by Monday"]),
        ("<b>*Kim*</b>", None, ["Owner: <b>*Kim*</b>"]),
        (None, "to\x1bday", ["Due: to day"]),
        (None, None, []),
    ],
)
def test_action_shows_owner_and_due(name, owner, due, expected):
    text = render_leading_text(make_call(make_note(0, "action", 8, 9, owner=owner, due=due)), name)
    assert all(part in text for part in expected)
    assert len(re.findall("Owner|Due", text)) == len(expected)


@each_format
def test_withdrawn_notes_and_suggestions_are_omitted(name):
    view = make_call(
        make_note(0, "decision", 2, 7),
        make_note(0, "decision", revision=1),
        make_note(0, "action", 8, 9, event_type=Suggestion),
    )
    assert export_view(view, name) == export_view(make_call(), name)


@each_format
def test_overlapping_passages_quote_each_line_once(name):
    view = make_call(
        make_note(0, "decision", 2, 7, 8),
        make_note(1, "action", 8, 9),
        make_note(2, "action", 12, owner="S2", due="Tuesday"),
        extract=[0, 2, 12],
        reason=make_lines(0),
        outcome=make_lines(12),
    )
    text = render_leading_text(view, name)
    assert [text.count(ROWS[id_][1]) for id_ in (0, 2, 7, 8, 9, 12)] == [1] * 6
    assert "See also: Decisions (0:10)" in text
    assert re.search(r"Owner: Omar\W+Due: Tuesday\W+See: Outcome \(1:00\)", text)


@pytest.mark.parametrize("digest_ids", [[9], [8, 9]])
def test_digest_is_omitted_if_only_repeats_or_half_a_region_remain(digest_ids):
    roles = {8: "question", 9: "answer"}
    digest = [replace(x, role=roles[x.utterance], region=8) for x in make_lines(*digest_ids)]
    sections = build_sections(make_call(make_note(0, "action", 9)), digest)
    assert [section.heading for section in sections] == ["Action items"]


def test_zero_words_disables_the_digest():
    view = make_call(extract=[1])
    assert "In brief" in export_view(view, "text")
    assert "In brief" not in export_view(view, "text", words=0)
    assert "digest" not in json.loads(export_view(view, "json", words=0))


@pytest.mark.parametrize(("word_count", "expected"), [(100, 40), (1234, 123), (9000, 200)])
def test_default_digest_length(word_count, expected):
    utterance = make_utterances()[0]
    view = MeetingView([replace(utterance, words=utterance.words[:1] * word_count)])
    assert Minutes(view, ExportSettings(), None).digest_words == expected
