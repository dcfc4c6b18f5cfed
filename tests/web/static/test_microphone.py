"""The dashboard's microphone in Chromium, behind a proxy that simulates outages."""

import time
import wave

import pytest
from playwright.sync_api import expect

from tests.support.broker import wait_until
from tests.support.browser import launch_chromium
from tests.support.payloads import read_example_speech
from tests.support.proxy import FaultProxy
from tests.support.server import build_meeting_path, generate_meeting_id

TIMEOUT_MS = 60_000
# Exposes the page's microphone tracks, and lets a test delay the permission prompt's answer.
MEDIA_SPY = """
window.tracks = [];
const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (constraints) => {
  await window.permission;
  const stream = await getUserMedia(constraints);
  tracks.push(...stream.getTracks());
  return stream;
};
"""
IS_RELEASED = "() => tracks.length && tracks.every(track => track.readyState === 'ended')"

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its microphone speaks continuously."""
    audio_path = tmp_path_factory.mktemp("microphone") / "speech.wav"
    with wave.open(str(audio_path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(read_example_speech(16000))
    flags = ("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream")
    with launch_chromium(*flags, f"--use-file-for-fake-audio-capture={audio_path}") as chromium:
        yield chromium


@pytest.fixture
def meeting():
    return generate_meeting_id()


@pytest.fixture
def proxy(vosk_server):
    with FaultProxy(vosk_server.port) as fault_proxy:
        yield fault_proxy


@pytest.fixture
def page(browser, proxy, meeting):
    """The meeting's page, with the join dialog filled in."""
    errors = []
    with browser.new_page() as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.add_init_script(MEDIA_SPY)
        page.goto(f"http://127.0.0.1:{proxy.port}/#/meetings/{meeting}?join=1")
        page.get_by_label("Your name").fill("Ann")
        yield page
    assert not errors


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True).last


def join_meeting(page):
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)


def test_leave_during_an_outage_still_delivers_the_speech(page, proxy, vosk_server, meeting):
    join_meeting(page)
    wait_until(lambda: vosk_server.get_meeting(meeting))
    proxy.drop_traffic()
    expect(page.locator(".banner")).to_contain_text("keeps up to 10 min of your speech")
    left_at = vosk_server.get_meeting(meeting)["presence"]["clock"]
    get_button(page, "Leave").click()
    page.wait_for_function(IS_RELEASED)
    expect(page.locator(".banner")).to_contain_text("Keep this tab open")
    time.sleep(3)
    proxy.reset_connections()
    expect(get_button(page, "Join")).to_be_visible()
    vosk_server.end_meeting(meeting)
    words = vosk_server.get_words(meeting)
    assert words[0]["start"] < left_at - 4
    assert words[-1]["end"] == pytest.approx(left_at, abs=2.5)


def test_reconnecting_does_not_recreate_a_deleted_meeting(page, proxy, vosk_server, meeting):
    join_meeting(page)
    proxy.drop_traffic()
    vosk_server.http.delete(build_meeting_path(meeting)).raise_for_status()
    proxy.reset_connections()
    expect(page.locator(".toast")).to_contain_text("has ended or been deleted")
    page.wait_for_function(IS_RELEASED)
    assert vosk_server.get_meeting(meeting) is None


def test_cancel_stops_a_pending_join(page, proxy, vosk_server, meeting):
    page.evaluate("() => { window.permission = new Promise(resolve => window.allow = resolve); }")
    page.keyboard.press("Enter")
    get_button(page, "Cancel").click()
    page.evaluate("allow()")
    page.wait_for_function(IS_RELEASED)

    proxy.drop_traffic()
    get_button(page, "Join").click()
    page.keyboard.press("Enter")
    page.wait_for_function("() => tracks.length === 2")
    get_button(page, "Cancel").click()
    page.wait_for_function(IS_RELEASED)
    assert vosk_server.get_meeting(meeting) is None


def test_navigation_asks_before_turning_the_microphone_off(page, meeting):
    join_meeting(page)
    page.get_by_role("link", name="Operations").click()
    get_button(page, "Cancel").click()
    assert meeting in page.url and not page.evaluate(IS_RELEASED)
    page.get_by_role("link", name="Operations").click()
    get_button(page, "Leave meeting").click()
    expect(page.locator(".tiles")).to_contain_text("Embedded")
    page.wait_for_function(IS_RELEASED)
