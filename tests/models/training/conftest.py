from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context

import pytest


@pytest.fixture(scope="module")
def worker_pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def shared_worker(worker_pool, monkeypatch):
    """Make `livegist train` reuse one worker process, because each new one imports PyTorch."""
    target = "livegist.cli.commands.train.ProcessPoolExecutor"
    monkeypatch.setattr(target, lambda **_: nullcontext(worker_pool))
