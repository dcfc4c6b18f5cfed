"""Runs the benchmarks and prints a Markdown table: `python -m benchmarks [NAME ...]`."""

import argparse
import json
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from .measurement import Measurement


def list_benchmarks() -> list[str]:
    sources = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return [source.stem for source in sources if "\ndef run_benchmark(" in source.read_text()]


def format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_row(result: Measurement) -> str:
    peer = "" if result.peer_value is None else f"{result.peer}: {format_number(result.peer_value)}"
    ratio = "" if result.ratio is None else f"{result.ratio:.2f}x"
    value = f"{format_number(result.value)} {result.unit}"
    return f"| {result.work} | {value} | {peer} | {ratio} | {result.target or ''} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(list_benchmarks()))
    parser.add_argument("--data", type=Path, default=Path("../shared"), help="corpora and audio")
    parser.add_argument("--quick", action="store_true", help="small inputs, for a smoke test")
    parser.add_argument("--save", type=Path, help="also append the results to this JSON Lines file")
    args = parser.parse_args()
    if unknown_names := set(args.names) - set(list_benchmarks()):
        parser.error(f"there is no benchmark named {min(unknown_names)}")
    print("| Work | livegist | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for name in args.names or list_benchmarks():
        for result in import_module(f"{__package__}.{name}").run_benchmark(args.data, args.quick):
            print(format_row(result), flush=True)
            if args.save:
                with args.save.open("a") as file:
                    print(json.dumps(asdict(result)), file=file)


if __name__ == "__main__":
    main()
