import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.broker"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The directory of corpora, recordings and transcripts beside the checkout."""
    if not SHARED_DIRECTORY.is_dir():
        pytest.skip(f"the test data is not at {SHARED_DIRECTORY}")
    return SHARED_DIRECTORY


def pytest_sessionfinish(session):
    """In CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
