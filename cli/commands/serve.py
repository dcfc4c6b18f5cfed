"""`livegist serve`: run the live gateway and the dashboard."""

import argparse

from ...processors.settings import Settings
from ...streams.audio.settings import AudioSettings
from ...streams.gateway.settings import ServeSettings
from ...streams.kafka.settings import KafkaSettings
from ...streams.telemetry.settings import LogSettings
from ..options import add_settings, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--demo", action="store_true", help="play the bundled meeting live")
    add_settings(parser, ServeSettings, AudioSettings, Settings, KafkaSettings, LogSettings)


def run_command(args: argparse.Namespace) -> int:
    import asyncio

    from ...streams.telemetry.logs import configure_logging
    from ...web.server import ServerConfig, run_server

    config = ServerConfig(
        server=read_settings(args, ServeSettings),
        summary=read_settings(args, Settings),
        audio=read_settings(args, AudioSettings),
        kafka=read_settings(args, KafkaSettings),
        demo=args.demo,
    )
    secrets = [config.server.token, config.server.read_token, *config.kafka.secrets]
    configure_logging(read_settings(args, LogSettings), secrets)
    asyncio.run(run_server(config, lambda line: print(line, flush=True)))
    return 0
