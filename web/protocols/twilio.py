"""Twilio Media Streams. Each of a call's two 8 kHz mu-law tracks is a speaker."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

import av
import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from ...processors.errors import LivegistError
from ...processors.events import MAX_SECONDS
from ...streams.audio.pcm import fill_gap, get_pcm_duration
from ...streams.gateway.audio.connector import StreamConnector
from ...streams.gateway.audio.stream import SpeakerStream
from ...streams.gateway.identifiers import validate_name
from ..auth import Access, Authorizer
from ..decoding import decode_json
from .websocket import WebSocketConnection, parse_options

SAMPLE_RATE = 8000
_START_TIMEOUT_SECONDS = 10
# A timestamp gap between these is packet loss, filled with silence. A longer one is a pause.
_MAX_JITTER_SECONDS = 0.06
_MAX_FILLED_GAP_SECONDS = 1.0
_DEFAULT_SPEAKERS = {"inbound": "Caller", "outbound": "Agent"}

type TrackName = Literal["inbound", "outbound"]


class _MediaFormat(Struct, rename="camel"):
    encoding: Literal["audio/x-mulaw"] = "audio/x-mulaw"
    sample_rate: Literal[8000] = 8000
    channels: Literal[1] = 1


class _Start(Struct, rename="camel"):
    call_sid: str
    tracks: set[TrackName] = msgspec.field(default_factory=lambda: {"inbound"})
    custom_parameters: dict[str, str] = {}
    media_format: _MediaFormat | None = None


class _Media(Struct):
    timestamp: Annotated[int, Meta(ge=0, le=MAX_SECONDS * 1000)]
    payload: bytes
    track: TrackName = "inbound"


class _Message(Struct):
    event: str
    start: _Start | None = None
    media: _Media | None = None


class _Track:
    """Twilio omits audio that it lacks, so timestamps determine the time, not sample counts."""

    def __init__(self, stream: SpeakerStream) -> None:
        self.stream = stream
        self._decoder = av.AudioCodecContext.create("pcm_mulaw", "r")
        self._decoder.sample_rate, self._decoder.layout = SAMPLE_RATE, "mono"
        self._position: float | None = None

    async def push_media(self, media: _Media, call_start: float) -> None:
        frames = self._decoder.decode(av.Packet(media.payload))
        pcm = b"".join(frame.to_ndarray().astype("<i2").tobytes() for frame in frames)
        timestamp = media.timestamp / 1000
        if self._position is None or timestamp - self._position >= _MAX_FILLED_GAP_SECONDS:
            self._position = timestamp
        pcm = fill_gap(pcm, timestamp - self._position, SAMPLE_RATE, max_jitter=_MAX_JITTER_SECONDS)
        await self.stream.buffer.put(pcm, call_start + self._position)
        self._position += get_pcm_duration(pcm, SAMPLE_RATE)


async def serve_twilio(
    request: web.Request, authorizer: Authorizer, connector: StreamConnector
) -> web.StreamResponse:
    """Twilio allows no query string, so the token arrives as a custom parameter."""
    client = WebSocketConnection()
    async with client.accept(request):
        messages = (
            decode_json(frame, _Message, "a Twilio message") async for frame in client.read_frames()
        )
        start = await _receive_start(messages)
        parameters = {**request.query, **start.custom_parameters}
        granted = authorizer.get_token_access(parameters.get("token"))
        if Access.WRITE not in granted | authorizer.get_request_access(request):
            raise LivegistError("the custom parameter 'token' is missing or invalid")
        options = parse_options(parameters, start.call_sid)
        tracks: dict[TrackName, _Track] = {}
        async with connector.pool.reserve_streams(len(start.tracks)) as recognizer:
            call_ended = False
            try:
                for name in sorted(start.tracks):
                    speaker = parameters.get(name, _DEFAULT_SPEAKERS[name])
                    options = replace(options, speaker=validate_name(speaker, "the speaker name"))
                    stream = await connector.open_stream(recognizer, options, SAMPLE_RATE, client)
                    tracks[name] = _Track(stream)
                call_ended = await _receive_media(messages, tracks)
            finally:
                # Without `stop`, the call may continue on a new connection.
                await connector.close_streams(
                    *(track.stream for track in tracks.values()),
                    end_meeting=call_ended and options.is_standalone,
                )
    return client.response


async def _receive_start(messages: AsyncIterator[_Message]) -> _Start:
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_TIMEOUT_SECONDS):
            async for message in messages:
                if message.start:
                    return message.start
                if message.event != "connected":
                    break
    raise LivegistError("expected Twilio's start message")


async def _receive_media(
    messages: AsyncIterator[_Message], tracks: dict[TrackName, _Track]
) -> bool:
    """Return whether the stream ended with a `stop` message."""
    call_start = None
    async for message in messages:
        if message.event == "stop":
            return True
        if (media := message.media) and media.payload:
            if not (track := tracks.get(media.track)):
                raise LivegistError(f"the stream has no {media.track} track")
            if call_start is None:
                call_start = max(0.0, track.stream.session.current_time - media.timestamp / 1000)
            await track.push_media(media, call_start)
    return False
