import json
import subprocess
import sys
import textwrap

import pytest

PREAMBLE = """
import asyncio, logging
from kafka import TopicPartition
from kafka.errors import KafkaConnectionError
from livegist.processors.events import Word
from livegist.streams.telemetry.settings import LogSettings
from livegist.streams.telemetry.logs import configure_logging
configure_logging(LogSettings(log_format=FORMAT, log_level="debug"), ["hunter2", None])
livegist_log, library_log = map(logging.getLogger, ["livegist.streams.kafka", "faust"])
speech = "diag" + "nosis"
"""


def capture_logs(code, log_format="json"):
    script = PREAMBLE.replace("FORMAT", repr(log_format)) + textwrap.dedent(code)
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_json_lines_keep_diagnostic_arguments():
    lines = capture_logs("""
        livegist_log.info("%d meetings on %s", 3, {TopicPartition("words", 4)})
        library_log.warning("lost %r", KafkaConnectionError("broker:9092"))
        library_log.info("below the library log level")
    """)
    first, second = map(json.loads, lines.splitlines())
    assert first["message"] == "3 meetings on [TopicPartition(topic='words', partition=4)]"
    assert (second["level"], second["logger"]) == ("warning", "faust")
    assert second["message"] == "lost KafkaConnectionError: broker:9092"


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_speech_and_secrets_are_redacted(log_format):
    code = """
        library_log.error("bad %r in %r and %s", speech.encode(), Word(speech, 0, 1), [speech])
        library_log.error("bad %(value)r", {"value": {"word": speech}})
        library_log.error("login with %s", "hunter2")
        try:
            {}[speech]
        except KeyError as error:
            livegist_log.exception("failed: %r", error)

        async def fail():
            raise ValueError(speech)

        async def abandon_task():
            asyncio.create_task(fail())
            await asyncio.sleep(0.01)

        asyncio.run(abandon_task())
    """
    lines = capture_logs(code, log_format)
    assert "diagnosis" not in lines
    assert "hunter2" not in lines
    for expected in (
        "<bytes> in <Word>",
        "login with ***",
        "<KeyError>",
        "<ValueError>",
        "in fail",
    ):
        assert expected in lines


def test_control_characters_cannot_inject_a_log_line():
    (line,) = capture_logs('livegist_log.info("opened %s", "a\\nb\\x1b[2J")', "text").splitlines()
    assert line.endswith("opened a b [2J")


def test_only_third_party_loggers_are_rate_limited():
    lines = capture_logs("""
        for attempt in range(3):
            library_log.error("cannot connect")
            livegist_log.info("opened %d", attempt)
    """)
    assert (lines.count("cannot connect"), lines.count("opened")) == (1, 3)
