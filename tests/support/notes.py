"""Hand-built events of one call, with notes of several lines."""

from livegist.processors.events import Line, Note, Segment, Status, TaggedWord, Utterance

MEETING = "call"
NAMES = {"S1": "Ines", "S2": "Omar"}
ROWS = (
    ("S1", "My boiler stopped working last night."),
    ("S2", "The pump on that model fails often."),
    ("S2", "We could replace the whole unit."),
    ("S1", ""),
    ("S2", "It is cheaper than a repair."),
    ("S1", "The cat is on the table again."),
    ("S2", "The warranty covers half."),
    ("S1", "Yes, let's do that."),
    ("S1", "Can you send a quote by Monday?"),
    ("S2", "Sure, will do."),
    ("S1", "The flue is very old."),
    ("S1", "Does it need a permit?"),
    ("S2", "An engineer is booked for Tuesday."),
)


def make_lines(*ids, question_id=None):
    """Utterance `i` starts at `5 * i` seconds."""
    lines = []
    for id_ in ids:
        speaker, text = ROWS[id_]
        role = "question" if id_ == question_id else "statement"
        lines.append(Line(id_, speaker, 5 * id_, 5 * id_ + 4, text, len(text.split()), 0.5, role))
    return tuple(lines)


def make_note(id_, kind, *line_ids, event_type=Note, question_id=None, **fields):
    """A note without `line_ids` is withdrawn."""
    lines = make_lines(*line_ids, question_id=question_id)
    return event_type(
        meeting=MEETING, id=id_, kind=kind, lines=lines, withdrawn=not lines, **fields
    )


def make_status(state="ended", names=NAMES, **fields):
    counts = dict.fromkeys(("late_words", "links", "notes", "segments", "utterances"), 0)
    return Status(
        meeting=MEETING, id=0, state=state, title=None, names=names, english=True, duration=64,
        words=70, **counts, **fields,
    )  # fmt: skip


def make_segment(extract):
    return Segment(
        meeting=MEETING, id=0, start=0, end=64, title="Boiler", keywords=(), extract=extract,
        final=True,
    )  # fmt: skip


def make_utterances():
    utterances = []
    for line in make_lines(*range(len(ROWS))):
        words = tuple(TaggedWord(w, line.start, line.end, "fluent") for w in line.text.split())
        fields = {name: getattr(line, name) for name in ("speaker", "start", "end", "text")}
        utterances.append(
            Utterance(meeting=MEETING, id=line.utterance, question=None, words=words, **fields)
        )
    return utterances
