"""Messages for the user, written to standard error so that standard output stays parseable."""

import sys

from ...processors.display import sanitize_text


def print_notice(message: str) -> None:
    print(f"livegist: {sanitize_text(message)}", file=sys.stderr)
