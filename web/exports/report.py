"""The JSON report."""

from ...processors.events import encode
from .minutes import Minutes


def render_json(minutes: Minutes) -> str:
    report = minutes.view.report()
    if minutes.title_override:
        report["title"] = minutes.title_override
    if minutes.requested_digest_words:
        report["digest"] = [line.utterance for line in minutes.digest]
    return encode(report).decode() + "\n"
