"""The exception that is shown to users as one line, without a traceback."""


class LivegistError(Exception):
    """An error that the user can correct. The message is one line that names the cause."""
