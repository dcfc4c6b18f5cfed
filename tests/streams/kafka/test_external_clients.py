"""Runs the client examples in docs/api.md, and validates real records against the schemas."""

import ast
import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from livegist.examples import RECORDING, WORDS
from livegist.processors.events import encode
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.kafka.audio_messages import decode_audio_record
from livegist.streams.kafka.client.connection import open_producer
from livegist.streams.kafka.client.reader import PartitionReader
from livegist.streams.kafka.client.topics import Topics, ensure_topics
from livegist.streams.kafka.replay.audio_records import read_audio_records
from livegist.streams.schemas import build_documents
from tests.support.broker import (
    build_kafka_flags,
    make_kafka_settings,
    run_worker_process,
    wait_until,
)
from tests.support.command import run_livegist

DOCS_DIRECTORY = Path(__file__).resolve().parents[3] / "docs"


def load_code_block(prefix, kafka=None, page="api.md"):
    """Return the code block that starts with `prefix`, with the test's broker and topics."""
    blocks = re.findall(r"```\w+\n(.*?)```", (DOCS_DIRECTORY / page).read_text(), re.DOTALL)
    (code,) = [block for block in blocks if block.startswith(prefix)]
    if kafka:
        code = code.replace("127.0.0.1:9092", kafka.broker)
        code = code.replace("livegist.", f"{kafka.topic_prefix}.")
    return code


def read_values(kafka, name):
    start_offsets = {(getattr(Topics(kafka), name), index): 0 for index in range(kafka.partitions)}
    with PartitionReader(kafka, start_offsets) as reader:
        return [json.loads(record.value) for record in reader.read_backlog() if record.value]


def export_report(kafka, meeting):
    export = run_livegist(
        "export", meeting, *build_kafka_flags(kafka), "--wait", "--format", "json"
    )
    return json.loads(export.stdout)


def load_validator(name):
    schema = json.loads((DOCS_DIRECTORY / "schemas" / f"{name}.schema.json").read_text())
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


@pytest.fixture(scope="module")
def kafka(broker):
    """Topics that hold the example meeting, with a worker running."""
    settings = make_kafka_settings(broker)
    ensure_topics(settings)
    with run_worker_process(settings):
        run_livegist(
            "replay", WORDS, *build_kafka_flags(settings), "--meeting", "first", "--speed", "max"
        )
        export_report(settings, "first")
        yield settings


def test_the_published_schemas_are_current():
    published = {path.name: path.read_text() for path in (DOCS_DIRECTORY / "schemas").iterdir()}
    assert published == build_documents(), "run: python -m livegist.streams.schemas docs/schemas"


def test_a_late_subscriber_gets_the_state_and_then_updates(kafka):
    code = load_code_block("import json", kafka)
    assert len(code.splitlines()) <= 10
    final_report = export_report(kafka, "first")
    text = {utterance["id"]: utterance["text"] for utterance in final_report["utterances"]}
    segments = [
        (s["title"], [text[index] for index in s["extract"]]) for s in final_report["segments"]
    ]
    with subprocess.Popen([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE) as subscriber:

        def wait_for_segments(meeting):
            missing = [(meeting, *segment) for segment in segments]
            while missing:
                line = ast.literal_eval(subscriber.stdout.readline().decode())
                missing = [segment for segment in missing if segment != line]

        try:
            wait_for_segments("first")
            run_livegist(
                "replay", WORDS, *build_kafka_flags(kafka), "--meeting", "second", "--speed", "max"
            )
            wait_for_segments("second")
        finally:
            subscriber.kill()


def test_kcat_reads_summaries(kafka):
    with subprocess.Popen(
        load_code_block("kcat -C", kafka).split(), stdout=subprocess.PIPE
    ) as kcat:
        try:
            events = map(json.loads, kcat.stdout)
            ended = next(event for event in events if event.get("state") == "ended")
        finally:
            kcat.kill()
    assert ended in read_values(kafka, "summaries")


def test_kcat_writes_words(kafka):
    subprocess.run(["bash", "-c", load_code_block("kcat -P", kafka)], check=True, timeout=60)
    utterances = export_report(kafka, "standup")["utterances"]
    assert [(u["speaker"], w["word"]) for u in utterances for w in u["words"]] == [
        ("Ana", "release"),
        ("Ana", "today"),
    ]
    # No worker had to forward them, so kcat used the right partitioner.
    assert sum(value["meeting"] == "standup" for value in read_values(kafka, "words")) == 4


def test_real_records_match_their_schemas(kafka):
    prosody = '{"word":"a","start":0,"end":1,"prosody":[0,1,0.5,1,0,1,0.5,1]}'
    words = f'{{"type":"words","meeting":"p","speaker":"A","words":[{prosody}]}}'
    example = load_code_block('{"type": "audio"', page="kafka.md").encode()
    audio_messages = [
        *read_audio_records([RECORDING], "m", AudioSettings(), stop=1),
        decode_audio_record(example),
    ]
    with closing(open_producer(kafka)) as producer:
        for value in (words, '{"type":"end","meeting":"p","reason":"bored"}'):
            producer.send(Topics(kafka).words, value.encode(), b"p")
        for value in (*map(encode, audio_messages), example):
            producer.send(Topics(kafka).audio, value, b"m")
    (reject,) = wait_until(lambda: read_values(kafka, "rejects"))
    rejected = json.loads(reject["value"])
    assert not load_validator("words").is_valid(rejected)
    seen_types = set()
    for name in ("audio", "words", "utterances", "links", "summaries", "rejects"):
        schema = load_validator(name)
        for value in read_values(kafka, name):
            if value != rejected:
                schema.validate(value)
                seen_types.add(value["type"])
    assert seen_types >= {"audio", "words", "end", "utterance", "link", "segment", "note", "status"}
