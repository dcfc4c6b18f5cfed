"""The connection handling and options that the audio WebSocket protocols share."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from ...processors.errors import LivegistError
from ...streams.gateway.audio.client import ConnectionOptions, RecognitionResult
from ...streams.gateway.errors import UnavailableError
from ...streams.gateway.identifiers import validate_name

MAX_FRAME_BYTES = 2**20
SHUTDOWN_REASON = "the server is stopping"
# Tells the client not to reconnect.
DISCONNECTED_CLOSE_CODE = 4000
_MAX_CLOSE_REASON_BYTES = 123
_SEND_TIMEOUT_SECONDS = 10
_PONG_TIMEOUT_SECONDS = 2
_CLOSE_TYPES = (WSMsgType.CLOSE, WSMsgType.CLOSING, WSMsgType.CLOSED)


class WebSocketConnection:
    """An `AudioClient`. A protocol that returns results overrides `send_result`."""

    def __init__(self, subprotocols: tuple[str, ...] = ()) -> None:
        self.response = web.WebSocketResponse(
            protocols=subprotocols,
            max_msg_size=MAX_FRAME_BYTES + 1,
            heartbeat=40,
            timeout=2,
            compress=False,
            autoping=False,
        )
        self.peer_close_code: int | None = None
        self._frame_received = asyncio.Event()
        self._send_failed = False

    @asynccontextmanager
    async def accept(self, request: web.Request) -> AsyncIterator[None]:
        """Complete the handshake. A `LivegistError` in the block becomes the close reason."""
        await self.response.prepare(request)
        request.app[OPEN_CONNECTIONS].add(self)
        try:
            yield
        except UnavailableError as error:
            await self._close(WSCloseCode.TRY_AGAIN_LATER, str(error))
        except LivegistError as error:
            await self._close(WSCloseCode.POLICY_VIOLATION, str(error))
        else:
            await self._close(WSCloseCode.OK, "")
        finally:
            request.app[OPEN_CONNECTIONS].discard(self)

    async def read_frames(self) -> AsyncIterator[bytes | str]:
        while (message := await self.response.receive()).type not in _CLOSE_TYPES:
            self._frame_received.set()
            if message.type in (WSMsgType.BINARY, WSMsgType.TEXT):
                yield message.data
            elif message.type == WSMsgType.PING:
                with suppress(ConnectionError):
                    await self.response.pong(message.data)
        if message.type == WSMsgType.CLOSE:
            self.peer_close_code = message.data

    async def is_responsive(self) -> bool:
        """Send a ping, and return whether a pong or any other frame follows."""
        self._frame_received.clear()
        with suppress(ConnectionError, TimeoutError):
            async with asyncio.timeout(_PONG_TIMEOUT_SECONDS):
                await self.response.ping()
                await self._frame_received.wait()
        return self._frame_received.is_set()

    async def send_json(self, message: object) -> None:
        """Ignore failures, so that a disconnected client's buffered audio is still recognised."""
        if not self._send_failed:
            try:
                async with asyncio.timeout(_SEND_TIMEOUT_SECONDS):
                    await self.response.send_frame(msgspec.json.encode(message), WSMsgType.TEXT)
            except ConnectionError, TimeoutError:
                self._send_failed = True

    async def send_result(self, result: RecognitionResult) -> None:
        pass

    async def disconnect(self, reason: str) -> None:
        code = WSCloseCode.GOING_AWAY if reason == SHUTDOWN_REASON else DISCONNECTED_CLOSE_CODE
        await self._close(code, reason)

    async def _close(self, code: int, reason: str) -> None:
        message = reason.encode()[:_MAX_CLOSE_REASON_BYTES].decode(errors="ignore").encode()
        with suppress(TimeoutError):
            async with asyncio.timeout(3):
                await self.response.close(code=code, message=message)


OPEN_CONNECTIONS = web.AppKey("open_connections", set[WebSocketConnection])


async def close_connections(app: web.Application) -> None:
    await asyncio.gather(*(item.disconnect(SHUTDOWN_REASON) for item in app[OPEN_CONNECTIONS]))


def parse_options(parameters: Mapping[str, str], default_meeting: str) -> ConnectionOptions:
    meeting, speaker = parameters.get("meeting"), parameters.get("speaker")
    return ConnectionOptions(
        meeting=default_meeting if meeting is None else validate_name(meeting, "the meeting id"),
        speaker=None if speaker is None else validate_name(speaker, "the speaker name"),
        is_standalone=meeting is None,
        record=_parse_flag(parameters, "record"),
        diarize=_parse_flag(parameters, "diarize"),
    )


def _parse_flag(parameters: Mapping[str, str], name: str) -> bool:
    value = parameters.get(name, "0").lower()
    if value not in ("", "1", "true", "yes", "0", "false", "no"):
        raise LivegistError(f"{name} must be 1 or 0")
    return value in ("", "1", "true", "yes")
