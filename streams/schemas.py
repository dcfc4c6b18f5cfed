"""JSON Schemas and an AsyncAPI document of the topics, generated from their message types.

`python -m livegist.streams.schemas DIRECTORY` writes them.
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec

from ..processors.events import Link, Note, Record, Segment, Status, Suggestion, Utterance
from .kafka.audio_messages import AudioRecord
from .kafka.client.topics import Topics
from .kafka.messages import Forget, Reject
from .kafka.settings import KafkaSettings

_MEETING_KEY = "The meeting's id."
_EVENT_KEY = "`MEETING/TYPE/ID`. The highest `revision` wins, and a null value deletes the key."


class _Channel(NamedTuple):
    types: tuple[type, ...]
    action: str
    key: str
    description: str


_CHANNELS = {
    "audio": _Channel(get_args(AudioRecord), "receive", _MEETING_KEY, "Audio to recognise."),
    "words": _Channel(
        (*get_args(Record), Forget), "receive", _MEETING_KEY, "Each meeting's log of words."
    ),
    "utterances": _Channel((Utterance,), "send", _EVENT_KEY, "The tagged transcript."),
    "links": _Channel((Link,), "send", _EVENT_KEY, "Questions and their answers."),
    "summaries": _Channel(
        (Segment, Note, Suggestion, Status), "send", _EVENT_KEY, "All that a dashboard needs."
    ),
    "rejects": _Channel((Reject,), "send", "The rejected record's key.", "Rejected records."),
}


def build_documents() -> dict[str, str]:
    """Return the text of each file, by file name."""
    files = {
        f"{name}.schema.json": _build_schema(name, channel) for name, channel in _CHANNELS.items()
    }
    files["asyncapi.json"] = _build_asyncapi()
    return {name: json.dumps(document, indent=2) + "\n" for name, document in files.items()}


def _build_components(types: tuple[type, ...], section: str) -> tuple[list[Any], dict[str, Any]]:
    """Return references and schemas in draft 7, which AsyncAPI and schema registries read."""
    references, schemas = msgspec.json.schema_components(
        types, ref_template=f"#/{section}/{{name}}"
    )
    for schema in schemas.values():
        if "prefixItems" in schema:
            schema["items"] = schema.pop("prefixItems")
    return list(references), schemas


def _build_schema(name: str, channel: _Channel) -> dict[str, Any]:
    references, schemas = _build_components(channel.types, "definitions")
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": getattr(Topics(KafkaSettings()), name),
        "description": channel.description,
        "oneOf": references,
        "definitions": schemas,
    }


def _build_asyncapi() -> dict[str, Any]:
    defaults = KafkaSettings()
    types = tuple(dict.fromkeys(cls for channel in _CHANNELS.values() for cls in channel.types))
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "livegist",
            "version": "1",
            "description": "Live, extractive summaries of meetings and calls.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": defaults.servers[0], "protocol": "kafka"}},
        "channels": {
            name: {
                "address": getattr(Topics(defaults), name),
                "description": channel.description,
                "messages": {cls.__name__: _build_message(cls, channel) for cls in channel.types},
            }
            for name, channel in _CHANNELS.items()
        },
        "operations": {
            channel.action + name.title(): {
                "action": channel.action,
                "channel": {"$ref": f"#/channels/{name}"},
            }
            for name, channel in _CHANNELS.items()
        },
        "components": {"schemas": _build_components(types, "components/schemas")[1]},
    }


def _build_message(message_type: type, channel: _Channel) -> dict[str, Any]:
    return {
        "payload": {"$ref": f"#/components/schemas/{message_type.__name__}"},
        "bindings": {"kafka": {"key": {"type": "string", "description": channel.key}}},
    }


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    output_directory.mkdir(parents=True, exist_ok=True)
    for file_name, text in build_documents().items():
        (output_directory / file_name).write_text(text, encoding="utf-8")
