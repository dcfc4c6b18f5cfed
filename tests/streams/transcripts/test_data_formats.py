"""Word lines, recognisers' JSON, NIST files and CSV."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegist.processors.errors import LivegistError
from livegist.processors.events import decode_record, encode
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams import embedded
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.files.reader import read_records
from livegist.streams.transcripts.reader import batch_words, read_transcript
from tests.support.transcripts import parse_start_times, parse_turns, parse_words

word_rows = st.tuples(
    st.sampled_from("AB"),
    st.sampled_from(["um", "no", "New York", "[noise]", "é"]),
    st.sampled_from([0, 0.1, 0.1 + 0.2, 7, 100]),
    st.sampled_from([0, 0.25, 9]),
)


@given(
    st.lists(word_rows, min_size=1, max_size=30), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_every_input_word_is_output_once_and_unchanged(tmp_path_factory, samples, encoding):
    rows = [{"speaker": s, "word": w, "start": t, "end": t + length} for s, w, t, length in samples]
    path = tmp_path_factory.getbasetemp() / "words.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding)
    view = MeetingView(
        embedded.run_pipeline(read_records([path], "m", AudioSettings()), Settings())
    )
    actual = [(u.speaker, w.word, w.start, w.end) for u in view.utterances for w in u.words]
    assert Counter(actual) == Counter(tuple(row.values()) for row in rows)


def test_word_lines_with_loose_types_and_truncation():
    text = (
        '{"speaker": 0, "word": " hi", "start": "1.5", "end": 2, "conf": 1}\n\n'
        '{"word": "there", "start": 2, "end": 3}\n{"speaker": 0, "wo'
    )
    notices = []
    words = parse_words(text, notices.append)
    assert [(s, w.word, w.start) for s, w in words] == [
        ("0", "hi", 1.5),
        ("Unknown speaker", "there", 2),
    ]
    assert "truncated" in notices[0]


VALID_LINE = '{"speaker": "A", "word": "hi", "start": 1, "end": 2}\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VALID_LINE + "oops\n" + VALID_LINE, "line 2 is not valid JSON"),
        (VALID_LINE + VALID_LINE.replace("2}", "0.5}"), "line 2: the row ends at 0.5"),
        (VALID_LINE + VALID_LINE.replace("1,", '"soon",'), "line 2: start: 'soon' is not a time"),
        (VALID_LINE + '{"speaker": "A"}\n', 'line 2: missing field "word"'),
        (VALID_LINE.replace("1,", "-1,"), "times must be from 0"),
        (
            VALID_LINE.replace("1,", "1700000000.5,").replace("2}", "1700000001}"),
            "times must be from 0",
        ),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"status": "queued", "text": null}', "status is 'queued'"),
        ('{"status": "error", "error": "no audio"}', "no audio"),
        ('{"segments": [{"start": 1}]}', "missing the field 'text'"),
        ('{"segments": [{"start": 1, "end": 2, "text": 7}]}', "wrong type or size$"),
        ('{"segments": [{"start": 1, "text": "a"', "not valid JSON"),
        ('{"text": ""}\n{"partial": "hm"}', "no speech"),
        (VALID_LINE.replace("2}", "400}") * 9, "must be in seconds"),
        (" \n\n".encode("utf-16"), "no speech"),
        ("WEBVTT\n\n", "no speech"),
        ("speaker,text\nAnn,Yes, it is\n", "line 2: more cells"),
        ('speaker,text\nAnn,"Yes\nBo,No\nAnn,Well\n', "unterminated quoted cell"),
        (b"PK\x03\x04 and no more", "damaged, or is not a .docx file$"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_invalid_input_error_states_the_cause(text, cause):
    with pytest.raises(LivegistError, match=cause):
        parse_words(text)


def test_whisper_hallucinations_are_dropped():
    segments = [
        {"start": 0, "end": 1, "text": " Hello there."},
        {"start": 1, "end": 1, "text": ""},
        {"start": 2, "end": 3, "text": " Yes."},
        {"start": 3, "end": 4, "text": " Yes."},
        {"start": 9, "end": 30, "text": " Subscribe!", "no_speech_prob": 0.9, "avg_logprob": -1.2},
        *(
            {"start": n, "end": n + 1, "text": " So.", "compression_ratio": 9}
            for n in range(30, 40)
        ),
    ]
    text, notices = json.dumps({"segments": segments}), []
    assert parse_turns(text) == [("Speaker", "Hello there. Yes. Yes. So.")]
    parse_words(text, notices.append)
    assert re.fullmatch(r"10 segments are dropped .* 'Subscribe!' at 0:09", *notices)


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (
            [" A", " co", "-op", " pays", " £3", ",200", " at", " 9", " p", ".m."],
            [("A", 0, 1), ("co-op", 1, 3), ("pays", 3, 4), ("£3,200", 4, 6), ("at", 6, 7),
             ("9", 7, 8), ("p.m.", 8, 10)],
        ),
        (["Two", "words."], [("Two", 0, 1), ("words.", 1, 2)]),
        ([" OK", "予算", "です", "。"], [("OK", 0, 1), ("予算", 1, 2), ("です。", 2, 4)]),
    ],
)  # fmt: skip
def test_whisper_piece_without_a_leading_space_continues_its_word(pieces, expected):
    words = [{"word": text, "start": n, "end": n + 1} for n, text in enumerate(pieces)]
    entries = [
        {"text": text, "offsets": {"from": 1000 * n, "to": 1000 * n + 1000}}
        for n, text in enumerate(pieces)
    ]
    for document in ({"segments": [{"words": words}]}, {"transcription": entries}):
        assert [(w.word, w.start, w.end) for _, w in parse_words(json.dumps(document))] == expected


@pytest.mark.parametrize(("column", "notice_count"), [("start", 1), ("start_ms", 0)])
def test_undeclared_milliseconds_give_a_notice(column, notice_count):
    notices = []
    words = parse_words(f"{column},text\n1000,Ready?\n4000,Yes.\n", notices.append)
    assert [word.start for _, word in words] == [1, 4]
    assert sum("milliseconds" in notice for notice in notices) == notice_count


WORD_IN_MS = {"text": "hi", "start": 1500, "end": 2000, "speaker": None}
TIMED_WORDS = [{"word": "hi", "start": 1.5, "end": 2.0, "conf": 0.95}]
VOSK_RESULT = {"result": TIMED_WORDS, "text": "hi"}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"segments": [{"words": [{"text": "hi", "start": 1.5, "end": 1.5}]}]}),
        json.dumps({"transcription": [{"offsets": {"from": 1500, "to": 2000}, "text": " hi"}]}),
        json.dumps([{"text": ""}, VOSK_RESULT]),
        json.dumps({"partial": "high"}) + "\n" + json.dumps(VOSK_RESULT),
        json.dumps({"alternatives": [VOSK_RESULT, {"text": "high"}]}),
        json.dumps(VOSK_RESULT).replace(".", ","),
        json.dumps({"status": "completed", "utterances": None, "words": [WORD_IN_MS]}),
        json.dumps({"results": {"channels": [{"alternatives": [{"words": TIMED_WORDS}]}]}}),
        json.dumps({"words": TIMED_WORDS, "text": "hi"}),
        ";; comment\nrec a 1.5 0.5 hi\nrec A 2 1 [noise] 0.5\n",
        "start\tend\ttext\n1500\t2000\thi\n",
    ],
)  # fmt: skip
def test_formats_without_speakers_use_the_default_speaker(text):
    actual = [(speaker, word.word, word.start) for speaker, word in parse_words(text)]
    assert actual == [("Speaker", "hi", 1.5)]


def test_vosk_without_word_times():
    assert parse_turns('{"text": "one two"}{"text": "three"}') == [("Speaker", "one two three")]


def make_amazon_item(text, start, **fields):
    times = {"start_time": str(start), "end_time": str(start + 1)}
    return {"type": "pronunciation", "alternatives": [{"content": text}], **times, **fields}


def test_amazon_speaker_label_layouts():
    first, second = make_amazon_item("Done", 1), make_amazon_item("Yes", 2)
    punctuation = {"type": "punctuation", "alternatives": [{"content": "?"}]}
    groups = {"a": [first, punctuation], "b": [second]}
    inline = [item | {"speaker_label": label} for label in groups for item in groups[label]]
    segments = [{"speaker_label": label, "items": groups[label][:1]} for label in groups]
    channels = [{"channel_label": label, "items": groups[label]} for label in groups]
    for results in (
        {"items": inline},
        {"items": [first, punctuation, second], "speaker_labels": {"segments": segments}},
        {"channel_labels": {"channels": channels}},
    ):
        text = json.dumps({"results": {"transcripts": [], **results}})
        assert parse_turns(text) == [("a", "Done?"), ("b", "Yes")]


def test_only_whisperx_words_without_times_are_estimated():
    words = [
        {"word": "about", "start": 1, "end": 2, "speaker": "A"},
        {"word": "350"},
        {"word": "seats", "start": 3, "end": 4},
    ]
    actual = parse_words(json.dumps({"segments": [{"words": words}]}))
    assert [(speaker, word.start, word.end, word.estimated) for speaker, word in actual] == [
        ("A", 1, 2, False),
        ("A", 2, 3, True),
        ("A", 3, 4, False),
    ]


def test_deepgram_channels_are_speakers():
    channels = [
        {"alternatives": [{"words": [{"word": w, "start": t, "end": t, "speaker": 0}]}]}
        for w, t in (("b", 2), ("a", 1))
    ]
    assert parse_turns(json.dumps({"results": {"channels": channels}})) == [
        ("Channel 2", "a"),
        ("Channel 1", "b"),
    ]


def test_ctm_channels_and_recordings():
    assert parse_turns("r A 0 1 a\nr a 4 1 c\nr B 2 1 b\n") == [
        ("Channel A", "a"),
        ("Channel B", "b"),
        ("Channel A", "c"),
    ]
    assert [word.word for _, word in parse_words("r 1 0 1 a\nr 1 4 1 b\ns 1 0 1 c\n")] == [
        "a",
        "b",
        "c",
    ]


def test_ctm_speaker_and_type_fields():
    text = (
        "r 1 0 1 ready 0.9 lex ann\nr 1 1 1 cough NA non-lex null\n"
        "r 1 2 1 ye- -3.5 frag bo\nr 1 3 1 yes NA lex bo\nr 1 4 1 good 1 lex unknown\n"
    )
    assert parse_turns(text) == [("ann", "ready"), ("bo", "ye- yes"), ("Channel 1", "good")]
    assert parse_turns("r 1 0 1 ready 0.9 lex ann") == [("ann", "ready")]


def test_ctm_alternations_use_the_first_alternative():
    rows = """* * <ALT_BEGIN>|0 1 it's|* * <ALT>|0 0.5 it|* * <ALT_BEGIN>|0.5 0.5 is|* * <ALT>
        |0.5 0.5 has|* * <ALT_END>|* * <ALT_END>|* * <alt_begin>|* * @|* * <alt>|1 1 a
        |* * <alt_end>|2 1 (been) ;; optional|3 0.2 %hesitation|4 1 done"""
    text = "".join(f"r A {row.strip()}\n" for row in rows.split("|"))
    assert parse_start_times(text) == {"it's": 0, "been": 2, "done": 4}
    with pytest.raises(LivegistError, match="no closing"):
        parse_words(text + "r A * * <ALT_BEGIN>\nr A * * <ALT>\nr A 5 1 lost\n")


def test_stm_nested_alternatives():
    text = "r 1 ann 0 2 { { it's / its } here / it { is / was } there } and/or {ok/okay}"
    assert parse_turns(text) == [("ann", "it's here and/or ok")]


def test_stm_alternatives_and_optional_words():
    text = (
        "r 1 ann 0 2 <O> { um / uh / @ } i (think) { @ / so } yes\nr 1 bo 2 3\nr 1 7 3 4 350 more\n"
    )
    assert parse_turns(text) == [("ann", "um i think yes"), ("7", "350 more")]


@pytest.mark.parametrize(
    "text",
    [
        'speaker,start,end,text\nAnn,1.5,3,"Yes, ""it"" is."\nBo,64,65,No.\n',
        "Sync\n\nText;Speaker Name;Start Time;End Time\n"
        '"Yes, ""it"" is.";Ann;1,5;3\n;;;\nNo.;Bo;64;65\n',
        'who\ttime\tutterance\nAnn\t0:01.5\tYes, "it" is.\nBo\t00:01:04\tNo.\n',
        'name,start_ms,duration_ms,content,\nAnn,1500,900,"Yes,\n""it"" is.",\nBo,64000,500,No.,\n',
        '[{"speaker": "Ann", "start": 1.5, "text": "Yes, \\"it\\" is."},'
        ' {"speaker": "Bo", "start": 64, "text": "No."}]',
    ],
)
def test_table_layouts(text):
    assert parse_turns(text) == [("Ann", 'Yes, "it" is.'), ("Bo", "No.")]
    assert (parse_start_times(text)["Yes,"], parse_start_times(text)["No."]) == (1.5, 64)


def test_missing_start_is_estimated_from_the_end():
    assert 899 < parse_start_times("speaker,start,end,text\nAnn,n/a,900,Yes.\n")["Yes."] < 900


FRAGMENTS = [
    "WEBVTT", "\n", "\n", "\n\n", " ", "00:01.000 --> 00:02.000", "0:0:9.5 --> 0:0:3.1", "<v A>",
    "Ann: ", "Bo  0:03", "[Cy] 23:59:59", "00:00:07", "<00:00:00.500><c> x</c>", "hello", ">>",
    "(", "[", '"', "r 1 2 3 w", "speaker,start,text", ",", "7", '{"segments": [', '{"word": "a"',
    "}", "]", "x" * 300, "r 1 * * <ALT_BEGIN>", "r 1 * * <ALT>", "@0:07 - Ann", "Title: ", "棚。",
    "0:00:01.000,0:00:02.000", "![](a)", "Transcript:",
]  # fmt: skip


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=14), min_size=20, max_size=20))
def test_arbitrary_text_gives_valid_records_or_a_one_line_error(texts):
    for fragments in texts:
        try:
            words = read_transcript("".join(fragments).encode()).words
        except LivegistError as error:
            assert "\n" not in str(error)
        else:
            assert all(decode_record(encode(batch)) == batch for batch in batch_words(words, "m"))


@pytest.mark.parametrize(
    "text",
    [
        "start,end,text\n0,3,予算の会議\n",
        json.dumps({"segments": [{"start": 0, "end": 3, "text": "予算の会議"}]}),
        json.dumps({"transcription": [{"offsets": {"from": 0, "to": 900}, "text": "予算の会議"}]}),
    ],
)
def test_timed_clause_without_spaces_is_split_into_words(text):
    assert [word.word for _, word in parse_words(text)] == ["予算", "の", "会議"]
