"""What an export includes: the transcript, the title and the speakers' display names."""

import html
import json
import re

import pytest

from livegist import Meeting, Report, summarize
from livegist.cli.main import main
from livegist.examples import WORDS
from livegist.processors.events import Describe
from tests.support.conversations import make_words
from tests.support.server import build_meeting_path


@pytest.fixture(scope="module")
def report():
    return summarize(WORDS)


def find_omitted_texts(report, page):
    """Return the utterances of over five words that `page` does not contain."""
    text = html.unescape(page)
    return [u.text for u in report.view.utterances if len(u.words) > 5 and u.text not in text]


def test_html_quotes_only_what_the_text_minutes_quote(report):
    page = report.render("html")
    omitted = find_omitted_texts(report, " ".join(report.render("text").split()))
    assert omitted
    assert find_omitted_texts(report, page) == omitted
    assert all(f'id="{target}"' in page for target in re.findall(r'href="#(\w+)"', page))


def test_api_and_command_include_the_transcript_on_request(report, tmp_path):
    report.write(tmp_path / "api.html", transcript=True)
    assert main(["summarize", str(WORDS), "--transcript", "-o", str(tmp_path / "cli.html")]) == 0
    assert not find_omitted_texts(report, report.render("html", transcript=True))
    assert not find_omitted_texts(report, (tmp_path / "api.html").read_text())
    assert not find_omitted_texts(report, (tmp_path / "cli.html").read_text())


def test_server_includes_the_transcript_on_request(report, server, ended_meeting):
    path = f"{build_meeting_path(ended_meeting)}/export?format=html"
    assert find_omitted_texts(report, server.http.get(path).text)
    assert not find_omitted_texts(report, server.http.get(f"{path}&transcript=true").text)


def test_json_has_the_title_and_the_display_names():
    meeting = Meeting()
    meeting.push("S1", [word for _, word in make_words("S1: the roof leaks")])
    meeting.send(Describe(meeting=meeting.id, title="Repairs", names={"S1": "Ines"}))
    meeting.end()
    report = Report(meeting.view)
    data = report.to_dict()
    assert (data["title"], data["names"]) == ("Repairs", {"S1": "Ines"})
    assert data["utterances"][0]["speaker"] == "S1"
    assert json.loads(report.render("json", title="Roof"))["title"] == "Roof"
