"""What the pages say when a credential ends or the workers are down, in Chromium."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.access import WRITE_TOKEN
from tests.support.broker import build_kafka_flags, run_worker_process, wait_until
from tests.support.browser import launch_chromium
from tests.support.payloads import build_word_batch
from tests.support.server import ServerProcess, generate_meeting_id

TIMEOUT_MS = 60_000

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def browser(broker):
    """The broker starts first, because its client cannot wait inside Playwright's event loop."""
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def create_context(browser):
    """Fails on a script error."""
    errors, contexts = [], []

    def create_browser_context(server, token=None):
        contexts.append(context := browser.new_context(base_url=server.url))
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda error: errors.append(error.error.stack))
        if token:
            context.request.post("/api/session", data={"token": token})
        return context

    yield create_browser_context
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def meeting(token_server):
    meeting = generate_meeting_id()
    token_server.post_words(meeting, build_word_batch("The budget is confidential.", speaker="Ann"))
    return meeting


def open_page(context, url):
    page = context.new_page()
    page.goto(url)
    return page


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_sign_out_replaces_every_other_tab_with_the_sign_in_form(
    create_context, token_server, meeting
):
    context = create_context(token_server, WRITE_TOKEN)
    expected_texts = {f"/#/meetings/{meeting}": "confidential", "/": meeting, "/#/ops": "Embedded"}
    pages = [open_page(context, url) for url in expected_texts]
    for page, text in zip(pages, expected_texts.values(), strict=True):
        expect(page.locator("main")).to_contain_text(text)
    click_button(open_page(context, "/"), "Sign out")
    for page, text in zip(pages, expected_texts.values(), strict=True):
        expect(page.locator(".sign-in")).to_contain_text("You were signed out")
        assert text not in page.content()
    pages[0].get_by_label("Token").fill(WRITE_TOKEN)
    pages[0].keyboard.press("Enter")
    expect(pages[0].locator(".transcript")).to_contain_text("confidential")


def test_revocation_replaces_the_page_of_a_guest(create_context, token_server, meeting):
    host = open_page(create_context(token_server, WRITE_TOKEN), f"/#/meetings/{meeting}")
    click_button(host, "Invite")
    expect(host.locator("dialog")).to_contain_text("Expires")
    guest = open_page(create_context(token_server), host.get_by_label("Link").input_value())
    expect(guest.locator(".transcript")).to_contain_text("confidential")
    click_button(host, "Revoke all")
    expect(guest.locator(".sign-in")).to_contain_text("This invitation is not valid")
    assert "confidential" not in guest.content()


def test_server_error_is_named_and_a_script_error_is_not_shown(
    create_context, token_server, meeting
):
    page = open_page(create_context(token_server, WRITE_TOKEN), "/")
    page.route("**/api/meetings?*", lambda route: route.fulfill(status=503, json={"error": "busy"}))
    expect(page.locator(".banner:visible")).to_contain_text("This page is out of date. Busy.")
    page.goto(f"/#/meetings/{meeting}")
    page.route("**/export?*", lambda route: route.fulfill(body="no Content-Disposition"))
    page.get_by_label("Export").click()
    click_button(page, "Report (JSON)")
    expect(page.locator(".toast")).to_contain_text("That did not work")


def test_pages_show_the_lag_and_pending_changes_until_a_worker_runs(
    create_context, kafka, tmp_path
):
    server = ServerProcess(tmp_path / "data", *build_kafka_flags(kafka))
    with server, closing(create_context(server)) as context:
        wait_until(lambda: server.http.get("/readyz").is_success)
        home, page = open_page(context, "/"), open_page(context, "/#/meetings/standup")
        server.post_words("standup", build_word_batch("Good morning.", speaker="Ann"))
        for item in (home, page):
            expected_banner = re.compile(r"No worker is running.* waited for up to \d+ s")
            expect(item.locator(".banner:visible")).to_contain_text(expected_banner)
        expect(home.locator(".meeting-row")).to_contain_text("standupLive")
        wait_until(lambda: server.get_json("/api/ops")["samples"][-1]["meetings"] == 1)

        page.get_by_label("More").click()
        click_button(page, "Rename…")
        page.get_by_label("Title").fill("Monday")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Monday")
        page.get_by_label("More").click()
        click_button(page, "End meeting…")
        click_button(page, "End meeting")
        expect(page.locator(".metadata")).to_contain_text("Ended, summary pending")
        expect(home.locator(".meeting-row")).to_contain_text("MondayNo topics")

        with run_worker_process(kafka):
            expect(page.locator(".metadata .pill").first).to_have_text("Ended")
            expect(home.locator(".meeting-row")).to_contain_text("2 words")
            for item in (home, page):
                expect(item.locator(".banner:visible")).to_have_count(0)
