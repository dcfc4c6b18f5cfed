from livegist.processors.events import Line, Note, Segment, TaggedWord, Utterance
from livegist.processors.view import MeetingView
from livegist.web.exports.formats import render_minutes
from livegist.web.exports.settings import ExportSettings


def export_view(view, name, recording=None, **settings):
    data = render_minutes(view, ExportSettings(format=name, **settings), recording)
    return data if name == "audio" else data.decode()


def make_view(*rows, title="Shelves"):
    """One topic that extracts every `(speaker, start, end, text, role)`; row 0 is a decision."""
    utterances, lines = [], []
    for index, (speaker, start, end, text, role) in enumerate(rows):
        words = (TaggedWord(text, start, end, "fluent"),)
        fields = {"speaker": speaker, "start": start, "end": end, "text": text, "words": words}
        utterances.append(Utterance(meeting="m", id=index, question=None, **fields))
        region = None if role == "statement" else 0
        lines.append(Line(index, speaker, start, end, text, 1, 0.5, role, region))
    fields = {"title": title, "keywords": (title,), "extract": tuple(lines)}
    segment = Segment(meeting="m", id=0, start=0, end=end, final=True, **fields)
    decision = Note(meeting="m", id=0, kind="decision", lines=(lines[0],))
    return MeetingView([*utterances, segment, decision])
