"""`livegist lag`: how far each consumer group is behind, read from the broker."""

import argparse
import logging
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from ...processors.errors import LivegistError
from ...processors.events import encode
from ...streams.kafka.client.topics import Topics
from ...streams.kafka.lag.reader import LagReader
from ...streams.kafka.lag.report import LagReport
from ...streams.kafka.lag.settings import LagSettings
from ...streams.kafka.lag.table import format_table
from ...streams.kafka.settings import KafkaSettings
from ...streams.telemetry.settings import MonitoringSettings
from ..options import add_settings, read_settings
from ..terminal.messages import print_notice

log = logging.getLogger("livegist.lag")

_EXPORTER_PORT = 8000
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--watch", action="store_true", help="poll until Ctrl-C")
    mode.add_argument("--serve", action="store_true", help="export to Prometheus, on /metrics")
    mode.add_argument(
        "--max-seconds",
        type=_parse_seconds,
        metavar="N",
        help="exit with 1 if any lag exceeds N seconds",
    )
    parser.add_argument("--json", action="store_true", help="print each report as a line of JSON")
    add_settings(parser, LagSettings, KafkaSettings, MonitoringSettings)


def _parse_seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a non-negative number of seconds, not {text!r}")


def run_command(args: argparse.Namespace) -> int:
    settings, kafka = read_settings(args, LagSettings), read_settings(args, KafkaSettings)
    with closing(LagReader(kafka, settings.group)) as reader:
        if args.serve:
            _serve_metrics(reader, settings, kafka, read_settings(args, MonitoringSettings))
        report, broker = reader.read(), ",".join(kafka.servers)
        if missing := set(settings.group) - {group.group for group in report.groups}:
            raise LivegistError(f"no group named {min(missing)} reads from {broker}")
        if not report.groups:
            raise LivegistError(
                f"{broker} has no topic {Topics(kafka).words}: "
                "start 'livegist worker', or check --topic-prefix"
            )
        if args.watch:
            _watch_lag(reader, settings.interval, args.json)
        # The backlog's trend requires a second sample.
        if any(p.verdict == "behind" for group in report.groups for p in group.partitions):
            time.sleep(settings.interval)
            report = reader.read()
    print(encode(report).decode() if args.json else "\n".join(format_table(report)))
    if args.max_seconds is not None and report.seconds > args.max_seconds:
        worst = max(report.groups, key=lambda group: group.seconds)
        print_notice(f"{worst.group} is {worst.seconds:,.1f} s behind, over {args.max_seconds:g} s")
        return 1
    return 0


def _poll_reports(reader: LagReader, interval: float) -> Iterator[LagReport | LivegistError]:
    """Yield errors instead of raising them, since an unavailable broker may recover."""
    while True:
        next_poll = time.monotonic() + interval
        try:
            yield reader.read()
        except LivegistError as error:
            yield error
        time.sleep(max(0, next_poll - time.monotonic()))


def _watch_lag(reader: LagReader, interval: float, as_json: bool) -> None:
    for result in _poll_reports(reader, interval):
        is_interactive = sys.stdout.isatty() and not as_json
        if is_interactive:
            print(_CLEAR_SCREEN, end="", flush=True)
        if isinstance(result, LivegistError):
            print_notice(str(result))
        elif as_json:
            print(encode(result).decode(), flush=True)
        else:
            lines = [time.strftime("%X"), *format_table(result, worst_first=is_interactive), ""]
            if is_interactive:
                width, height = shutil.get_terminal_size()
                lines = [line[:width] for line in lines[: height - 1]]
            print("\n".join(lines), flush=True)


def _serve_metrics(
    reader: LagReader, settings: LagSettings, kafka: KafkaSettings, monitoring: MonitoringSettings
) -> None:
    from ...streams.kafka.lag.exporter import LagCollector
    from ...streams.telemetry.logs import configure_logging
    from ...streams.telemetry.monitoring import Monitor

    monitor, collector = Monitor(), LagCollector(settings.cluster_name)
    collector.report = reader.read()
    monitor.registry.register(collector)
    configure_logging(monitoring, kafka.secrets)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with monitor.serve(monitoring, [_EXPORTER_PORT]):
        for result in _poll_reports(reader, settings.interval):
            if isinstance(result, LivegistError):
                if monitor.ready:
                    log.warning("%s", str(result))
                collector.report = None
            else:
                if not monitor.ready:
                    log.info("reading lag from %s", ",".join(kafka.servers))
                collector.report = result
            monitor.ready = collector.report is not None
            monitor.record_heartbeat()
