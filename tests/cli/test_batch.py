"""`livegist summarize` on directories."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

from livegist.cli.main import main
from livegist.examples import RECORDING, WORDS
from livegist.streams.files.manifest import MANIFEST_FILE_NAME, Manifest
from tests.support.command import LIVEGIST_COMMAND, run_livegist


def write_transcript(path, topic="shelves"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"Ann: When do the {topic} come?\nBo: The {topic} come in April.\n")


def list_outputs(directory):
    paths = Path(directory).rglob("[!.]*")
    return sorted(str(path.relative_to(directory)) for path in paths if path.is_file())


@pytest.fixture
def summarize(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_transcript("in/a/call.txt")
    write_transcript("in/b/call.txt", "posters")

    def run_summarize(*args, status=0):
        assert main(["summarize", *args]) == status
        return capsys.readouterr().err

    return run_summarize


def test_invalid_files_are_listed_and_do_not_stop_the_run(summarize):
    Path("in/README.md").write_text("These are calls.")
    Path("in/.DS_Store").write_bytes(b"\0")
    Path("in/bad.vtt").write_text("Not found")
    Path("in/empty.mp3").touch()
    stderr = summarize("in", "in/missing.srt", status=1)
    *_, skipped, invalid, empty, missing, totals = stderr.splitlines()
    assert list_outputs("minutes") == ["a/call.txt.md", "b/call.txt.md"]
    assert "README.md" in skipped
    assert "failed: in/bad.vtt: not a transcript" in invalid
    assert "failed: in/empty.mp3" in empty
    assert "failed: in/missing.srt" in missing
    assert "2 summarised, 1 skipped, 3 failed" in totals


def test_a_missing_model_fails_only_the_recordings(summarize):
    shutil.copy(RECORDING, "in")
    stderr = summarize("in", "--model", "./no/model", status=1)
    assert "no/model" in stderr
    assert "2 summarised, 1 failed" in stderr


def test_only_stale_outputs_are_rebuilt(summarize):
    assert "2 summarised" in summarize("in")
    assert "2 already done;" in summarize("in", "--asr", "whisper")
    write_transcript("in/a/call.txt", "seeds")
    assert "1 already done, 1 summarised" in summarize("in")
    assert "seeds" in Path("minutes/a/call.txt.md").read_text()
    Path("minutes/b/call.txt.md").unlink()
    assert "1 already done, 1 summarised" in summarize("in")
    assert "2 summarised" in summarize("in", "--title", "New")
    assert "2 summarised" in summarize("in")


def test_files_created_or_edited_by_the_user_are_preserved(summarize):
    write_transcript("minutes/b/call.txt.md", "mine")
    assert "--force" in summarize("in", status=1)
    Path("minutes/a/call.txt.md").write_text("edited")
    assert "1 already done, 1 failed" in summarize("in", status=1)
    assert "2 failed" in summarize("in", "--ratio", "0.5", status=1)
    assert Path("minutes/a/call.txt.md").read_text() == "edited"
    assert "mine" in Path("minutes/b/call.txt.md").read_text()
    assert "2 summarised" in summarize("in", "--ratio", "0.5", "--force")


def test_inputs_with_the_same_name_keep_distinct_outputs_across_runs(summarize):
    summarize("in/a")
    summarize("in/b")
    assert "2 already done" in summarize("in")
    first, second = (
        Path("minutes", name).read_text() for name in sorted(list_outputs("minutes"), key=len)
    )
    assert "shelves" in first
    assert "posters" in second


def test_outputs_in_the_input_directory_are_not_inputs(summarize):
    summarize("in", "-o", "in", "--also", "vtt")
    assert "2 already done;" in summarize("in", "-o", "in", "--also", "vtt")
    assert len(list_outputs("in")) == 6


def test_together_makes_each_directory_one_meeting(summarize):
    write_transcript("in/b/other.txt", "seeds")
    Path("in/a/Cy.ctm").write_text("r 1 9 1 thanks\n")
    assert "shares speakers" in summarize("in", "--together", "--format", "vtt", status=1)
    assert list_outputs("minutes") == ["a.vtt"]
    assert all(f"<v {name}>" in Path("minutes/a.vtt").read_text() for name in ("Ann", "Cy"))


def test_a_truncated_manifest_line_is_ignored(summarize):
    summarize("in/a", "in/b")
    with Path("minutes", MANIFEST_FILE_NAME).open("a") as file:
        file.write('\n{"v":1,"outp')
    write_transcript("in/c.txt")
    assert "2 already done, 1 summarised" in summarize("in")
    assert "3 already done" in summarize("in")


def test_a_trailing_slash_requests_a_directory(summarize):
    summarize("in/a/call.txt", "-o", "out/")
    assert list_outputs("out") == ["call.txt.md"]


def test_the_output_directory_is_locked_during_a_run(summarize):
    with Manifest(Path("minutes")):
        assert "another run" in summarize("in", status=1)


def test_a_killed_run_resumes_and_equals_single_runs(tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(12):
        shutil.copy(WORDS, tmp_path / f"in/{index}.jsonl")
    output_directory = tmp_path / "out"
    args = ["summarize", tmp_path / "in", "-o", output_directory, "--format", "json", "--jobs", "2"]
    with subprocess.Popen([*LIVEGIST_COMMAND, *args], stderr=subprocess.PIPE) as process:
        while not list(output_directory.glob("*.json")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
        process.communicate(timeout=60)  # Returns once the workers have closed the pipe too.
    assert "already done" in run_livegist(*args).stderr
    expected = run_livegist("summarize", WORDS, "--format", "json").stdout
    assert [path.read_text() for path in output_directory.glob("*.json")] == [expected] * 12
