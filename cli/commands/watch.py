"""`livegist watch`: show summaries as they change."""

import argparse
import sys
from contextlib import ExitStack

from ...processors.events import encode
from ...streams.kafka.messages import validate_meeting_id
from ...streams.kafka.settings import KafkaSettings
from ..options import add_settings, read_settings
from ..terminal.messages import print_notice
from ..terminal.watch_display import WatchDisplay, is_end_event


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "meeting", nargs="?", metavar="ID",
        help="follow this meeting from its start to its end (default: all live meetings)",
    )  # fmt: skip
    parser.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    add_settings(parser, KafkaSettings)


def run_command(args: argparse.Namespace) -> int:
    from ...streams.kafka.client.subscription import Subscription

    kafka = read_settings(args, KafkaSettings)
    meeting = None if args.meeting is None else validate_meeting_id(args.meeting)
    display, live = WatchDisplay(keep_ended=meeting is not None), None
    with Subscription(kafka, meeting, transcript=False) as subscription, ExitStack() as stack:
        while not subscription.caught_up:
            for delivery in subscription.poll():
                display.apply_event(delivery.meeting, delivery.event)
            display.remove_ended_meetings()
        if not (events := display.list_current_events()):
            print_notice(f"waiting for {meeting or 'a meeting'}")
        if sys.stdout.isatty() and not args.json:
            from rich.live import Live

            live = stack.enter_context(Live(auto_refresh=False))
        while True:
            if live:
                display.update_terminal(live, events)
            else:
                for event in events:
                    lines = [encode(event).decode()] if args.json else display.format_event(event)
                    sys.stdout.writelines(f"{line}\n" for line in lines)
                sys.stdout.flush()
            if meeting and any(map(is_end_event, events)):
                return 0
            display.remove_ended_meetings()
            events = []
            for delivery in subscription.poll():
                if delivery.event is None:
                    print_notice(f"{delivery.meeting} was forgotten")
                events += display.apply_event(delivery.meeting, delivery.event)
