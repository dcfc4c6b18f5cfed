"""The settings of `livegist serve`."""

from typing import Annotated

from msgspec import Meta, Struct


class ServeSettings(Struct, frozen=True, kw_only=True):
    """Server settings."""

    host: Annotated[
        str, Meta(description="address to listen on; any but loopback needs --token")
    ] = "127.0.0.1"
    port: Annotated[
        int,
        Meta(ge=0, le=65535, description="port of the dashboard and the API; 0 selects a free one"),
    ] = 8080
    vosk_port: Annotated[
        int, Meta(ge=0, le=65535, description="port for vosk-server clients; 0 disables it")
    ] = 2700
    token: Annotated[
        str | None, Meta(description="secret that allows reading and writing, 16+ characters")
    ] = None
    read_token: Annotated[str | None, Meta(description="secret that allows only reading")] = None
    allow_host: Annotated[
        tuple[str, ...], Meta(description="an accepted value of the Host header")
    ] = ()
    allow_origin: Annotated[
        tuple[str, ...], Meta(description="an origin allowed to use the API, as a URL")
    ] = ()
    https_cert: Annotated[
        str | None, Meta(description="PEM certificate chain, to serve HTTPS and WSS")
    ] = None
    https_key: Annotated[
        str | None, Meta(description="PEM private key, if --https-cert does not contain it")
    ] = None
    data_dir: Annotated[
        str | None,
        Meta(description="directory for meetings and recordings (default: user data directory)"),
    ] = None
    keep_audio: Annotated[bool, Meta(description="record the audio of every live stream")] = False
    preload: Annotated[
        bool, Meta(description="load the recogniser at start-up, not on the first stream")
    ] = True
    end_after: Annotated[
        float, Meta(gt=0, description="seconds without words or audio that end a meeting")
    ] = 600.0
    max_streams: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="maximum audio streams (default: 8 per core with Vosk, 2 with Whisper)"),
    ] = None
    max_connections: Annotated[
        int, Meta(ge=1, description="maximum concurrent requests, sockets and subscribers")
    ] = 2000
    max_meetings: Annotated[int, Meta(ge=1, description="maximum live meetings")] = 2000
    max_upload_mb: Annotated[int, Meta(ge=1, description="maximum upload size, in MB")] = 4000
