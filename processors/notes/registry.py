"""The published notes that can still be revised or withdrawn."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from ..events import Line, Note, NoteKind, Suggestion
from ..summary.mmr import cosine_similarity

# Two notes of one kind that are this similar state the same thing.
DUPLICATE_SIMILARITY = 0.5
# Beyond this number, the oldest suggestion or else the oldest note becomes final.
MAX_ENTRIES = 60


class Detection(Struct):
    kind: NoteKind
    probability: float
    confident: bool
    terms: dict[str, float]
    lines: tuple[Line, ...]
    owner: str | None = None
    due: str | None = None


class Entry(Struct, array_like=True):
    """`id` counts notes if `confident`, and suggestions otherwise."""

    kind: NoteKind
    confident: bool
    id: int
    revision: int
    probability: float
    terms: dict[str, float]
    owner: str | None
    last_utterance_id: int

    def create_event(self, meeting: str) -> Note | Suggestion:
        event_type = Note if self.confident else Suggestion
        return event_type(
            meeting=meeting, id=self.id, revision=self.revision, kind=self.kind, lines=()
        )


class NoteRegistry(Struct):
    entries: list[Entry] = []
    note_count: int = 0
    suggestion_count: int = 0

    def add_detection(self, meeting: str, detection: Detection) -> Iterator[Note | Suggestion]:
        """Publish `detection`, as a revision if it restates an entry."""
        previous = self._find_duplicate(detection)
        # The last statement of a decision is the one that stands.
        supersedes = detection.confident and detection.kind == "decision"
        if previous and detection.probability <= previous.probability and not supersedes:
            return
        if previous and previous.confident == detection.confident:
            self.entries.remove(previous)
            id_, revision = previous.id, previous.revision + 1
        else:
            if previous:
                yield self.withdraw_entry(meeting, previous)
            id_, revision = self.note_count if detection.confident else self.suggestion_count, 0
            self.note_count += detection.confident
            self.suggestion_count += not detection.confident
        kind, lines, owner = detection.kind, detection.lines, detection.owner
        entry = Entry(
            kind,
            detection.confident,
            id_,
            revision,
            detection.probability,
            detection.terms,
            owner,
            lines[-1].utterance,
        )
        self.entries.append(entry)
        if len(self.entries) > MAX_ENTRIES:
            self.entries.remove(min(self.entries, key=lambda other: other.confident))
        yield replace(entry.create_event(meeting), lines=lines, owner=owner, due=detection.due)

    def withdraw_entry(self, meeting: str, entry: Entry) -> Note | Suggestion:
        self.entries.remove(entry)
        entry.revision += 1
        return replace(entry.create_event(meeting), withdrawn=True)

    def _find_duplicate(self, detection: Detection) -> Entry | None:
        """The same task for two owners is two action items."""
        key = detection.kind, detection.owner
        entries = [entry for entry in self.entries if (entry.kind, entry.owner) == key]
        return find_most_similar(entries, detection.terms, DUPLICATE_SIMILARITY)


def find_most_similar(
    entries: list[Entry], terms: Mapping[str, float], threshold: float
) -> Entry | None:
    best = max(entries, key=lambda entry: cosine_similarity(entry.terms, terms), default=None)
    return best if best and cosine_similarity(best.terms, terms) >= threshold else None
