"""`livegist summarize` on one meeting."""

import json
import os
import pty
import wave

import pytest

from livegist.cli.main import main
from livegist.cli.terminal import progress
from livegist.examples import WORDS
from tests.support.command import run_livegist

TRANSCRIPT = "Ann: When do the shelves come?\nBo: They come on the ninth of April.\nAnn: Good.\n"


@pytest.fixture(autouse=True)
def _working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "call.txt").write_text(TRANSCRIPT)


def get_report(capsys, *args):
    assert main(["summarize", *map(str, args), "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out)


def get_error_line(capsys, *args):
    assert main(["summarize", *map(str, args)]) == 1
    stdout, stderr = capsys.readouterr()
    (line,) = stderr.splitlines()
    assert not stdout
    return line


def test_the_example_loads_no_heavy_library():
    result = run_livegist(
        "summarize", "--example", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "msgspec" in modules
    assert not modules & {"av", "chardet", "docx", "faust", "jinja2", "rich", "sklearn", "vosk"}
    assert "Keywords" in result.stdout


def test_standard_input_equals_file_input(capsys):
    piped = run_livegist("summarize", "-", "--format", "json", input=TRANSCRIPT)
    assert json.loads(piped.stdout) == get_report(capsys, "call.txt")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.vtt", None, "No such file"),
        ("empty.wav", b"", "empty"),
        ("notes.txt", b"Nothing here was said by anybody.", "not a transcript"),
        ("broken.mp3", bytes(range(9)) * 500, "damaged"),
        ("blob", bytes(range(9)) * 500, "not a recording or a transcript"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_input_error_is_one_line_with_the_path(capsys, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    line = get_error_line(capsys, name)
    assert name in line
    assert message in line


def test_a_missing_model_and_a_silent_recording_are_errors(capsys):
    with wave.open("silence.wav", "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(64000))
    assert "no/model" in get_error_line(capsys, "silence.wav", "--model", "./no/model")
    whisper = "--asr", "whisper", "--model", "openai/whisper-tiny"
    assert "no speech" in get_error_line(capsys, "silence.wav", *whisper)


def test_from_and_to_preserve_timestamps(capsys):
    report = get_report(capsys, WORDS, "--from", "0:30", "--to", "60")
    starts = sorted(word["start"] for item in report["utterances"] for word in item["words"])
    all_starts = sorted(json.loads(line)["start"] for line in WORDS.read_text().splitlines())
    assert starts == [start for start in all_starts if 30 <= start < 60]
    assert "last word is at" in get_error_line(capsys, WORDS, "--from", "9:00:00")
    assert "later than" in get_error_line(capsys, WORDS, "--from", "9", "--to", "3")


def test_together_merges_one_file_per_participant(capsys, tmp_path):
    (tmp_path / "Ann.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nIs it done?\n")
    (tmp_path / "Bo.ctm").write_text("r 1 2.5 0.5 yes\n")
    utterances = get_report(capsys, "Bo.ctm", "Ann.srt", "--together")["utterances"]
    assert [utterance["speaker"] for utterance in utterances] == ["Ann", "Bo"]


def test_overwriting_requires_force(capsys, tmp_path):
    assert main(["summarize", "call.txt", "-o", "out.html"]) == 0
    assert (tmp_path / "out.html").read_text().startswith("<!doctype html>")
    assert "has no times" in capsys.readouterr().err
    assert "--force" in get_error_line(capsys, "call.txt", "-o", "out.html")
    assert main(["summarize", "call.txt", "-o", "out.html", "--force", "--title", "New"]) == 0
    assert "<title>New" in (tmp_path / "out.html").read_text()
    capsys.readouterr()
    assert "is the input" in get_error_line(capsys, "call.txt", "-o", "call.txt", "--force")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["call.txt", "out.html"]


def test_a_non_english_meeting_is_reported(capsys, tmp_path):
    lines = "Ann: Wir treffen uns um zehn Uhr vor dem Haus.\nBo: Das geht bei mir leider nicht.\n"
    (tmp_path / "de.txt").write_text(lines * 20)
    assert main(["summarize", "de.txt"]) == 0
    assert all("not in English" in stream for stream in capsys.readouterr())


def test_the_progress_bar_shows_the_remaining_time_on_a_terminal(monkeypatch):
    reader, writer = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    with os.fdopen(writer, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr("sys.stderr", terminal)
        with progress.ProgressBar("[red]call") as bar:
            bar(1, 4)
        output = b""
        while b"left" not in output:
            output += os.read(reader, 65536)
    os.close(reader)
    assert b"[red]call" in output
    assert b"25%" in output
