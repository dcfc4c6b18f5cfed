"""Input past a limit is refused before it is parsed."""

import io
import json
import zipfile

import docx
import pytest

from livegist import summarize
from livegist.processors.errors import LivegistError
from livegist.processors.events import MAX_SPEAKERS
from livegist.streams.transcripts.limits import MAX_LINE_BYTES, MAX_LINE_COUNT, validate_size
from tests.support.transcripts import parse_words


def make_docx(xml):
    template, output = io.BytesIO(), io.BytesIO()
    docx.Document().save(template)
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(output, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"<w:body>", b"<w:body>" + xml))
    return output.getvalue()


def make_word_lines(speakers):
    rows = ({"speaker": f"S{n}", "word": "hi", "start": n, "end": n} for n in speakers)
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize(
    ("paragraph_count", "cause"),
    [(100_001, "100,000 paragraphs"), (1_500_000, "tags and attributes"), (6_000_000, "32 MB")],
)
def test_oversized_document(paragraph_count, cause):
    with pytest.raises(LivegistError, match=cause):
        parse_words(make_docx(b"<w:p/>" * paragraph_count))


def test_line_limit_applies_to_a_document():
    with pytest.raises(LivegistError, match="line 1 exceeds 4 MB"):
        parse_words(make_docx(b"<w:p><w:r><w:t>Ann: %s</w:t></w:r></w:p>" % (b"so " * 1_500_000)))


@pytest.mark.parametrize(
    ("prefix", "unit", "count", "cause"),
    [
        ("Bo: Hi.\nAnn: ", "so ", MAX_LINE_BYTES // 3, "line 2 exceeds 4 MB"),
        ('{"speaker": "A", "word": "', "x", MAX_LINE_BYTES + 1, "line 1 exceeds 4 MB"),
        ("Ann: ", "x", 10_001, "10,001 characters"),
        ("Ann: Hi.", "\n", MAX_LINE_COUNT + 1, "5,000,000 lines"),
    ],
)
def test_oversized_text(prefix, unit, count, cause):
    with pytest.raises(LivegistError, match=cause):
        parse_words(prefix + unit * count)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_may_be_one_long_line(encoding):
    validate_size(json.dumps([{"text": "so " * 500}] * 3000).encode(encoding))


def test_long_word_is_split():
    assert [len(word.word) for _, word in parse_words("Ann: " + "x" * 450)] == [200, 200, 50]


def test_speaker_limit_applies_to_every_format():
    assert len(parse_words(make_word_lines(range(MAX_SPEAKERS)))) == MAX_SPEAKERS
    speakers = range(MAX_SPEAKERS + 1)
    for text in (make_word_lines(speakers), "".join(f"Guest {n}: Hello.\n" for n in speakers)):
        with pytest.raises(LivegistError, match="1001 speakers"):
            parse_words(text)


def test_speaker_limit_applies_to_a_meeting_of_several_files(tmp_path):
    (tmp_path / "a").write_text(make_word_lines(range(600)))
    (tmp_path / "b").write_text(make_word_lines(range(600, 1200)))
    with pytest.raises(LivegistError, match="1200 speakers"):
        summarize([tmp_path / "a", tmp_path / "b"])
