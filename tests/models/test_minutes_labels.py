import json

import pytest

from livegist.models.corpus import read_meeting
from livegist.models.minutes_labels import MinutesItem
from livegist.processors.errors import LivegistError
from tests.models.example_corpus import build_meeting, write_corpus

LABELS = {
    "id": "example",
    "topics": [{"start": 0, "title": "Opening"}],
    "points": [{"passages": [[1, 2], [7]], "headline": True}],
    "decisions": [],
    "actions": [{"passages": [[3]], "text": "Send the invoice", "owner": "Ann", "due": None}],
    "open_questions": [],
    "outcome": [],
}


def read_with_labels(tmp_path, labels, inline_labels=None):
    write_corpus(tmp_path, build_meeting() | {"minutes": inline_labels})
    directories = [tmp_path / "empty", tmp_path / "minutes"]
    for directory in directories:
        directory.mkdir()
    if labels:
        (directories[1] / "example.json").write_text(json.dumps(labels))
    return read_meeting(tmp_path / "example.json", directories).minutes


def test_label_file_replaces_inline_labels(tmp_path):
    minutes = read_with_labels(tmp_path, LABELS, LABELS | {"actions": []})
    assert minutes.actions == [MinutesItem([[3]], "Send the invoice", owner="Ann")]
    assert (minutes.reason, minutes.outcome) == (None, [])


def test_inline_labels_are_used_without_a_label_file(tmp_path):
    assert read_with_labels(tmp_path, None, LABELS).points[0].headline


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"id": "other"}, "id 'other'"),
        ({"reason": [{"passages": [[1], [999]]}]}, r"reason\[0\] refers to utterance 999"),
        ({"topics": [{"start": -1, "title": "x"}]}, r"topics\[0\] refers to utterance -1"),
        ({"topics": [{"start": n, "title": "x"} for n in (4, 0)]}, "ascending"),
        ({"decisions": [{"passages": [[]]}]}, r"length >= 1.*decisions\[0\].passages\[0\]"),
        ({"points": None}, "points"),
    ],
)
def test_error_names_the_file_and_the_invalid_label(tmp_path, inline, overrides, expected_message):
    labels = LABELS | overrides
    with pytest.raises(LivegistError, match=f"example.json.*{expected_message}"):
        read_with_labels(tmp_path, *((None, labels) if inline else (labels,)))


def test_missing_label_directory_is_an_error(tmp_path):
    write_corpus(tmp_path, build_meeting())
    with pytest.raises(LivegistError, match="missing is not a directory"):
        read_meeting(tmp_path / "example.json", [tmp_path / "missing"])
