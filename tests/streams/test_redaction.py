"""No way in stores, publishes, shows or keeps the audio of a card."""

import json
from compression import zstd
from contextlib import closing

import numpy as np
from kafka import KafkaProducer

from livegist.processors.events import End, Word, Words, encode
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.audio.live import LiveStream
from livegist.streams.audio.samples import SAMPLE_RATE, to_pcm16
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.embedded import run_pipeline
from livegist.streams.gateway.storage.recordings import RecordingStore
from livegist.streams.gateway.uploads import worker
from livegist.streams.kafka.audio_messages import Audio
from livegist.streams.kafka.client.checkpoints import encode_meeting_key
from livegist.streams.kafka.client.history import read_meeting
from livegist.streams.kafka.client.topics import Topics, ensure_topics
from livegist.streams.kafka.recognizer.streams import StreamSet
from livegist.streams.kafka.worker.meeting import decode_snapshot
from livegist.web.exports.formats import render_minutes
from livegist.web.exports.settings import ExportSettings
from tests.streams.kafka.checker import read_topics
from tests.support.audio import load_example_excerpt, read_mono, write_audio
from tests.support.broker import run_worker_process, wait_until
from tests.support.conversations import make_records
from tests.support.meeting_logs import publish_records
from tests.support.server import ServerProcess, wait_for_event
from tests.support.signals import generate_silence

GROUPS = ["5105", "1051", "0510", "5100"]
MASK = "••••"


def make_words(text, start=0.0):
    return tuple(Word(token, start + n, start + n + 0.9) for n, token in enumerate(text.split()))


def make_tone(seconds):
    return (0.3 * np.sin(np.arange(seconds * SAMPLE_RATE) * 0.2)).astype(np.float32)


def get_peak(samples, start, end):
    return abs(samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]).max()


def get_texts(records):
    return [word.word for record in records if isinstance(record, Words) for word in record.words]


def assert_has_no_group(data):
    """The quotes and prefixes are those of a JSON and a MessagePack string."""
    for group in GROUPS:
        assert not any(prefix + group.encode() in data for prefix in (b'"', b" ", b"\xa4"))


class ScriptedRecognizer:
    """Returns the next of `texts` for each speech segment."""

    interim = ""

    def __init__(self, *texts):
        self._texts = iter(texts)

    def create_decoder(self):
        return self

    def decode(self, samples, is_final):
        return [Word(text, 0.1, 0.2) for text in next(self._texts, "").split()] if is_final else []


def make_segment_pcm():
    """3.5 s, with one speech segment that starts at about 1 s."""
    speech, _ = load_example_excerpt(10)
    return to_pcm16(
        np.concatenate([speech[2 * SAMPLE_RATE : 4 * SAMPLE_RATE], generate_silence(1.5)])
    )


def test_live_stream_holds_a_group_and_its_watermark_until_it_is_decided():
    recognizer, pcm = ScriptedRecognizer(*GROUPS[:2], "order 4417 2290"), make_segment_pcm()
    stream = LiveStream(
        recognizer, AudioSettings(), meeting="m", speaker="A", sample_rate=SAMPLE_RATE
    )
    assert get_texts(stream.feed(pcm)) == []
    assert stream.watermark < 1.5
    assert get_texts(stream.feed(pcm)) == [MASK, MASK]
    assert stream.watermark > 5
    assert get_texts(stream.feed(pcm) + stream.close()) == ["order", "4417", "2290"]


def test_recognizer_worker_applies_a_cue_from_another_stream():
    def open_stream(audio, start):
        recognizer = ScriptedRecognizer({"A": "security code", "B": "737"}[audio.speaker])
        options = {"speaker": audio.speaker, "sample_rate": SAMPLE_RATE, "offset": start}
        return LiveStream(recognizer, AudioSettings(), meeting="m", **options)

    streams, pcm = StreamSet(0, open_stream), make_segment_pcm()
    for offset, speaker in enumerate("AB"):
        audio = Audio(
            meeting="m", speaker=speaker, start=4.0 * offset, sample_rate=SAMPLE_RATE, pcm=pcm
        )
        streams.push(offset, audio, 0.0)
    assert get_texts(record for record, _ in streams.drain_output()) == ["security", "code", MASK]


def test_live_recording_is_silenced_whether_audio_or_words_come_first(tmp_path):
    recordings = RecordingStore(tmp_path)
    recordings.mix_samples("m", 0, make_tone(5))
    recordings.silence_words("m", [(2, 3)])
    recordings.silence_words("m", [(5.5, 7)])
    recordings.mix_samples("m", 5, make_tone(5))
    samples = read_mono(recordings.find_path("m"))
    assert get_peak(samples, 1.7, 7.3) == 0
    assert min(get_peak(samples, 0, 1.5), get_peak(samples, 7.5, 10)) > 0.2


def test_upload_is_masked_and_its_recording_silenced(tmp_path, monkeypatch, capfdbinary):
    write_audio(tmp_path / "upload.wav", make_tone(10))
    log = make_records([("A", word) for word in make_words(f"It is {' '.join(GROUPS)} thanks")], 1)
    monkeypatch.setattr(worker, "read_records", lambda *_, **__: log)
    worker._read_file(tmp_path / "upload.wav", "m", True, AudioSettings(), ["cards"])
    output = capfdbinary.readouterr().out
    assert output.count(MASK.encode()) == 4
    _, file_name = json.loads(output.splitlines()[-2])
    samples = read_mono(tmp_path / file_name)
    assert get_peak(samples, 2, 6) == 0
    assert min(get_peak(samples, 0, 1.5), get_peak(samples, 7, 10)) > 0.2


def test_audio_summary_is_silent_where_the_card_was_spoken(tmp_path):
    write_audio(tmp_path / "call.wav", make_tone(12))
    words = make_words(f"Please charge it to {' '.join(GROUPS)} for the hotel booking.")
    view = MeetingView(run_pipeline(make_records([("A", w) for w in words]), Settings(ratio=1)))
    summary = render_minutes(view, ExportSettings(format="audio"), tmp_path / "call.wav")
    (tmp_path / "summary.mp3").write_bytes(summary)
    samples = read_mono(tmp_path / "summary.mp3")
    assert get_peak(samples, 4, 8) < 0.001
    assert min(get_peak(samples, 2, 3), get_peak(samples, 9, 10)) > 0.2


def test_server_stores_and_shows_no_card_and_loses_no_acknowledged_word(tmp_path):
    turns = [("Agent", "Your card number please?"), *(("Caller", group) for group in GROUPS)]
    with ServerProcess(tmp_path / "data") as server:
        for index, (speaker, text) in enumerate(turns):
            body = {"speaker": speaker, "text": text, "start": 3 * index, "end": 3 * index + 2}
            server.post_words("posted", body)
            server.post_words("posted", body)
        with server.open_event_stream("posted") as events:
            assert set(wait_for_event(events, "caption", speaker="Caller")["text"].split()) == {
                MASK
            }
        assert_has_no_group(
            b"".join(p.read_bytes() for p in server.data_directory.glob("*.sqlite*"))
        )
        server.process.kill()
        server.process.wait()
        server.start().end_meeting("posted")
        assert [word["word"] for word in server.get_words("posted")][4:] == [MASK] * 4
        assert "posted" not in json.dumps(server.get_json("/api/search", q=GROUPS[0]))


def test_worker_publishes_no_card_from_another_producer(kafka):
    ensure_topics(kafka)
    key = encode_meeting_key("m")
    log = [
        Words(meeting="m", speaker="A", words=make_words(g, 2.0 * n)) for n, g in enumerate(GROUPS)
    ]
    invalid_value = encode(log[1]).replace(b'"speaker":"A"', b'"speaker":5105105105105100')
    publish_records(kafka, log[:1])
    with run_worker_process(kafka, "--snapshot-seconds", 0.1):
        wait_until(lambda: sum(r.key == key for r in read_topics(kafka, "snapshots")) > 1)
    publish_records(kafka, log[1:])
    with closing(KafkaProducer(bootstrap_servers=kafka.broker)) as producer:
        producer.send(Topics(kafka).words, invalid_value, b"m").get()
    publish_records(kafka, [End(meeting="m")])
    with run_worker_process(kafka):
        view = read_meeting(kafka, "m", wait=True, timeout=90)
        wait_until(lambda: read_topics(kafka, "rejects"))
    assert [word.word for u in view.utterances for word in u.words] == [MASK] * 4
    for topic in ("utterances", "summaries", "rejects", "snapshots"):
        for record in read_topics(kafka, topic):
            if topic != "snapshots":
                assert_has_no_group(record.value or b"")
            elif record.key == key and (state := decode_snapshot(record.value).pipeline):
                assert_has_no_group(zstd.decompress(state))
