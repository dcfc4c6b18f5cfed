import pytest

from tests.support.diarization import (
    load_labeled_example,
)


@pytest.fixture(scope="session")
def meeting():
    """The example recording with its reference words: three speakers, with some overlap."""
    return load_labeled_example()
