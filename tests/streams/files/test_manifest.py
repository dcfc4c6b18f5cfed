import json
from pathlib import Path

import pytest

from livegist.processors.errors import LivegistError
from livegist.streams.files.inputs import find_inputs
from livegist.streams.files.manifest import MANIFEST_FILE_NAME, Manifest

FORMAT_1_FIXTURE = Path(__file__).parents[2] / "fixtures/format1/manifest"


@pytest.fixture
def output_directory(tmp_path):
    """A copy of the output of two runs, on `inputs/a` and then on `inputs/b`."""
    return FORMAT_1_FIXTURE.copy(tmp_path / "fixture") / "minutes"


def read_entries(output_directory):
    return list(map(json.loads, (output_directory / MANIFEST_FILE_NAME).read_text().split()))


def test_format_1_restores_every_output_name_and_state(output_directory):
    entries = read_entries(output_directory)
    assert len(entries) == 4
    first_input, second_input = find_inputs([output_directory.parent / "inputs"])
    with Manifest(output_directory) as manifest:
        assert manifest.output_paths == set(output_directory.glob("[!.]*"))
        assert [entry["output"] for entry in entries] == [
            manifest.assign_name(source, suffix)
            for source in (first_input, second_input)
            for suffix in (".md", ".json")
        ]
        for entry in entries:
            assert manifest.get_state(entry["output"], entry["recipe"]) == "current"
            assert manifest.get_state(entry["output"], "another build key") == "stale"
            (output_directory / entry["output"]).write_text("edited")
            assert manifest.get_state(entry["output"], "another build key") == "conflict"


def test_entries_are_written_in_format_1(output_directory):
    expected = read_entries(output_directory)[0]
    source = find_inputs([output_directory.parent / "inputs/a"])[0]
    data = (output_directory / expected["output"]).read_bytes()
    with Manifest(output_directory) as manifest:
        manifest.write_output(source, ".md", expected["recipe"], data)
    assert read_entries(output_directory)[4:] == [expected]


def test_another_version_is_rejected(output_directory):
    entry = read_entries(output_directory)[0] | {"v": 2}
    (output_directory / MANIFEST_FILE_NAME).write_text(json.dumps(entry))
    with pytest.raises(LivegistError, match="another version"), Manifest(output_directory):
        pass
