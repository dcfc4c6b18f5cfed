"""Zoom's saved captions, Teams, Meet, Otter and plain `Name: text`."""

import io
from pathlib import Path

import docx
import pytest

from livegist.streams.transcripts.model import UnsupportedFormatError
from livegist.streams.transcripts.reader import read_transcript
from tests.support.transcripts import parse_start_times, parse_turns, parse_words

EXPECTED_TURNS = [
    ("Ann Lee", "Is it done?"),
    ("Bo Kim", "Yes, we meet at 10:30"),
    ("Ann Lee", "Good."),
]
LAYOUTS = {
    "plain": ("", "{name}: {text}\n", ""),
    "plain, under a title": ("Weekly sync\nDate: 3 May\n\n", "{name}: {text}\n\n", ""),
    "name above": ("", "{name}:\n{text}\n\n", ""),
    "name in brackets": ("", "[{name}] {text}\n", ""),
    "name and a tab": ("", "{name}\t{text}\n", ""),
    "timestamp first": ("", "[00:00:{s:02}] {name}: {text}\n", ""),
    "bare timestamp first": ("", "00:00:{s:02} {name}: {text}\n", ""),
    "timestamp after name": ("", "{name} (00:{s:02}): {text}\n", ""),
    "timestamp after name, above": ("", "{name} (00:{s:02}):\n{text}\n\n", ""),
    "zoom": ("", "[{name}] 14:05:{s:02}\n{text}\n\n", ""),
    "otter": ("SUMMARY KEYWORDS\nmeet\n\n", "{name}  0:{s:02}  \n{text}\n\n", "Transcribed by https://otter.ai"),
    "otter, edited": ("", "{name} 0:{s:02}\n{wrapped}\n\n", ""),
    "otter, no times": ("", "{name}  \n{text}\n\n", "Transcribed by https://otter.ai"),
    "teams": (
        "Sync\nMay 3, 2025, 10:02AM\n1m 2s\n\nAnn Lee started transcription\n",
        "{name}   0:{s:02}\n{text}\n",
        "Bo Kim stopped transcription",
    ),
    "teams, German": (
        "Sync\n3. Mai 2025, 10:02\n\nAnn Lee Transkription gestartet\n",
        "{name}   0:{s:02}\n{text}\n",
        "Ann Lee Transkription beendet",
    ),
    "teams, Finnish": (
        "Sync\n\nAnn Lee aloitti tallenteen\n",
        "{name}   0:{s:02}\n{text}\n",
        "Ann Lee lopetti tallenteen",
    ),
    "teams, older": ("", "0:0:{s}.0 --> 0:0:{s}.900\n{name}\n{text}\n", ""),
    "teams, pasted": ("", "{name}\n0 minutes {s} seconds\n{text}\n", ""),
    "teams, pasted whole": (
        "",
        "{initials}\n{name}\n0 minutes {s} seconds0:{s:02}\n{name} 0 minutes {s} seconds\n{text}\n",
        "",
    ),
    "teams, Markdown": (
        "**Sync**\n\n![](media/a.png) **Ann Lee** started transcription\n\n",
        '![A face](data:image/png;base64,iVBO){{width="0.3in"}} **{name}** 0:{s:02}\\\n{text}\n\n',
        "![][image1] **Ann Lee** stopped transcription\n\n[image1]: <data:image/png;base64,iVBO>",
    ),
    "fathom": (
        "Sync - May 3\nVIEW RECORDING - 1 min: https://example.com/1\n\n---\n\n",
        "@0:{s:02} - {name} ({initials}@example.com)\n  {wrapped}\n\n",
        "ACTION ITEM: Book a room - WATCH: https://example.com/1?timestamp=6",
    ),
    "fathom, copied": ("", "0:{s:02} - {name}\n  {text}\n\n", ""),
    "meet, older": (
        "Sync (2023-05-03 10:02 GMT+1) - Transcript\nAttendees\nAnn Lee, Bo Kim\nTranscript\n"
        "This editable transcript was computer generated and might contain errors.\n",
        "{name}: {text}\n",
        "Meeting ended after 00:00:12 👋",
    ),
    "meet, Markdown with notes": (
        "# 📝 Notes\n\n## Sync\n\nAttachments: Transcript\n\n### Summary\n\n"
        "Ann Lee: asked about it\n\n"
        "* **Status**: it is done\n\n# 📖 Transcript\n\nMay 3, 2025\n\n## Sync \\- Transcript\n\n"
        "### 00:00:00 {#00:00:00}\n\n",
        "**{name}:** {escaped}  \n",
        "\n### Transcription ended after 00:00:12\n\n"
        "*This editable transcript was computer generated.*",
    ),
}  # fmt: skip


def render_layout(layout):
    header, template, footer = LAYOUTS[layout]
    parts = [
        template.format(
            name=name, text=text, s=3 * n, initials=name[0] + name.split()[1][0],
            wrapped=text.replace(", ", ",\n"), escaped=text.replace(".", "\\."),
        )
        for n, (name, text) in enumerate(EXPECTED_TURNS)
    ]  # fmt: skip
    return [header, *parts, footer]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_text_layouts(layout):
    text = "".join(render_layout(layout))
    assert parse_turns(text) == EXPECTED_TURNS
    if "{s" in LAYOUTS[layout][1]:
        assert parse_start_times(text)["Good."] == 6


@pytest.mark.parametrize(
    "layout", ["teams", "teams, German", "teams, older", "meet, older", "otter, no times"]
)
def test_docx_layouts_with_arbitrary_run_boundaries(layout):
    document, file = docx.Document(), io.BytesIO()
    for part in render_layout(layout):
        paragraph = document.add_paragraph()
        for offset in range(0, len(part.strip()), 4):
            paragraph.add_run(part.strip()[offset : offset + 4])
    document.save(file)
    assert parse_turns(file.getvalue()) == EXPECTED_TURNS


@pytest.mark.parametrize(
    "heading",
    [
        "Weekly sync - Transcript",
        "Weekly sync-20250503_100200-Meeting Recording",
        "**Weekly sync-20250503\\_100200-Meeting Transcript**",
        "Weekly sync\nVIEW RECORDING - 1 min",
    ],
)
def test_title_is_extracted(heading):
    text = "".join([heading, "\n\n", *render_layout("otter, edited")])
    assert read_transcript(text.encode()).title == "Weekly sync"
    assert parse_turns(text) == EXPECTED_TURNS


def test_transcript_in_speech_is_not_a_heading():
    text = "Ann: I read the\ntranscript\nBo: Good.\nAnn: Yes."
    assert parse_turns(text)[0] == ("Ann", "I read the transcript")


def test_wall_clock_times_wrap_at_midnight():
    assert parse_start_times("23:59:58 One.\n23:59:59 Two.\n00:00:01 Three.") == {
        "One.": 0,
        "Two.": 1,
        "Three.": 3,
    }


def test_entries_with_equal_timestamps_keep_file_order():
    text = "[Ann] 10:00:00\nis it done\n\n[Bo] 10:00:00\nit is\n\n[Ann] 10:00:02\ngood\n"
    assert parse_turns(text) == [("Ann", "is it done"), ("Bo", "it is"), ("Ann", "good")]


def test_otter_without_names_or_over_an_hour():
    assert parse_start_times("0:05\nOne.\n\n59:59\nTwo.\n\n1:00:03\nThree.") == {
        "One.": 5,
        "Two.": 3599,
        "Three.": 3603,
    }
    assert parse_turns("One.\n\nTwo.\n\nTranscribed by https://otter.ai\n") == [
        ("Speaker", "One. Two.")
    ]
    assert parse_turns("Speaker 1  0:01\nOne.\n\nUnknown Speaker  0:02\nTwo.")[1] == (
        "Unknown Speaker",
        "Two.",
    )


@pytest.mark.parametrize("separator", [" ", "  "])
def test_speech_ending_in_a_time_is_not_a_header(separator):
    expected = [
        ("Ann", "When?"),
        ("Bo", "10:30"),
        ("Ann", "Or Monday 12:00"),
        ("Bo", "Ann"),
        ("Ann", "Yes."),
    ]
    assert (
        parse_turns(
            "".join(
                f"{speaker}{separator}0:0{n}\n{text}\n\n"
                for n, (speaker, text) in enumerate(expected)
            )
        )
        == expected
    )


def test_short_lines_between_timestamps_are_not_names():
    text = "0:00\nhello there\n0:03\nokay so\n0:05\nI\n0:07\nbye"
    assert parse_turns(text) == [("Speaker", "hello there okay so I bye")]


def test_comma_separated_speech_is_not_a_csv_header():
    assert len(parse_turns("Ann: Each row has a name, text, time\nBo: Yes, fine, good.")) == 2


def test_meet_without_first_timestamp():
    start_times = parse_start_times(
        "Ann: One.\nBo: Two.\n00:05:00\nAnn: Three.\nMeeting ended after 00:05:02"
    )
    assert (start_times["One."], start_times["Three."]) == (0, 300)


def test_interrupted_sentence_extends_to_its_continuation():
    words = parse_words("Ann: I think we\nBo: Yeah.\nAnn: should go.")
    ann_words = [word for speaker, word in words if speaker == "Ann"]
    assert ann_words[2].end == ann_words[3].start


def test_long_silence_does_not_extend_the_preceding_word():
    (_, word), _ = parse_words("Ann  0:00\nWait.\n\nBo  10:00\nBack.")
    assert word.end < 2


def test_text_without_spaces_is_split_into_words():
    text = "田中：はい、予算の「会議」です。\n鈴木：はい。"  # noqa: RUF001
    assert parse_turns(text)[0] == ("田中", "はい、 予算 の 「会議」 です。")


@pytest.mark.parametrize(
    "header",
    [
        "Title: Roof repairs\nAttendees: Ann Lee, Bo Kim\n\n",
        "Call Title: Roof repairs\nCall Date: 3 May\nHost: Ann Lee\nTranscript:\n",
        "Export\nMeeting: Roof repairs\nStart time: 10:02\nCost Centre: Estates\n\nTranscript\n",
        "**Meeting name:** Roof repairs\n**Organizer:** Bo Kim\n",
    ],
)
@pytest.mark.parametrize("layout", ["plain", "otter, edited", "timestamp first"])
def test_header_fields_are_not_speakers(header, layout):
    text = "".join([header, *render_layout(layout)])
    assert parse_turns(text) == EXPECTED_TURNS
    assert read_transcript(text.encode()).title == "Roof repairs"


def test_recurring_field_name_is_a_speaker():
    text = "Date: 3 May\nOrganizer: I was there.\nGuest: When?\nOrganizer: At noon."
    assert parse_turns(text)[0][1] == "I was there."


@pytest.mark.parametrize(
    "text",
    [
        "Roof\nMay 3\nRoom 2\n**Ann Lee:** Is it done?\n**kim:** Yes.\n**Ann Lee:** Good.",
        "Ann Lee: Is it\ndone?\nkim: Yes,\nit is.\nAnn Lee: Good,\nthanks.\nkim: Bye\nnow.",
    ],
)
def test_lower_case_name_is_a_speaker(text):
    assert [speaker for speaker, _ in parse_turns(text)][:3] == ["Ann Lee", "kim", "Ann Lee"]


@pytest.mark.parametrize(
    "text",
    [
        "Caller: It is 5500 0000 0000 0004.",
        "Agent: Your number?\nCaller: (020) 7946-0958, or 07700 900123.",
        "Agent: Order?\nCaller: AB-1234567, for $1,250.00 on 03/05/2025.",
        "[00:01] Ann: It is 12 14 16 18 20 22 24 26.",
    ],
)
def test_spoken_numbers_are_speech(text):
    assert parse_turns(text)[-1][1] == text.rpartition(": ")[2]


@pytest.mark.parametrize(
    "text",
    [
        "14:00:05\t From  Ann Lee : Hello\n14:00:09\t From  Bo  to  Ann Lee(Privately) : Hi\n",
        "14:00:05 From Ann Lee to Everyone:\n\tHello\n\tall\n14:00:09 From Bo to Everyone:\n\tHi\n",
        "2025-05-03 14:00:05 From Ann Lee to Bo(direct message):\n\tHello\n",
        "14:00:05 Von Ann Lee an Alle:\n\tHallo\n14:00:09 Von Bo an Alle:\n\tJa\n",
        '"14:00:05"," From Ann Lee : Hello"\n"14:00:09"," From Bo : Hi"\n',
        "00:01:05\tAnn Lee:\tHello\n00:02:09\tBo:\tHi\n",
        "00:00:10.100,00:00:13.100\nAnn: Hello\n\n00:00:40.000,00:00:43.000\nBo: Hi\n",
    ],
)
def test_chat_logs_are_rejected(text):
    with pytest.raises(UnsupportedFormatError, match="chat log"):
        parse_words(text)


def test_name_particle_is_not_a_chat_sender():
    text = "00:00:01 De Silva: Ready?\n00:00:03 Van Dam: Yes."
    assert parse_turns(text) == [("De Silva", "Ready?"), ("Van Dam", "Yes.")]


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\n\nThe shelves are late. Note: we open in April.\n\nAnn",
        "From: Ann\nTo: Bo\nSubject: Shelves\n\nThey are late.",
        "name: app\nservices:\n  - name: web\n    image: web\n  - name: db\n    image: db\n",
        "def f(x):\n    try:\n        return x[0]\n    except E:\n        pass\n",
        "<html><body><p>Ann: hello</p></body></html>",
        "id,price\n1,2.5\n2,3.5\n",
        '{"name": "app", "version": "1.0"}',
        "[1, 2, 3]",
        "10:00:01 INFO: listening on 0.0.0.0:80\n10:00:02 INFO: GET /a?b=1 200 0.003\n",
        "SPEAKER rec 1 0.50 2.10 <NA> <NA> ann <NA> <NA>\n",
        "00:00:10.100,00:00:13.100\nAnn Lee: see the link\n",
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    ],
)
def test_other_file_types_are_rejected(text):
    with pytest.raises(UnsupportedFormatError, match="not a"):
        parse_words(text)


@pytest.mark.parametrize(
    "name", ["examples/README.md", "examples/tools/voice_meeting.py", "docker-compose.yml"]
)
def test_documentation_and_source_files_are_rejected(name):
    with pytest.raises(UnsupportedFormatError):
        parse_words((Path(__file__).parents[3] / name).read_bytes())


def test_spelling_variants_of_a_name_are_merged():
    text = (
        "Zoë: One.\nBo: Two.\nZOË: Three.\n\x1b[32mBo: Four.\x1b[0m\nZoe\u0308 : Five.\nZoë: Six."
    )
    assert [speaker for speaker, _ in parse_turns(text)] == ["Zoë", "Bo", "Zoë", "Bo", "Zoë"]


def test_decomposed_accents_are_composed():
    assert parse_turns("Zoe\u0308: A cafe\u0301.") == [("Zo\xeb", "A caf\xe9.")]
