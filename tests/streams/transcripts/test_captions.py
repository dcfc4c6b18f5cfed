"""WebVTT and SRT as conferencing and video services export them."""

import pytest

from livegist.processors.errors import LivegistError
from tests.support.transcripts import parse_start_times, parse_turns, parse_words


def make_srt(*texts, preamble=""):
    cues = (
        f"{n}\n00:00:{2 * n:02},000 --> 00:00:{2 * n + 2:02},000\n{text}"
        for n, text in enumerate(texts, 1)
    )
    return preamble + "\n\n".join(cues)


def make_vtt(*texts):
    return make_srt(*texts, preamble="WEBVTT\n\n").replace(",000", ".000")


@pytest.mark.parametrize(
    "name",
    [
        "Raman, Priya", "Ann Lee (she/her)", "Ann Lee she/her", "Lee, Ann [Ops]", "Ann - Acme Inc.",
        "Ann (Team: Ops)", "Ops: Ann Lee", "+1 555-010-0199", "1555****199", "田中 太郎",
        "Ирина", "محمد", "Ludwig van Dam", "ann lee", "Ann's iPhone", "Dr. O'Neil",
        "ann@example.org", "Conference room 2", "ann's iPad (2)", "Li - product manager",
    ],
)  # fmt: skip
def test_speaker_name_variants(name):
    expected = [("Bo", "Hello."), (name, "Short version: we ship at 10:30."), ("Bo", "Good.")]
    assert parse_turns(make_vtt(*(f"{speaker}: {text}" for speaker, text in expected))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Short version: it works.", "Note: it works.", "NOTE that it works.", "350", "Q&A at noon",
        "go from a --> b", "R&regulation", "if a < b and c > d", "See https://example.org/a.",
        "10:30 is fine.", "-5 degrees", "(and so on)",
    ],
)  # fmt: skip
@pytest.mark.parametrize("make_captions", [make_srt, make_vtt])
def test_speech_that_resembles_markup_or_a_label_is_kept(make_captions, text):
    assert parse_turns(make_captions("Ann: Hello.", text, "Bo: Bye.")) == [
        ("Ann", f"Hello. {text}"),
        ("Bo", "Bye."),
    ]
    assert parse_turns(make_captions(text, "Hello.", "Bye.")) == [
        ("Speaker", f"{text} Hello. Bye.")
    ]


def test_wrapped_line_of_digits_is_speech():
    assert parse_turns(make_srt("We have\n350", "left.")) == [("Speaker", "We have 350 left.")]


def test_digits_are_a_cue_id_only_in_a_numbered_file():
    unnumbered = "WEBVTT\n\n00:01.000 --> 00:02.000\n350\n00:02.000 --> 00:03.000\nleft.\n"
    assert parse_turns(unnumbered) == parse_turns(make_srt("350", "left.").replace("\n", "\n\n"))
    assert parse_turns(unnumbered) == [("Speaker", "350 left.")]


def test_second_label_in_a_cue_is_speech():
    assert parse_turns(make_vtt("Ann: Bo: are you there?", "[Bo]: Yes.")) == [
        ("Ann", "Bo: are you there?"),
        ("Bo", "Yes."),
    ]


def test_tags_are_stripped_before_entities_are_decoded():
    text = '<i>Use</i> <font color="red">&lt;b&gt;</font> {\\an8}&amp; go<br/>now'
    assert parse_turns(make_vtt(text)) == [("Speaker", "Use <b> & go now")]


def test_metadata_blocks_are_skipped():
    preamble = "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:a\n\n"
    body = "intro\n00:01.000 --> 00:02.000 line:0\nOne.\n\nNOTE\nnot\nsaid\n\n"
    body += "00:03.000 --> 00:04.000\nTwo."
    assert parse_turns(preamble + body) == [("Speaker", "One. Two.")]


def test_unlabelled_zoom_cue_has_unknown_speaker():
    cues = "Ann: One.", "Ann: Two.", "Ann: Three.", "Ann: It goes", "on.", "Who is this?", "Bo: Me."
    assert parse_turns(make_vtt(*cues))[:2] == [
        ("Ann", "One. Two. Three. It goes on."),
        ("Unknown speaker", "Who is this?"),
    ]


def test_teams_cues_without_voice_tag_closing_tag_or_text():
    cues = [
        ("g/1-0", "<v Ann>One"),
        ("g/1-1", "two.</v>"),
        ("g/2-0", "<v Bo></v>"),
        ("g/3-0", "Hm?"),
    ]
    body = (f"{id}\n00:0{n}.000 --> 00:0{n + 1}.000\n{text}" for n, (id, text) in enumerate(cues))
    assert parse_turns("WEBVTT\n\n" + "\n\n".join(body)) == [
        ("Ann", "One two."),
        ("Unknown speaker", "Hm?"),
    ]


def test_overlapping_cues_of_one_speaker_do_not_interleave():
    text = (
        "WEBVTT\n\n00:01.500 --> 00:02.500\n<v Bo>Yes.\n\n"
        "00:00.000 --> 00:06.000\n<v Ann>a b c d\n\n"
        "00:04.000 --> 00:08.000\n<v Ann>e f g h\n"
    )
    assert parse_turns(text) == [("Ann", "a b"), ("Bo", "Yes."), ("Ann", "c d e f g h")]


def test_webex_speakers_come_from_cue_ids():
    ids = '1 "Ann (Ops)" (12)', '2 "" (0)', '3 "Bo"'
    body = (f"{id}\n00:0{n}.000 --> 00:0{n + 1}.000\nHi." for n, id in enumerate(ids))
    speakers = [speaker for speaker, _ in parse_turns("WEBVTT\n\n" + "\n\n".join(body))]
    assert speakers == ["Ann (Ops)", "Unknown speaker", "Bo"]


def make_youtube_vtt(*lines):
    blocks, previous_line = ["WEBVTT\nKind: captions\nLanguage: en"], " "
    for n, line in enumerate(lines):
        tagged = "".join(
            f"<00:00:0{n}.{k}00><c> {word}</c>" if k else word
            for k, word in enumerate(line.split())
        )
        blocks.append(f"00:00:0{n}.000 --> 00:00:0{n}.990 align:start\n{previous_line}\n{tagged}")
        blocks.append(f"00:00:0{n}.990 --> 00:00:0{n + 1}.000 align:start\n{line}\n ")
        previous_line = line
    return "\n\n".join(blocks[:-1]) + "\n"


def test_youtube_keeps_spoken_repeats_and_one_word_lines():
    text = make_youtube_vtt("[Music]", "no", "no", "we have", "350", "we have", "we have")
    assert parse_turns(text) == [("Speaker", "no no we have 350 we have we have")]
    assert parse_start_times(text)["have"] == 3.1


def test_youtube_with_whitespace_lines_trimmed():
    text = make_youtube_vtt("well", "we have", "some").replace("\n \n", "\n\n")
    assert parse_turns(text) == [("Speaker", "well we have some")]


def test_youtube_with_trailing_whitespace_line():
    assert parse_turns(make_youtube_vtt("well", "we have") + "  \n") == [
        ("Speaker", "well we have")
    ]


def test_youtube_turn_markers_alternate_speakers():
    assert parse_turns(make_youtube_vtt("is it", "&gt;&gt; it is", "so &gt;&gt; good")) == [
        ("Speaker 1", "is it"),
        ("Speaker 2", "it is so"),
        ("Speaker 1", "good"),
    ]


@pytest.mark.parametrize(
    "cues",
    [
        ("[Ann] Is it", "done?", "[Bo] Yes."),
        ("[Ann]\nIs it done?", "[Door slams]", "[Bo]\nYes."),
        ("(Ann)\nIs it", "(Ann)\ndone?\n(Bo)\nYes."),
        ("(Ann)\nIs it done?\n\n(Bo)\nYes.",),
        (">> Ann: Is it done? >> Bo: Yes.",),
        ("- Ann: Is it done?\n- Bo: Yes.",),
        ("Ann: Is it done?\nBo: Yes.", ""),
    ],
)
def test_speaker_label_syntaxes(cues):
    assert parse_turns(make_srt(*cues)) == [("Ann", "Is it done?"), ("Bo", "Yes.")]


def test_dash_markers_alternate_speakers_with_a_notice():
    notices = []
    parse_words(make_srt("- Done?\n- Yes."), notices.append)
    assert parse_turns(make_srt("- Done?\n- Yes.")) == [
        ("Speaker 1", "Done?"),
        ("Speaker 2", "Yes."),
    ]
    assert "no speaker names" in notices[0]


def test_srt_with_dots_duplicate_ids_and_no_blank_lines():
    text = "7\n0:00:01.5 --> 0:00:02.0\nOne.\n7\n00:00:03,000-->00:00:04,000\nTwo.\n"
    text += "00:00:05,000 --> 00:00:06,000\n3"
    assert parse_start_times(text) == {"One.": 1.5, "Two.": 3.0, "3": 5.0}


def test_word_times_are_interpolated_across_the_cue():
    (_, first), (_, second) = parse_words(make_srt("one three"))
    assert (first.start, first.end, second.start, second.end) == (2.0, 2.8, 2.8, 4.0)
    assert first.estimated


@pytest.mark.parametrize("removed_length", [5, 12, 18, 28, 35])
def test_truncated_file_is_read_with_a_notice(removed_length):
    notices = []
    words = parse_words(make_srt("One.", "Two.")[:-removed_length], notices.append)
    assert [word.word for _, word in words] == ["One."]
    assert "truncated" in notices[0]


def test_invalid_timing_error_has_the_line_number():
    with pytest.raises(LivegistError, match="line 6"):
        parse_words(make_srt("One.", "Two.", "Three.").replace("00:00:06,000\nTwo", "oops\nTwo"))


def test_subviewer_captions():
    text = "0:00:00.500,0:00:02.000\nthe roof[br]leaks\n\n0:00:02.000,0:00:04.250\nagain\n"
    words = [word for _, word in parse_words(text)]
    assert [word.word for word in words] == ["the", "roof", "leaks", "again"]
    assert (words[0].start, words[-1].end) == (0.5, 4.25)


def test_subviewer_captions_with_names():
    text = "0:00:00.000,0:00:02.000\nAnn: Done?\n\n0:00:02.000,0:00:04.000\nBo: Yes.\n"
    assert parse_turns(text) == [("Ann", "Done?"), ("Bo", "Yes.")]


@pytest.mark.parametrize(
    ("line", "count", "seconds", "expected_count"),
    [
        ("Thank you.", 3, 19, 1),
        ("Please like and subscribe.", 5, 2, 1),
        ("Can you hear me?", 3, 2, 3),
        ("No.", 6, 1, 6),
    ],
)
def test_only_a_recognizer_loop_is_dropped(line, count, seconds, expected_count):
    text = "".join(
        f"00:00:{n * seconds:02},000 --> 00:00:{(n + 1) * seconds:02},000\n{line}\n\n"
        for n in range(count)
    )
    notices = []
    assert [word.word for _, word in parse_words(text, notices.append)] == (
        line.split() * expected_count
    )
    assert len(notices) == (expected_count < count)
