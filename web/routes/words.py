"""Routes that accept already recognised words."""

from functools import partial
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from ...processors.events import Record
from ...streams.gateway.errors import ConflictError
from ...streams.gateway.sessions.posts import PostSubmitter, split_records
from ...streams.gateway.sessions.registry import SessionRegistry
from ...streams.gateway.sessions.runs import RunResolver
from ..auth import Access, Authorizer, Caller
from ..decoding import decode_json, read_body
from ..protocols.jigasi import JigasiAdapter, JigasiEvent, SpeechEdge
from ..protocols.posted_words import PostedSpeech, parse_records, parse_words
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()


class Accepted(Struct, omit_defaults=True):
    """Acknowledges input that is on disk or on the broker."""

    meeting: str | None = None
    words: int | None = None
    runs: Annotated[list[str], Meta(description="the later runs of reused ids that got input")] = []


@routes.add(
    "POST",
    f"{MEETING_PATH}/words",
    Access.SPEAK,
    body=PostedSpeech | list[PostedSpeech],
    response=Accepted,
)
async def post_words(
    request: web.Request,
    caller: Caller,
    meeting: str,
    authorizer: Authorizer,
    runs: RunResolver,
    submitter: PostSubmitter,
) -> Accepted:
    """Add words to a meeting, creating it if necessary. The body may also be JSON Lines.

    A request that failed can be retried; an `Idempotency-Key` header also covers a lost response.
    Words that start an ended meeting's times again begin a new meeting, named in the response.
    """
    body = await read_body(request)
    key = request.headers.get("Idempotency-Key", "").encode(errors="surrogateescape")
    parts = [(meeting, partial(parse_words, body, idempotency_key=key))]
    identity = b"\n".join([request.rel_url.raw_path.encode(), key, body])
    speakers: set[str] = set()
    if caller.guest:
        if (session := await runs.open_latest_run(meeting)).meeting != meeting:
            raise ConflictError("a later meeting has this id; ask for a new invitation")
        speakers = {record.speaker for record in parse_words(body, session.get_write_position())}
    async with authorizer.permit_speech(caller, speakers):
        word_counts = await submitter.submit_parts(identity, parts)
    return Accepted(*word_counts.popitem())


@routes.add("POST", "/api/records", Access.WRITE, body=Record | list[Record], response=Accepted)
async def post_records(
    request: web.Request, sessions: SessionRegistry, submitter: PostSubmitter
) -> Accepted:
    """Add records of any meetings, in the format of the words topic."""
    records = parse_records(body := await read_body(request))
    # Check every meeting before writing to any.
    for meeting in {record.meeting for record in records}:
        await sessions.open_writable_session(meeting)
    word_counts = await submitter.submit_parts(body, split_records(records))
    new_runs = sorted(word_counts.keys() - {record.meeting for record in records})
    return Accepted(words=sum(word_counts.values()), runs=new_runs)


class _JigasiQuery(Struct):
    timestamp: Annotated[
        SpeechEdge | None, Meta(description="what a SPEECH event's time marks; default: detected")
    ] = None


@routes.add("POST", "/jigasi", Access.WRITE, body=JigasiEvent, response=Accepted)
async def post_jigasi(
    request: web.Request, query: _JigasiQuery, adapter: JigasiAdapter
) -> Accepted:
    """Accept an event from Jitsi's Jigasi."""
    event = decode_json(await read_body(request), JigasiEvent, "a Jigasi event")
    return Accepted(await adapter.handle_event(event, query.timestamp))
