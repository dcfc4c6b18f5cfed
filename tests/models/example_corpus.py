"""Labelled meetings built from the bundled example. The labels follow from its script by rule."""

import json
import re
from collections import defaultdict, deque
from itertools import pairwise
from pathlib import Path

import msgspec

import livegist.examples
from livegist.models.corpus import LabelledMeeting
from livegist.models.reference import Reference

EXAMPLES = Path(livegist.examples.__file__).parent
# Ranges of the script's paragraphs. Each half has two agenda items.
FIRST_HALF, SECOND_HALF = slice(0, 3), slice(3, None)
_SALIENT = re.compile(r"decided|decision|agreed? (that|to)|I'll|I will|dollars|problem|charged")
_ENTITY_TYPES = {"tom": "person", "ruth": "person", "mill": "location", "street": "location"}


def _read_paragraphs():
    """Yield each paragraph of the script as a list of (speaker, sentence, timed words)."""
    timed_words = defaultdict(deque)
    for row in map(json.loads, (EXAMPLES / "meeting.jsonl").read_text().splitlines()):
        tag = "filler" if row["word"] in ("um", "uh") else "fluent"
        timed_words[row["speaker"]].append([row["word"], row["start"], row["end"], tag])
    for paragraph in (EXAMPLES / "meeting.txt").read_text().split("\n\n")[1:]:
        yield [
            (speaker, sentence, [timed_words[speaker].popleft() for _ in sentence.split()])
            for speaker, turn in re.findall(r"(\w+): (.+)", paragraph)
            for sentence in re.split(r"(?<=[.?]) ", turn)
        ]


def build_meeting(meeting_id="example", paragraphs=slice(None), timed=True):
    """Return the JSON object of a labelled meeting with one topic for each paragraph."""
    utterances, topics = [], []
    for sentences in list(_read_paragraphs())[paragraphs]:
        topics.append({"start": len(utterances), "end": len(utterances) + len(sentences) - 1})
        utterances += [
            {
                "id": index,
                "speaker": speaker,
                "text": text,
                "words": words if timed else [word[:1] for word in words],
                "question": "other" if text.endswith("?") else None,
            }
            for index, (speaker, text, words) in enumerate(
                sorted(sentences, key=lambda sentence: sentence[2][0][1]), len(utterances)
            )
        ]
    layers = ["questions", "links", "topics", "extracts", "entities"]
    return {
        "id": meeting_id,
        "layers": [*layers, "times", "disfluency"] if timed else layers,
        "utterances": utterances,
        "links": [
            {"source": first["id"], "target": second["id"]}
            for first, second in pairwise(utterances)
            if first["question"] and first["speaker"] != second["speaker"]
        ],
        "topics": topics,
        "extracts": {"gold": [u["id"] for u in utterances if _SALIENT.search(u["text"])]},
        "entities": [
            {"type": _ENTITY_TYPES[word], "utterance": u["id"], "start": index, "end": index}
            for u in utterances
            for index, (word, *_) in enumerate(u["words"])
            if word in _ENTITY_TYPES
        ],
    }


def build_reference(meeting):
    return Reference(msgspec.convert(meeting, LabelledMeeting))


def write_corpus(directory, *meetings):
    directory.mkdir(parents=True, exist_ok=True)
    for meeting in meetings:
        (directory / f"{meeting['id']}.json").write_text(json.dumps(meeting))
    return directory
