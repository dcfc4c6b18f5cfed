"""Launches the Chromium that is on PATH."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

OFFLINE_FLAGS = ("--disable-background-networking", "--disable-component-update", "--disable-quic")


@contextmanager
def launch_chromium(*flags):
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "neither chromium nor chromium-browser is on PATH"
    with sync_playwright() as playwright:
        args = [*OFFLINE_FLAGS, *flags]
        with closing(playwright.chromium.launch(executable_path=executable, args=args)) as browser:
            yield browser
