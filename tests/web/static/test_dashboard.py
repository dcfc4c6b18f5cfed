"""The dashboard in Chromium, with part of the example recording as the microphone input."""

import json
import re
import signal
import wave

import pytest
from playwright.sync_api import expect

from livegist import examples
from tests.support.browser import launch_chromium
from tests.support.payloads import build_word_batch, load_example_words, read_pcm
from tests.support.server import (
    WHISPER_FLAGS,
    ServerProcess,
    build_meeting_path,
    generate_meeting_id,
)
from tests.support.uploads import TRANSCRIPT, UNREADABLE_FILE, pause_upload_reader

TOKEN = "dashboard-token-0123456789"
TIMEOUT_MS = 60_000

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    data_directory = tmp_path_factory.mktemp("serve") / "data"
    with ServerProcess(data_directory, "--demo", *WHISPER_FLAGS, token=TOKEN) as process:
        yield process


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its microphone repeats "Can you hear me all right?"."""
    audio_path = tmp_path_factory.mktemp("microphone") / "speech.wav"
    with wave.open(str(audio_path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        speech = read_pcm(examples.RECORDING, start=4.6, stop=6.8)
        file.writeframes(bytes(16000) + speech + bytes(48000))
    flags = ("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream")
    with launch_chromium(*flags, f"--use-file-for-fake-audio-capture={audio_path}") as chromium:
        yield chromium


@pytest.fixture
def open_page(browser, server):
    """Opens a URL in a new context. Fails on a script error, CSP violation or external request."""
    errors, contexts = [], []

    def open_url(url, signed_in=True, **options):
        contexts.append(context := browser.new_context(base_url=server.url, **options))
        context.set_default_timeout(TIMEOUT_MS)
        if signed_in:
            context.request.post("/api/session", data={"token": TOKEN})
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda m: "Security Policy" in m.text and errors.append(m.text))
        page.on("request", lambda r: server.url not in r.url and errors.append(r.url))
        page.goto(url)
        return page

    yield open_url
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture(scope="module")
def demo_url(server):
    return re.search(r"/#/meetings/\S+", server.log_path.read_text())[0]


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_sign_in_then_demo_playback_and_operations_page(open_page):
    page = open_page("/", signed_in=False)
    page.get_by_label("Token").fill("not the token")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Demo meeting").click()
    expect(page.locator(".metadata")).to_contain_text("Live")
    for selector in (".segment", ".line", ".interim:not(:empty)", ".utterance", ".talk-value"):
        expect(page.locator(selector).first).to_be_visible()

    line = page.locator(".topic .line").nth(1)
    text, seconds = line.locator("bdi").last.inner_text(), float(line.get_attribute("data-time"))
    line.click()
    expect(page.locator(".utterance", has_text=text).first).to_be_in_viewport()
    is_playing_near = """seconds => {
      const audio = document.querySelector("audio");
      return !audio.paused && Math.abs(audio.currentTime - seconds - 1) < 2;
    }"""
    page.wait_for_function(is_playing_near, arg=seconds)

    page.get_by_role("link", name="Operations").click()
    expect(page.locator(".tiles")).to_contain_text("Embedded")
    expect(page.locator(".chart .stroke").first).to_have_attribute("points", re.compile(r"\d"))


def test_keyboard_shortcuts_in_a_mobile_viewport_with_dark_theme(open_page, demo_url):
    page = open_page(demo_url, viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(page.locator(".topic .line").first).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 21)")
    page.keyboard.press("t")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 245, 242)")
    page.keyboard.press("q")
    expect(page.locator(".line.answer:visible").first).to_be_visible()
    page.keyboard.press("c")
    click_button(page, "Last 2 min")
    expect(page.locator(".digest-controls strong")).to_contain_text("the last 2 min")
    first_line = page.locator(".digest-controls ~ .lines .line").first
    expect(first_line).to_have_attribute("data-time", re.compile(r"^[1-9]\d\d"))
    page.keyboard.press("/")
    page.keyboard.type("roof")
    expect(page.locator(".results mark").first).to_have_text(re.compile("roof", re.I))
    page.locator(".results .line").first.press("Enter")
    expect(page.locator(".utterance.current")).to_contain_text("roof")
    expect(page.locator(".utterance s")).to_have_count(0)
    page.keyboard.press("d")
    expect(page.locator(".utterance s").first).to_be_attached()

    page.reload()  # The theme and the disfluency preference persist.
    expect(page.locator(".utterance s").first).to_be_attached()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 245, 242)")


def test_host_and_invited_guest_reconnect_after_a_server_crash(open_page, server):
    def join_meeting(page, name):
        page.get_by_label("Your name").fill(name)
        # On a busy machine, the server rejects a new stream until recognition has caught up.
        for _ in range(60):
            page.keyboard.press("Enter")
            page.wait_for_timeout(1000)
            if not page.locator("dialog").count():
                break
        expect(page.get_by_role("button", name="Mute")).to_be_visible()
        # Only a turn's first utterance shows the name, and a join can start in mid-sentence.
        expect(page.locator(".utterance", has_text=name).first).to_be_attached()
        expect(page.locator(".utterance").last).to_contain_text("hear me")

    host = open_page("/")
    click_button(host, "New meeting")
    host.get_by_label("Title").fill("Staff meeting")
    host.keyboard.press("Enter")
    join_meeting(host, "Ann")
    click_button(host, "Mute")
    click_button(host, "Invite")
    invitation_url = host.get_by_label("Link").input_value()
    host.keyboard.press("Escape")
    assert TOKEN not in invitation_url

    guest = open_page(invitation_url, signed_in=False)
    join_meeting(guest, "Bo")
    expect(guest.get_by_label("More")).to_have_count(0)
    expect(host.locator(".speaker .speaker-name")).to_have_text(["Ann", "Bo"])

    server.stop(signal.SIGKILL)
    expect(host.locator(".banner")).to_contain_text("Disconnected")
    utterance_count = host.locator(".utterance").count()
    server.start()
    expect(host.locator(".utterance").nth(utterance_count + 1)).to_be_attached()
    expect(host.locator(".speaker .speaker-name")).to_have_text(["Ann", "Bo"])
    click_button(guest, "Leave")
    click_button(host, "Leave")


def test_markup_is_rendered_as_text_through_rename_export_and_delete(open_page, server):
    meeting, markup = generate_meeting_id(), "<img src=x onerror=alert(1)>"
    page = open_page(f"/#/meetings/{meeting}")
    expect(page.locator(".banner")).to_contain_text("Hearing nothing")
    batch = build_word_batch(f"we agreed on {markup} for the page", speaker="__proto__")
    server.post_words(meeting, batch)
    expect(page.locator(".transcript")).to_contain_text("onerror=alert(1)>")
    server.end_meeting(meeting)
    click_button(page, "Rename __proto__")
    page.get_by_role("textbox", name="Name").fill(markup)
    page.keyboard.press("Enter")
    expect(page.locator(".utterance .speaker-name").first).to_have_text(markup)
    expect(page.locator("main img")).to_have_count(0)

    page.get_by_label("Export").click()
    with page.expect_download() as download:
        click_button(page, "Report (JSON)")
    expected_report = server.get_json(f"{build_meeting_path(meeting)}/export")
    assert json.loads(download.value.path().read_text()) == expected_report
    page.get_by_label("More").click()
    click_button(page, "Delete…")
    click_button(page, "Delete")
    expect(page.get_by_role("heading", name="Meetings")).to_be_visible()
    assert server.get_meeting(meeting) is None


def test_banner_reports_lag_silence_and_upload_state(open_page):
    healthy = {"quiet": 1, "behind": 0, "sources": [{"silent": 0}], "upload": None, "trouble": None}
    cases = [
        ({}, None),
        ({"behind": 12}, "Running behind."),
        ({"trouble": "No worker is running."}, "Running behind."),
        ({"sources": [{"silent": 11}, {"silent": 40}]}, "Hearing nothing."),
        ({"sources": [{"silent": 1}, {"silent": 40}]}, None),
        ({"quiet": 31}, "Hearing no words."),
        ({"quiet": 31, "sources": []}, "Hearing nothing."),
        ({"quiet": 30, "sources": []}, None),
        ({"upload": {"state": "failed"}}, "The file could not be read."),
    ]
    get_headings = """async presences => {
      const { MeetingModel } = await import("/static/js/meeting/model.js");
      const { getBannerMessage } = await import("/static/js/meeting/status-banner.js");
      const status = { state: "live", words: 9 };
      return presences
        .map(presence => Object.assign(new MeetingModel("m"), { presence, status }))
        .map(model => getBannerMessage(model, {})?.heading ?? null);
    }"""
    headings = open_page("/").evaluate(get_headings, [healthy | changes for changes, _ in cases])
    assert headings == [expected for _, expected in cases]


def test_transcript_of_a_long_upload_is_virtualised(open_page, tmp_path):
    words = [
        word | {"start": word["start"] + offset, "end": word["end"] + offset}
        for offset in range(0, 2400, 600)
        for word in load_example_words()
    ]
    transcript_path = tmp_path / examples.WORDS.name
    transcript_path.write_text("\n".join(map(json.dumps, words)))
    page = open_page("/")
    page.locator("input[type=file]").set_input_files(transcript_path)
    expect(page.locator(".metadata")).to_contain_text("Ended")
    page.reload()
    first_utterance = page.locator(".utterance[data-id='0']")
    expect(first_utterance).to_be_in_viewport()
    page.locator(".topic .line").last.click()
    expect(page.locator(".utterance.current")).to_be_in_viewport()
    expect(first_utterance).to_have_count(0)
    assert page.locator(".utterance").count() <= 180
    for _ in range(60):
        page.locator(".transcript").evaluate(
            "pane => new Promise(resolve => { pane.onscroll = resolve; pane.scrollTop -= 1500;"
            " setTimeout(resolve, 100); })"
        )
        if first_utterance.count():
            break
    expect(first_utterance).to_be_attached()


def test_directory_upload_names_every_file_that_waits_or_fails(open_page, server, tmp_path):
    files = {"a.txt": TRANSCRIPT, "q1/b.txt": TRANSCRIPT, ".hidden": b"x", "empty.txt": b""}
    for name, content in (files | {"bad.bin": UNREADABLE_FILE}).items():
        (tmp_path / "calls" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "calls" / name).write_bytes(content)
    page = open_page("/")
    rows = page.locator(".meeting-row")
    with pause_upload_reader(server):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload folder").click()
        chooser.value.set_files(tmp_path / "calls")
        expect(page.get_by_role("heading", name="3 files to read")).to_be_visible()
        expect(rows.filter(has_text="calls/empty.txt")).to_contain_text("The file is empty")
        expect(rows.filter(has_text="calls/").locator(".pill")).to_have_text(
            ["Not sent", "Reading", "Waiting", "Waiting"]
        )
    expect(rows.filter(has_text="calls/q1/b.txt")).to_contain_text("12 words")
    expect(rows.filter(has_text="calls/bad.bin").locator(".pill")).to_have_text("Failed")
    page.get_by_role("button", name="Clear").click()
    expect(rows.filter(has_text="calls/bad.bin")).to_have_count(0)


def test_new_meeting_id_does_not_contain_its_title(open_page):
    page = open_page("/")
    page.get_by_role("button", name="New meeting").click()
    page.get_by_label("Title").fill("Layoffs")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="Layoffs")).to_be_visible()
    assert "layoffs" not in page.url.lower()
