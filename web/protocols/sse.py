"""Server-sent events. An event id is `EPOCH-SEQ`, so a stream can resume without a gap."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from aiohttp import web

from ...streams.gateway.messages import EncodedMessage

# A subscriber that reads nothing for this long is disconnected. It can resume.
WRITE_TIMEOUT_SECONDS = 60
# The second header disables nginx's response buffering.
_HEADERS = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}


def format_event_id(epoch: str, seq: int) -> str:
    return f"{epoch}-{seq}"


def parse_event_id(epoch: str, event_id: str) -> int | None:
    """Return the `seq`, or None if `event_id` is malformed or from another epoch."""
    match = re.fullmatch(rf"{epoch}-([0-9]{{1,18}})", event_id)
    return int(match[1]) if match else None


async def stream_batches(
    request: web.Request, batches: AsyncGenerator[list[EncodedMessage]], epoch: str, reset: bool
) -> web.StreamResponse:
    """With `reset`, first tell the client to discard its state."""
    response, epoch_bytes = web.StreamResponse(headers=_HEADERS), epoch.encode()
    with suppress(ConnectionError):
        await response.prepare(request)
        await response.write(b"retry: 1000\n\n")
        if reset:
            await response.write(b"id: %b-0\nevent: reset\ndata: {}\n\n" % epoch_bytes)
        try:
            async with aclosing(batches):
                async for batch in batches:
                    data = b"".join([_encode_event(epoch_bytes, message) for message in batch])
                    async with asyncio.timeout(WRITE_TIMEOUT_SECONDS):
                        await response.write(data or b":\n\n")
        except TimeoutError:
            if request.transport:
                request.transport.abort()
    return response


def _encode_event(epoch: bytes, message: EncodedMessage) -> bytes:
    id_line = b"id: %b-%d\n" % (epoch, message.seq) if message.seq else b""
    return b"%bevent: %b\ndata: %b\n\n" % (id_line, message.type.encode(), message.data)
