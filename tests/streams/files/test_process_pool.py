import os

import pytest

from livegist.processors.errors import LivegistError
from livegist.streams.files.process_pool import IsolatedProcessPool


def test_a_worker_crash_fails_only_its_task():
    with IsolatedProcessPool() as pool:
        with pytest.raises(LivegistError, match="died"):
            pool.run_task(os._exit, 1)
        assert pool.run_task(os.getpid) != os.getpid()
