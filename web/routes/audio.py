"""WebSocket routes that accept live audio."""

from typing import Annotated

from aiohttp import web
from msgspec import Meta

from ...streams.gateway.audio.connector import StreamConnector
from ..auth import Access, Authorizer
from ..protocols.microphone import AudioFormat, serve_microphone
from ..protocols.twilio import serve_twilio
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()


class _AudioQuery(AudioFormat):
    speaker: Annotated[str, Meta(description="default: 'Speaker 1', 'Speaker 2' and so on")] = ""
    record: Annotated[bool, Meta(description="record this stream's audio")] = False
    diarize: Annotated[bool, Meta(description="label the speakers within this stream")] = False


@routes.add("GET", f"{MEETING_PATH}/audio", Access.SPEAK, query=_AudioQuery, status=101)
async def stream_audio(request: web.Request, meeting: str, connector: StreamConnector) -> object:
    """WebSocket: send mono 16-bit little-endian PCM in binary frames."""
    return await serve_microphone(request, meeting, connector)


@routes.add("GET", "/twilio", Access.PUBLIC, status=101)
async def stream_twilio(
    request: web.Request, authorizer: Authorizer, connector: StreamConnector
) -> object:
    """WebSocket: Twilio Media Streams. The token is the custom parameter `token`."""
    return await serve_twilio(request, authorizer, connector)
