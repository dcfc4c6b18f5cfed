"""Runs the installed command in a subprocess."""

import subprocess
import sys

LIVEGIST_COMMAND = [sys.executable, "-m", "livegist.cli"]


def run_livegist(*args, check=True, timeout=120, **options):
    command = [*LIVEGIST_COMMAND, *map(str, args)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert not check or result.returncode == 0, result.stderr
    return result


def run_expecting_error(*args, **options):
    """Assert that the command fails with exactly one line on standard error, and return it."""
    result = run_livegist(*args, check=False, **options)
    assert result.returncode != 0
    (error_line,) = result.stderr.splitlines()
    return error_line
