"""Resuming, with a crash between any two published records.

The audio is synthetic: each 0.1 s is one word, whose text is its sample value. So a lost,
duplicated or mistimed word is detected.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegist.processors.errors import LivegistError
from livegist.processors.events import Describe, End, Leave, Silence, Word, Words, encode
from livegist.streams.kafka.audio_messages import Audio, decode_audio_record
from livegist.streams.kafka.recognizer.streams import MAX_STREAMS, StreamSet

SAMPLE_RATE, SAMPLES_PER_WORD = 8000, 800


class FakeLiveStream:
    """Buffers some words and returns the rest in several records, as a recogniser does."""

    def __init__(self, audio, start):
        self.meeting, self.start, self.samples, self.word_count = audio.meeting, start, [], 0
        self.speaker = "Speaker 1" if audio.diarize else audio.speaker

    def feed(self, pcm, buffered_count=3):
        self.samples += np.frombuffer(pcm, "<i2").tolist()
        records, fields = [], {"meeting": self.meeting, "speaker": self.speaker}
        while self.word_count < len(self.samples) // SAMPLES_PER_WORD - buffered_count:
            word = Word(
                str(self.samples[self.word_count * SAMPLES_PER_WORD]),
                self.get_time(0),
                self.get_time(1),
            )
            records += [Words(**fields, words=(word,))] if word.word != "0" else []
            self.word_count += 1
        return [*records, Silence(**fields, until=self.get_time(0))]

    def close(self):
        return [
            *self.feed(b"", buffered_count=0),
            Leave(meeting=self.meeting, speaker=self.speaker),
        ]

    def get_time(self, word_offset):
        return round(self.start + (self.word_count + word_offset) / 10, 3)


def make_audio(first, count, speaker="A", meeting="m"):
    pcm = (
        np.repeat(np.arange(first + 1, first + count + 1), SAMPLES_PER_WORD).astype("<i2").tobytes()
    )
    return Audio(
        meeting=meeting,
        speaker=speaker,
        start=first / 10,
        sample_rate=SAMPLE_RATE,
        pcm=pcm,
        diarize=not speaker,
    )


def run_with_crashes(log, crashes=()):
    """Return the words topic. Each owner but the last crashes after a count of output records."""
    topic, resume_offset = [], 0
    for remaining_count in (*crashes, len(log) * 100):
        streams = StreamSet(0, FakeLiveStream, redacted_kinds=())
        for record, checkpoint in topic:
            streams.apply_checkpoint(record.meeting, checkpoint)
        for offset in range(resume_offset, len(log)):
            streams.push(offset, log[offset], now=0)
            output = streams.drain_output()
            topic += output[:remaining_count]
            if (remaining_count := remaining_count - len(output)) < 0:
                break
            if offset % 3 == 0:
                resume_offset = streams.get_resume_offset(offset + 1)
    return [record for record, _ in topic]


def extract_words(records, meeting="m", speaker=None):
    return [
        (int(word.word), word.start)
        for record in records
        if isinstance(record, Words) and record.meeting == meeting
        for word in record.words
        if speaker in (None, record.speaker)
    ]


def build_expected_words(*indexes):
    return [(index + 1, index / 10) for index in indexes]


@given(
    st.lists(st.tuples(st.sampled_from(["mA", "mB", "nA"]), st.integers(1, 6), st.booleans())),
    st.lists(st.integers(0, 15), max_size=12),
)
def test_every_word_is_published_once_wherever_owners_crash(chunks, crashes):
    log, lengths = [Describe(meeting="m", title="t")], dict.fromkeys(["mA", "mB", "nA"], 0)
    for name, count, duplicated in chunks:
        log += [make_audio(lengths[name], count, name[1], name[0])] * (1 + duplicated)
        lengths[name] += count
    records = run_with_crashes([*log, End(meeting="m"), End(meeting="n")], crashes)
    for name, length in lengths.items():
        assert extract_words(records, *name) == build_expected_words(*range(length))
    forwarded_types = [type(record) for record in records if isinstance(record, Describe | End)]
    assert forwarded_types == [Describe, End, End]
    assert [record for record in records if record.meeting == "m"][-1] == End(meeting="m")


@pytest.mark.parametrize("crash", range(20))
def test_an_id_reused_after_its_end_starts_from_zero(crash):
    log = [make_audio(0, 4), make_audio(4, 3), End(meeting="m")]
    assert extract_words(run_with_crashes(log * 2, [crash])) == build_expected_words(*range(7)) * 2


def test_gaps_and_overlaps_keep_words_at_their_times():
    log = [
        make_audio(0, 5),
        make_audio(3, 5),
        make_audio(20, 2),
        make_audio(9000, 2),
        Leave(meeting="m", speaker="A"),
    ]
    assert extract_words(run_with_crashes(log)) == build_expected_words(
        *range(8), 20, 21, 9000, 9001
    )


def test_a_resumed_diarized_stream_uses_new_speaker_labels():
    records = run_with_crashes([make_audio(0, 8, ""), make_audio(8, 8, ""), End(meeting="m")], [4])
    assert extract_words(records, speaker="Speaker 1") == build_expected_words(*range(4))
    assert extract_words(records, speaker="Speaker 2") == build_expected_words(*range(4, 16))
    assert records[4] == Leave(meeting="m", speaker="Speaker 1")


def test_an_idle_stream_flushes_its_words_and_releases_the_resume_offset():
    streams = StreamSet(0, FakeLiveStream, redacted_kinds=())
    streams.push(7, make_audio(0, 5), now=100)
    streams.close_idle_streams(since=99, position=8)
    assert (streams.get_resume_offset(8), streams.meeting_count) == (7, 1)
    streams.close_idle_streams(since=101, position=8)
    assert (streams.get_resume_offset(8), streams.meeting_count) == (8, 0)
    assert extract_words(record for record, _ in streams.drain_output()) == build_expected_words(
        *range(5)
    )


def test_exceeding_max_streams_loses_no_words():
    streams = StreamSet(0, FakeLiveStream, redacted_kinds=())
    for index in range(MAX_STREAMS + 1):
        streams.push(index, make_audio(0, 2, meeting=str(index)), now=0)
    streams.close_idle_streams(since=0, position=MAX_STREAMS + 1)
    assert streams.meeting_count == MAX_STREAMS
    assert extract_words(
        (record for record, _ in streams.drain_output()), "0"
    ) == build_expected_words(0, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"v":1', b'"v":2', "v"),
        (b"8000", b"80", "sample_rate"),
        (b'"pcm":""', b'"pcm":"AA=="', "odd number"),
        (b'"A"', b'""', "needs a speaker"),
    ],
)
def test_a_bad_record_is_rejected_with_its_cause(old, new, cause):
    with pytest.raises(LivegistError, match=f"not an audio record: .*{cause}"):
        decode_audio_record(encode(make_audio(0, 0)).replace(old, new))
