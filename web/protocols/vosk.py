"""vosk-server's WebSocket protocol: exactly one response to each audio frame."""

from typing import Any

from aiohttp import web
from msgspec import Struct

from ...processors.errors import LivegistError
from ...processors.events import Word
from ...streams.gateway.audio.client import RecognitionResult
from ...streams.gateway.audio.connector import StreamConnector
from ...streams.gateway.identifiers import generate_meeting_id
from ..decoding import decode_json
from .websocket import WebSocketConnection, parse_options


class _Config(Struct):
    """Other keys are ignored, including `model`, which would be a path on the server."""

    sample_rate: float | None = None
    words: bool | None = None
    max_alternatives: int | None = None


class _Command(Struct):
    config: _Config | None = None
    eof: int = 0
    reset: int = 0


class _VoskConnection(WebSocketConnection):
    def __init__(self) -> None:
        super().__init__(subprotocols=("ws",))  # Asterisk requests this subprotocol.
        self.sample_rate = 8000.0
        self._include_words, self._max_alternatives = True, 0
        self._last_partial = ""

    def apply_config(self, config: _Config) -> None:
        if config.sample_rate is not None:
            self.sample_rate = config.sample_rate
        if config.words is not None:
            self._include_words = config.words
        if config.max_alternatives is not None:
            self._max_alternatives = config.max_alternatives

    async def send_result(self, result: RecognitionResult) -> None:
        # Buffered frames are recognised as one batch, whose result answers its last frame.
        for _ in range(result.frame_count - 1):
            await self.send_json({"partial": self._last_partial})
        self._last_partial = result.interim
        if result.words or result.is_flush:
            await self.send_json(self._build_final_result(result.words))
        else:
            await self.send_json({"partial": result.interim})

    def _build_final_result(self, words: list[Word]) -> dict[str, Any]:
        final: dict[str, Any] = {}
        if self._include_words and words:
            final["result"] = [
                {"conf": 1.0, "end": word.end, "start": word.start, "word": word.word}
                for word in words
            ]
        final["text"] = " ".join(word.word for word in words)
        if self._max_alternatives > 0:
            return {"alternatives": [{"confidence": 1.0, **final}]}
        return final


async def serve_vosk(request: web.Request, connector: StreamConnector) -> web.StreamResponse:
    options = parse_options(request.query, generate_meeting_id("call"))
    client = _VoskConnection()
    if not client.response.can_prepare(request):
        raise LivegistError("this port accepts only WebSocket connections from vosk-server clients")
    # Clients parse every message as a result, so a rejection must precede the handshake.
    async with connector.pool.reserve_streams() as recognizer, client.accept(request):
        stream = None
        try:
            async for frame in client.read_frames():
                if isinstance(frame, bytes):
                    stream = stream or await connector.open_stream(
                        recognizer, options, client.sample_rate, client
                    )
                    await stream.buffer.put(frame)
                    continue
                command = decode_json(frame, _Command, "a vosk-server message")
                if command.config:
                    client.apply_config(command.config)
                elif not (command.eof or command.reset):
                    raise LivegistError("expected audio in binary frames, config, reset or eof")
                elif stream:
                    await stream.buffer.request_flush()
                else:
                    await client.send_result(RecognitionResult(1, [], "", is_flush=True))
                if command.eof:
                    break
        finally:
            if stream:
                await connector.close_streams(stream, end_meeting=options.is_standalone)
    return client.response
