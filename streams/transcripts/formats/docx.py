"""Extracts the text of a Word document."""

import io
import re
import zipfile

from ....processors.errors import LivegistError
from ..model import UnsupportedFormatError

MAX_UNCOMPRESSED_MB = 256
MAX_XML_MB = 32
# A parsed tag or attribute takes up to 200 bytes. A Teams turn with its picture has about 150.
MAX_XML_NODES = 1_500_000
MAX_PARAGRAPHS = 100_000

_XML_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<")


def extract_docx_text(data: bytes) -> str:
    """Return the paragraphs, with tables as rows of tab-separated cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _validate_archive(archive)
        return _read_blocks(data)
    except LivegistError:
        raise
    except Exception as error:  # The zip, zlib and XML layers have no narrower common base class.
        raise LivegistError("the document is damaged, or is not a .docx file") from error


def _validate_archive(archive: zipfile.ZipFile) -> None:
    """Bound the XML before python-docx builds its tree, which is many times larger."""
    members = archive.infolist()
    if not any(member.filename.startswith("word/") for member in members):
        raise UnsupportedFormatError(
            "not a recording or a transcript; extract an archive, or save a spreadsheet as CSV"
        )
    if sum(member.file_size for member in members) > MAX_UNCOMPRESSED_MB * 2**20:
        raise LivegistError(f"the document exceeds {MAX_UNCOMPRESSED_MB} MB uncompressed")
    byte_count = node_count = 0
    for member in members:
        with archive.open(member) as stream:
            if not _XML_START.match(head := stream.read(1024)):
                continue
            byte_count += member.file_size
            if byte_count > MAX_XML_MB * 2**20:
                raise LivegistError(f"the document's XML exceeds {MAX_XML_MB} MB uncompressed")
            node_count += sum(map((head + stream.read()).count, b"<="))
    if node_count > MAX_XML_NODES:
        raise LivegistError(f"the document's XML exceeds {MAX_XML_NODES:,} tags and attributes")


def _read_blocks(data: bytes) -> str:
    import docx
    from docx.table import Table

    document = docx.Document(io.BytesIO(data))
    if document.element.xpath("count(.//w:p)") > MAX_PARAGRAPHS:
        raise LivegistError(f"the document exceeds {MAX_PARAGRAPHS:,} paragraphs")
    return "\n\n".join(
        "\n".join("\t".join(" ".join(c.text.split()) for c in row.cells) for row in block.rows)
        if isinstance(block, Table)
        else block.text
        for block in document.iter_inner_content()
    )
