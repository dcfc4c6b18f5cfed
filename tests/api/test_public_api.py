"""The names that `livegist` exports."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import livegist
from livegist import LivegistError, Settings, summarize
from livegist.cli.main import main
from livegist.examples import WORDS
from livegist.web.exports.formats import FORMATS

MANUAL = Path(__file__).parents[2] / "docs/summarize.md"


@pytest.fixture(scope="module")
def report():
    return summarize(str(WORDS), Settings(ratio=0.3), start=30, stop=300)


def run_python(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options)


def test_importing_the_package_loads_no_other_module():
    code = "import sys; old = set(sys.modules); import livegist; print(*set(sys.modules) - old)"
    assert run_python(code).split() == ["livegist"]


def test_every_exported_name_resolves():
    assert [getattr(livegist, name).__name__ for name in livegist.__all__] == livegist.__all__
    assert not hasattr(livegist, "summarise")


@pytest.mark.parametrize("format_name", sorted(FORMATS.keys() - {"audio"}))
def test_each_format_equals_the_command_output(report, format_name, capsys, tmp_path):
    flags = ["--ratio", "0.3", "--from", "30", "--to", "300", "--words", "40"]
    assert main(["summarize", str(WORDS), *flags, "--format", format_name]) == 0
    expected = capsys.readouterr().out
    assert report.render(format_name, words=40) == expected
    path = tmp_path / f"minutes{FORMATS[format_name].suffix}"
    report.write(path, words=40)
    assert path.read_bytes() == expected.encode()


def test_to_dict_is_the_json_report(report):
    assert report.to_dict() == json.loads(report.render("json"))
    assert report.to_dict(words=40)["digest"]


def test_a_list_of_files_is_one_meeting(tmp_path):
    (tmp_path / "Ann.ctm").write_text("r 1 1 0.5 ready\n")
    (tmp_path / "Bo.ctm").write_text("r 1 9 0.5 yes\n")
    utterances = summarize(tmp_path.glob("*.ctm")).view.utterances
    assert [utterance.speaker for utterance in utterances] == ["Ann", "Bo"]


def test_callbacks_receive_progress_and_notices(tmp_path):
    (path := tmp_path / "call.txt").write_text("Ann: Is it done?\nBo: Yes, it is done.\n")
    notices, progress = [], []
    report = summarize(path, on_notice=notices.append, on_progress=lambda *p: progress.append(p))
    assert "has no times" in notices[0]
    assert progress[-1][0] == progress[-1][1] > 0
    with pytest.raises(LivegistError, match="is the input"):
        report.write(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.vtt"], "missing.vtt: No such file"),
        ([WORDS.parent], "is a directory"),
        ([[]], "source is empty"),
        ([WORDS, Settings(ratio=15)], "<= 1.*ratio"),
    ],
)
def test_invalid_arguments_raise_livegist_error(arguments, message):
    with pytest.raises(LivegistError, match=message):
        summarize(*arguments)


@pytest.mark.parametrize(("format_name", "message"), [("pdf", "'pdf'"), ("audio", "recording")])
def test_an_unavailable_format_raises_livegist_error(report, format_name, message):
    with pytest.raises(LivegistError, match=message):
        report.render(format_name)


def test_the_manual_examples_print_what_their_comments_state(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    examples = [code for code in blocks if "# prints: " in code]
    assert len(examples) >= 2
    for code in examples:
        assert run_python(code, cwd=tmp_path).splitlines() == re.findall("# prints: (.*)", code)
