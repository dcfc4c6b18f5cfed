"""The distribution is complete and works outside the checkout, and the manual's links resolve."""

import json
import re
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
UV_COMMAND = [sys.executable, "-m", "uv"]

TYPED_CLIENT = """
from typing import assert_type
from livegist import LivegistError, Meeting, Settings, Silence, Word, summarize
from livegist.examples import WORDS

try:
    Meeting("m").push("Ann", [Word("hello", 0, 1)])
    Meeting("m").send(Silence(meeting="m", speaker="Ann", until=2))
    print(assert_type(summarize(WORDS, Settings(ratio=0.2)).render("html"), str))
except LivegistError:
    Settings(ration=0.2)  # type: ignore[call-arg]
"""


def run_process(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def site_directory(request, tmp_path_factory):
    """A directory with livegist installed in it, without dependencies."""
    directory = tmp_path_factory.mktemp(request.param)
    requirement = f"git+file://{ROOT}"
    if request.param == "wheel":
        run_process(*UV_COMMAND, "build", "--quiet", "--out-dir", directory, ROOT)
        (requirement,) = directory.glob("*.whl")
    options = "--python", sys.executable, "--no-deps", "--target", directory / "site"
    run_process(*UV_COMMAND, "pip", "install", *options, requirement)
    return directory / "site"


def test_every_tracked_source_file_is_installed(site_directory):
    config = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package, directory in config["tool"]["setuptools"]["package-dir"].items():
        names = set(run_process("git", "ls-files", cwd=ROOT / directory).split()) - {"README.md"}
        package_directory = site_directory.joinpath(*package.split("."))
        assert names
        assert [name for name in names if not (package_directory / name).exists()] == []


def test_the_command_and_the_api_work_outside_the_checkout(site_directory, tmp_path):
    # -S skips the .pth file of the editable install; PYTHONPATH supplies the dependencies.
    environment = {"PYTHONPATH": f"{site_directory}:{sysconfig.get_path('purelib')}"}
    python, options = [sys.executable, "-S"], {"cwd": tmp_path, "env": environment}
    arguments = "-m", "livegist.cli", "summarize", "--example", "--format", "json"
    segments = json.loads(run_process(*python, *arguments, **options))["segments"]
    assert len(segments) > 1
    assert all(segment["extract"] for segment in segments)
    assert "<html" in run_process(*python, "-c", TYPED_CLIENT, **options)


@pytest.mark.parametrize("site_directory", ["wheel"], indirect=True)
def test_a_client_passes_strict_mypy(site_directory, tmp_path):
    mypy_command = sys.executable, "-m", "mypy", "--strict", "-c", TYPED_CLIENT
    run_process(*mypy_command, cwd=tmp_path, env={"PYTHONPATH": str(site_directory)})


def test_relative_links_in_the_manual_resolve():
    pages = [ROOT / "README.md", ROOT / "models/weights/README.md", *ROOT.glob("docs/*.md")]
    targets = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert len(targets) > 40
    assert [target for target in targets if not target.exists()] == []
