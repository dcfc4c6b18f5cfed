"""Meeting logs to publish, and the embedded runner's reports of them."""

import gzip
import json
from functools import cache

from msgspec.structs import replace

from livegist.examples import WORDS
from livegist.processors.events import End, Word, Words
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.embedded import run_pipeline
from livegist.streams.files.reader import read_records
from livegist.streams.kafka.client.publisher import Publisher
from livegist.streams.transcripts.reader import batch_words


def load_corpus_logs(data_directory, meeting_count, max_words=None):
    """Return the logs of AMI meetings by id, each truncated to `max_words`, with no `End`."""
    logs = {}
    for path in sorted((data_directory / "corpora/ami/train").glob("*.json.gz"))[:meeting_count]:
        meeting = json.loads(gzip.decompress(path.read_bytes()))
        words = [
            (utterance["speaker"], Word(word, start, max(start, end)))
            for utterance in meeting["utterances"]
            for word, start, end, _ in utterance["words"]
        ]
        words.sort(key=lambda item: item[1].start)
        logs[meeting["id"]] = list(batch_words(words[:max_words], meeting["id"]))
    assert len(logs) == meeting_count
    return logs


@cache
def _load_example_records():
    return [r for r in read_records([WORDS], "example", AudioSettings()) if isinstance(r, Words)]


def make_example_log(meeting, record_count=None):
    """Return the example meeting's first `record_count` records, and then `End`."""
    records = _load_example_records()[:record_count]
    return [*(replace(record, meeting=meeting) for record in records), End(meeting=meeting)]


def compute_report(log, **settings):
    return MeetingView(run_pipeline(log, Settings(**settings))).report()


def publish_records(kafka, records):
    with Publisher(kafka) as publisher:
        for record in records:
            publisher.send(record)
