from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace

from livegist.processors.errors import LivegistError
from livegist.processors.events import Leave, Silence, Words, decode_record, encode
from livegist.streams.audio.live import LiveStream
from livegist.streams.audio.recognizers import load_recognizer
from livegist.streams.audio.samples import SAMPLE_RATE, to_pcm16
from tests.support.audio import (
    compute_word_error_rate,
    extract_words,
    join_turns,
    join_words,
    read_mono,
    write_audio,
)
from tests.support.signals import generate_silence


@pytest.fixture(params=["vosk", "whisper"])
def settings(request):
    return request.getfixturevalue(request.param)


def open_stream(settings, **options):
    options = {"meeting": "m", "speaker": "Ann", "sample_rate": SAMPLE_RATE} | options
    return LiveStream(load_recognizer(settings), settings, **options)


def feed_stream(stream, samples, chunk_bytes=3201):
    """Return the records and interim texts, asserting that nothing violates the watermark."""
    pcm, records, interims = to_pcm16(samples), [], []
    for index in range(0, len(pcm), chunk_bytes):
        watermark = stream.watermark
        emitted = stream.feed(pcm[index : index + chunk_bytes])
        assert all(
            watermark <= word.start <= stream.watermark for _, word in extract_words(emitted)
        )
        assert all(item.until <= stream.watermark for item in emitted if isinstance(item, Silence))
        assert [decode_record(encode(record)) for record in emitted] == emitted
        records += emitted
        interims.append(stream.interim)
    return records, interims


def test_pause_emits_words_in_meeting_time_after_interim_text(settings, sentence):
    stream = open_stream(settings, offset=100)
    records, interims = feed_stream(
        stream, np.concatenate([generate_silence(3), sentence[0], generate_silence(0.6)])
    )
    words = [word for _, word in extract_words(records)]
    assert words[0].start == pytest.approx(103.5, abs=0.35)
    assert words[-1].end == pytest.approx(108.4, abs=0.35)
    assert any(interims)
    assert interims[-1] == ""
    assert records[0] == Silence(meeting="m", speaker="Ann", until=100)
    assert not extract_words(stream.close())


def test_flush_mid_sentence_emits_words_and_keeps_the_stream_open(
    settings, sentence, next_sentence
):
    stream = open_stream(settings)
    before = feed_stream(stream, sentence[0][: 3 * SAMPLE_RATE])[0] + stream.flush()
    assert extract_words(before)[-1][1].end == pytest.approx(2.8, abs=0.45)
    after = feed_stream(stream, next_sentence[: 3 * SAMPLE_RATE])[0] + stream.close()
    assert 2.9 < extract_words(after)[0][1].start < 3.9
    assert after[-1] == Leave(meeting="m", speaker="Ann")
    sequence_numbers = [record.seq for record in before + after if isinstance(record, Words)]
    assert sequence_numbers == list(range(len(sequence_numbers)))


def test_silence_advances_the_meeting_clock(whisper):
    records, _ = feed_stream(open_stream(whisper), generate_silence(10))
    assert max(np.diff([0, *(record.until for record in records), 10])) < 1.4


def test_continuous_speech_is_emitted_before_it_ends(settings, sentence, next_sentence):
    continuous = np.concatenate(
        [
            sentence[0][: round(5.55 * SAMPLE_RATE)],
            next_sentence[SAMPLE_RATE // 2 : 4 * SAMPLE_RATE],
        ]
    )
    records, _ = feed_stream(open_stream(settings), continuous)
    assert extract_words(records)[-1][1].end > 5


def test_vosk_endpoint_may_precede_the_segment_end(example_clips, vosk):
    decoder, words = load_recognizer(vosk).create_decoder(), []
    for step in np.split(
        np.concatenate([example_clips[0][: 2 * SAMPLE_RATE], generate_silence(3)]), 20
    ):
        words += decoder.decode(step, is_final=False)
    assert (decoder.interim, decoder.decode(generate_silence(0), is_final=True)) == ("", [])
    assert [word.start for word in words] == sorted({word.start for word in words}) != []


def test_whisper_neither_drops_nor_repeats_words(example, whisper):
    turns = [turn for turn in example[1] if turn.end < 35]
    stream = open_stream(whisper)
    records = (
        feed_stream(stream, example[0][: round(turns[-1].end * SAMPLE_RATE)])[0] + stream.close()
    )
    assert compute_word_error_rate([join_turns(turns)], [join_words(extract_words(records))]) < 0.25


@pytest.mark.parametrize("rate", [8_000, 44_100.0])
def test_timing_is_preserved_at_any_sample_rate(tmp_path, sentence, whisper, rate):
    path = write_audio(tmp_path / "a.wav", np.concatenate([generate_silence(20), sentence[0]]))
    stream = open_stream(whisper, sample_rate=rate)
    pcm = to_pcm16(read_mono(path, sample_rate=int(rate)))
    words = extract_words(stream.feed(pcm) + stream.close())
    assert "middle class" in join_words(words)
    assert words[0][1].start == pytest.approx(20.5, abs=0.2)


def test_concurrent_streams_produce_the_same_words_as_a_single_stream(vosk, example_clips):
    def recognize_stream(chunk_bytes):
        stream = open_stream(vosk)
        records = feed_stream(stream, example_clips.ravel(), chunk_bytes)[0] + stream.close()
        return [(word.word, word.start, word.end) for _, word in extract_words(records)]

    with ThreadPoolExecutor(2) as pool:
        assert (
            list(pool.map(recognize_stream, [641, 10**6]))
            == [recognize_stream(3200)] * 2
            != [[], []]
        )


def test_diarized_stream_prefixes_labels_and_emits_leave_for_each(interview, whisper):
    stream = open_stream(replace(whisper, speakers=2), speaker="Ward", diarize=True)
    records = feed_stream(stream, interview[0][: 25 * SAMPLE_RATE], 10**6)[0] + stream.close()
    departed = {record.speaker for record in records if isinstance(record, Leave)}
    assert (
        {name for name, _ in extract_words(records)}
        == departed
        == {"Ward Speaker 1", "Ward Speaker 2"}
    )


@pytest.mark.parametrize("rate", [0, 1e9, float("nan")])
def test_invalid_sample_rate_is_rejected(whisper, rate):
    with pytest.raises(LivegistError, match="sample rate"):
        open_stream(whisper, sample_rate=rate)
