import pytest

from tests.models.example_corpus import build_meeting, build_reference


@pytest.fixture(scope="session")
def reference():
    return build_reference(build_meeting())
