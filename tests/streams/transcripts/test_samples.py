"""Every sample export in the shared test data parses to the meeting in `expected.json`."""

import json
from itertools import pairwise

import pytest

from tests.support.transcripts import parse_words

SAMPLES = """
    zoom_transcript.vtt meeting_saved_closed_caption.txt teams.vtt teams_unpadded.vtt teams.docx
    stream.vtt google_meet.txt otter.txt webex.vtt youtube_auto.vtt speakers.srt plain_utf16.srt
    whisper.vtt whisper.json whisperx.json vosk.json aws_transcribe.json deepgram.json
    assemblyai.json meeting.ctm meeting.stm
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "formats/expected.json").read_text())


def test_sample_list_is_complete(expected):
    assert set(SAMPLES) == set(expected["files"])


@pytest.mark.parametrize("name", SAMPLES)
def test_words_speakers_and_start_times(shared, expected, name):
    spec = expected["files"][name]
    actual = parse_words((shared / "formats" / name).read_bytes())
    reference = [(u, word) for u in expected["utterances"] for word in u[spec["text"]].split()]
    assert [word.word for _, word in actual] == [word for _, word in reference]

    speakers = [spec.get("speaker_map", {}).get(speaker, speaker) for speaker, _ in actual]
    if spec["speakers"] == "none":
        assert set(speakers) == {"Speaker"}
    else:
        assert speakers == [utterance["speaker"] for utterance, _ in reference]

    pairs = list(zip(reference, actual, strict=True))
    start_times = {utterance["id"]: word.start for (utterance, _), (_, word) in reversed(pairs)}
    for utterance in expected["utterances"]:
        start = start_times[utterance["id"]]
        if spec["start_tolerance_s"] is None:
            assert start // 60 == utterance["start"] // 60
        else:
            assert start == pytest.approx(utterance["start"], abs=spec["start_tolerance_s"])


@pytest.mark.parametrize("name", ["otter.txt", "google_meet.txt", "teams.docx"])
def test_interpolation_adds_no_pause_within_a_turn(shared, name):
    actual = parse_words((shared / "formats" / name).read_bytes())
    assert all(word.estimated for _, word in actual)
    assert all(a.end == b.start for (x, a), (y, b) in pairwise(actual) if x == y)


def test_only_words_without_measured_times_are_estimated(shared):
    actual = parse_words((shared / "formats/whisperx.json").read_bytes())
    assert [word.word for _, word in actual if word.estimated] == ["350"]


@pytest.mark.parametrize("name", sorted(set(SAMPLES) - {"teams.docx", "plain_utf16.srt"}))
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-16", "\n"), ("cp1252", "\r\n"), ("utf-8-sig", "\r")]
)
def test_encoding_and_line_endings_do_not_affect_the_result(shared, name, encoding, line_end):
    path = shared / "formats" / name
    text = path.read_text("utf-8-sig").rstrip("\n").replace("\n", line_end)
    assert parse_words(text.encode(encoding)) == parse_words(path.read_bytes())
