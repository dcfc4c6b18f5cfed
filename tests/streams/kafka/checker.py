"""Verifies the result topics with a plain consumer and plain JSON.

It shares only the pipeline with the worker, and runs that without faults on the same records.
"""

import json
from collections import Counter, defaultdict
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from livegist.processors.events import End, Words, encode
from livegist.processors.settings import Settings
from livegist.streams.runtime.recovery import open_pipeline


def _open_consumer(kafka, *names):
    consumer = KafkaConsumer(
        bootstrap_servers=kafka.broker,
        auto_offset_reset="earliest",
        fetch_max_wait_ms=50,
        reconnect_backoff_max_ms=500,
    )
    topics = [f"{kafka.topic_prefix}.{name}" for name in names]
    consumer.assign([TopicPartition(t, p) for t in topics for p in range(kafka.partitions)])
    return consumer


def _read_to_end(consumer):
    end_offsets = consumer.end_offsets(list(consumer.assignment()))
    while any(consumer.position(partition) < end for partition, end in end_offsets.items()):
        for batch in consumer.poll(200).values():
            yield from batch


def read_topics(kafka, *names):
    """Return every record of the topics, which are named without their prefix."""
    with closing(_open_consumer(kafka, *names)) as consumer:
        return list(_read_to_end(consumer))


class ResultChecker:
    def __init__(self, kafka):
        self._consumer = _open_consumer(kafka, "utterances", "links", "summaries")
        self._pipelines, self._expected = {}, {}
        self._sent_words, self._ended_meetings = defaultdict(Counter), set()
        # By key: the value that compaction retains, and the one that a subscriber keeps.
        self._last_values, self._highest_revisions = {}, {}
        self.event_count = 0

    def register_record(self, record):
        meeting = record.meeting
        if meeting not in self._pipelines:
            self._pipelines[meeting] = open_pipeline(meeting, Settings())
        for event in self._pipelines[meeting].push(record):
            self._expected[event.key] = json.loads(encode(event))
        if isinstance(record, Words):
            self._sent_words[meeting].update(
                (record.speaker, w.word, w.start) for w in record.words
            )
        if isinstance(record, End):
            self._ended_meetings.add(meeting)
        else:
            self._ended_meetings.discard(meeting)

    def forget_meeting(self, meeting):
        self._pipelines.pop(meeting, None)
        self._sent_words.pop(meeting, None)
        self._ended_meetings.discard(meeting)
        self._expected = {k: v for k, v in self._expected.items() if v["meeting"] != meeting}

    def verify_results(self):
        """Call when the workers have processed every registered record."""
        for record in _read_to_end(self._consumer):
            self._apply_event(record.key.decode(), record.value and json.loads(record.value))
        for name, actual in (("last", self._last_values), ("highest", self._highest_revisions)):
            keys = actual.keys() | self._expected.keys()
            wrong = sorted(key for key in keys if actual.get(key) != self._expected.get(key))
            assert not wrong, f"the {name} value of {len(wrong)} keys is wrong: {wrong[:5]}"
        published = defaultdict(Counter)
        for value in self._last_values.values():
            if value["type"] == "utterance":
                words = ((value["speaker"], w["word"], w["start"]) for w in value["words"])
                published[value["meeting"]].update(words)
        for meeting, sent in self._sent_words.items():
            assert not published[meeting] - sent, f"{meeting} has duplicate words"
            if meeting in self._ended_meetings:
                assert published[meeting] == sent, f"{meeting} lost words"

    def close(self):
        self._consumer.close()

    def _apply_event(self, key, value):
        self.event_count += 1
        if value is None:
            self._last_values.pop(key, None)
            self._highest_revisions.pop(key, None)
            return
        self._last_values[key] = value
        highest = self._highest_revisions.get(key)
        if highest is None or value["revision"] > highest["revision"]:
            self._highest_revisions[key] = value
