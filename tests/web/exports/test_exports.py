"""Each text export format, verified with an independent parser."""

import json
import re
import shutil
from pathlib import Path

import pytest
import srt
import webvtt
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from livegist.examples import WORDS
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams import embedded
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.files.reader import read_records
from livegist.web.exports.formats import FORMATS
from tests.support.transcripts import parse_words

from .support import export_view, make_view

MARKUP = "<script>alert(1)</script> <img src=x> [a](http://b) **c** `d` &amp; --> {\\an8} #"
CONTROL_CHARACTERS = "\x1b[2J\u202e\n\n"


@pytest.fixture(scope="module")
def example():
    return MeetingView(
        embedded.run_pipeline(read_records([WORDS], "m", AudioSettings()), Settings())
    )


@pytest.fixture(scope="module")
def view_with_markup():
    text = CONTROL_CHARACTERS + MARKUP
    return make_view((text, 1, 2, text, "statement"), title=text)


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_answer_follows_its_question(name):
    view = make_view(
        ("Ann", 61, 62, "When?", "question"),
        ("Cy", 62, 63, "An aside.", "statement"),
        ("Bo", 63, 64, "Monday.", "answer"),
        ("Bo", 64, 65, "At noon.", "answer"),
    )
    question, answer, aside = export_view(view, name).splitlines()[-3:]
    assert all(part in question for part in ("Q", "Ann", "1:01", "When?"))
    assert all(part in answer for part in ("A", "Bo", "1:03", "Monday. At noon."))
    assert "An aside." in aside


def test_text_contains_every_extract_line(example):
    text = " ".join(export_view(example, "text", words=50).split())
    assert all(line.text in text for segment in example.segments for line in segment.extract)


def test_report_has_a_digest_only_on_request(example):
    assert json.loads(export_view(example, "json")) == example.report()
    digest = json.loads(export_view(example, "json", words=50))["digest"]
    assert 0 < sum(len(u.text.split()) for u in example.utterances if u.id in digest) <= 50


@pytest.mark.parametrize("name", ["vtt", "srt", "json"])
def test_exported_transcripts_round_trip(example, name):
    expected = sorted((u.speaker, word.word) for u in example.utterances for word in u.words)
    actual = parse_words(export_view(example, name))
    assert sorted((speaker, word.word) for speaker, word in actual) == expected


@pytest.mark.parametrize("suffix", [".json", ".vtt", ".srt"])
def test_format1_exports_are_read_completely(suffix):
    """The fixtures are the first release's exports of the example's first 60 words."""
    path = Path(__file__).parents[2] / "fixtures/format1/exports" / f"meeting{suffix}"
    expected = parse_words(WORDS.read_bytes())[:60]
    actual = parse_words(path.read_bytes())
    assert [(s, word.word) for s, word in actual] == [(s, word.word) for s, word in expected]
    assert actual[0][1].start == expected[0][1].start
    assert suffix != ".json" or actual == expected


def test_third_party_parsers_accept_captions_and_chapters(example):
    cues = webvtt.from_string(export_view(example, "vtt")).captions
    assert {cue.voice for cue in cues} == {u.speaker for u in example.utterances}
    assert max(len(cue.text) for cue in cues) < 110
    subtitles = list(srt.parse(export_view(example, "srt")))
    assert len(subtitles) == len(cues) + len(example.segments)
    assert all(subtitle.start < subtitle.end for subtitle in subtitles)
    chapters = webvtt.from_string(export_view(example, "chapters")).captions
    assert [chapter.text for chapter in chapters] == [s.title for s in example.segments]
    assert [c.end for c in chapters[:-1]] == [c.start for c in chapters[1:]]


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"audio", "json"}))
def test_control_characters_are_removed(view_with_markup, name):
    assert not re.search(
        "[\x1b\u202e]", export_view(view_with_markup, name, title=CONTROL_CHARACTERS)
    )


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"audio"}))
def test_empty_meeting_renders(name):
    assert export_view(MeetingView(), name).strip() or name == "srt"


def test_markdown_escapes_markup(view_with_markup):
    blocks = MarkdownIt().parse(export_view(view_with_markup, "markdown", title=MARKUP))
    inline = [child for block in blocks for child in block.children or ()]
    assert {token.type for token in inline} == {"text", "strong_open", "strong_close"}
    assert sum(MARKUP in token.content for token in inline) == 8


def test_captions_escape_markup(view_with_markup):
    assert len(webvtt.from_string(export_view(view_with_markup, "vtt", title=MARKUP)).captions) == 1
    assert export_view(view_with_markup, "vtt").count("<") == 2
    assert not any(
        re.search("[<>{}]", cue.content) for cue in srt.parse(export_view(view_with_markup, "srt"))
    )


def test_html_is_self_contained_responsive_and_escaped(example, view_with_markup, tmp_path):
    (tmp_path / "example.html").write_text(export_view(example, "html", transcript=True))
    markup = export_view(view_with_markup, "html", title=MARKUP, transcript=True)
    (tmp_path / "markup.html").write_text(markup)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "example.html").as_uri())
        assert len(requests) == 1
        assert page.locator(".topics a").count() == len(example.segments)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator(".topic a.time").first.click()
        page.locator(".line:target").wait_for(state="visible")

        page.goto((tmp_path / "markup.html").as_uri())
        assert page.inner_text("h1") == MARKUP
        assert page.locator("script, img").count() == 0
        browser.close()
