"""The audio socket: the client sends 16-bit PCM and commands, and may request acknowledgements."""

import asyncio
from typing import Annotated

from aiohttp import WSCloseCode, web
from msgspec import Meta, Struct

from ...processors.errors import LivegistError
from ...processors.events import Seconds
from ...streams.gateway.audio.connector import StreamConnector
from ...streams.gateway.audio.resumable import ResumableStream
from ...streams.gateway.audio.stream import SpeakerStream
from ...streams.gateway.errors import ConflictError, UnavailableError
from ..decoding import decode_json, decode_query
from .websocket import WebSocketConnection, parse_options

MAX_CLIENT_BUFFER_SECONDS = 120
# Acknowledgements are also the heartbeat by which a client detects a dead connection.
_ACKNOWLEDGEMENT_INTERVAL_SECONDS = 0.5


class AudioFormat(Struct):
    sample_rate: float = 16000
    buffered: Annotated[float, Meta(description="seconds since the first frame was captured")] = 0
    ack: Annotated[bool, Meta(description="acknowledge audio once its words are stored")] = False
    resume: Annotated[
        str, Meta(max_length=64, description="the id of an interrupted stream; implies ack")
    ] = ""


class _Command(Struct, forbid_unknown_fields=True):
    start: Seconds | None = None
    flush: bool = False
    eof: bool = False


class _MicrophoneConnection(WebSocketConnection):
    resumable: ResumableStream | None = None

    async def send_acknowledgements(self, stream: ResumableStream) -> None:
        """Run until cancelled, or until the meeting ends."""
        while stream.buffer.closed or not stream.positions.is_revoked:
            await asyncio.sleep(_ACKNOWLEDGEMENT_INTERVAL_SECONDS)
            await self.send_json({"stored": stream.stored_until})
        await stream.disconnect("the meeting has ended")

    async def disconnect(self, reason: str) -> None:
        if stream := self.resumable:
            await self.send_json({"stored": stream.stored_until})
            if isinstance(stream.error, UnavailableError):
                await self._close(WSCloseCode.TRY_AGAIN_LATER, reason)
        await super().disconnect(reason)


async def serve_microphone(
    request: web.Request, meeting: str, connector: StreamConnector
) -> web.StreamResponse:
    client = _MicrophoneConnection()
    # A browser cannot read the cause of a failed handshake, so errors are sent as close reasons.
    async with client.accept(request), connector.pool.reserve_streams() as recognizer:
        options = parse_options({**request.query, "meeting": meeting}, meeting)
        query = decode_query(request, AudioFormat)
        if not 0 <= query.buffered <= MAX_CLIENT_BUFFER_SECONDS:
            raise LivegistError(f"buffered must be from 0 to {MAX_CLIENT_BUFFER_SECONDS} seconds")
        if not (query.ack or query.resume):
            stream = await connector.open_stream(recognizer, options, query.sample_rate, client)
            await _serve_plain_stream(client, stream, query.buffered)
            return client.response
        try:
            client.resumable = await connector.open_resumable_stream(
                recognizer, options, query.sample_rate, client, query.resume
            )
        except ConflictError as error:
            await client.disconnect(str(error))
        else:
            await _serve_resumable_stream(client, client.resumable)
    return client.response


async def _serve_plain_stream(
    client: WebSocketConnection, stream: SpeakerStream, buffered_seconds: float
) -> None:
    try:
        start = stream.session.current_time - buffered_seconds if buffered_seconds else None
        await client.send_json({"speaker": stream.speaker})
        async for frame in client.read_frames():
            if isinstance(frame, bytes):
                await stream.buffer.put(frame, start)
                start = None
                continue
            command = _decode_command(frame)
            if command.start is not None:
                raise LivegistError("the start command needs ack=1")
            if await _apply_command(client, stream, command):
                break
    finally:
        await stream.close()


async def _serve_resumable_stream(client: _MicrophoneConnection, stream: ResumableStream) -> None:
    await client.send_json(
        {"speaker": stream.speaker, "stream": stream.stream_id, "stored": stream.stored_until}
    )
    acknowledgements = asyncio.create_task(client.send_acknowledgements(stream))
    try:
        async for frame in client.read_frames():
            if isinstance(frame, bytes):
                await stream.put_pcm(frame)
                continue
            command = _decode_command(frame)
            if command.start is not None:
                stream.seek(command.start)
            if await _apply_command(client, stream, command):
                break
        # A client that closes normally, as a browser tab does, will not resend its last audio.
        stream.is_complete = client.peer_close_code in (WSCloseCode.OK, WSCloseCode.GOING_AWAY)
    finally:
        await stream.close()
        acknowledgements.cancel()


async def _discard_frames(client: WebSocketConnection) -> None:
    async for _ in client.read_frames():
        pass


def _decode_command(frame: str) -> _Command:
    return decode_json(frame, _Command, "a start, flush or eof command")


async def _apply_command(
    client: WebSocketConnection, stream: SpeakerStream, command: _Command
) -> bool:
    """Return whether the stream has finished, with all of its audio stored."""
    if command.flush or command.eof:
        await stream.buffer.request_flush()
    # A closed buffer has discarded audio, and whatever closed it also closes the connection.
    if not command.eof or stream.buffer.closed:
        return False
    # Recognising the rest can outlast a client's keep-alive timeout, so pings are still answered.
    reader = asyncio.create_task(_discard_frames(client))
    try:
        await stream.close()
    finally:
        reader.cancel()
        await asyncio.wait([reader])
    if not stream.error:
        await client.send_json({"eof": 1})
    return True
