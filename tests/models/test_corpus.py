import gzip
import json

import pytest

from livegist.models.corpus import find_meetings, read_meeting
from livegist.processors.errors import LivegistError
from tests.models.example_corpus import build_meeting, write_corpus


def test_plain_and_gzipped_meetings_are_read_identically(tmp_path, reference):
    write_corpus(tmp_path, build_meeting())
    (tmp_path / "copy.json.gz").write_bytes(gzip.compress(json.dumps(build_meeting()).encode()))
    assert [read_meeting(path) for path in find_meetings([tmp_path])] == [reference.meeting] * 2


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"extracts": {"gold": [999]}}, "utterance 999"),
        ({"links": [{"source": 3, "target": -1}]}, "utterance -1"),
        ({"layers": ["asr"]}, "asr layer"),
        ({"layers": None}, "layers"),
        ({"links": None}, "links layer"),
        ({"entities": [{"utterance": 1}]}, "entity requires 'type'"),
    ],
)
def test_error_names_the_file_and_the_invalid_label(tmp_path, overrides, expected_message):
    write_corpus(tmp_path, build_meeting() | overrides)
    with pytest.raises(LivegistError, match=f"example.json.*{expected_message}"):
        read_meeting(tmp_path / "example.json")
