"""Regenerates the tables and plots of docs/quality.md: `python -m benchmarks.quality_tables`."""

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import Any

from livegist.models.evaluation.aggregation import Table
from livegist.models.evaluation.report import format_table
from tests.support.command import LIVEGIST_COMMAND

DOCS_DIRECTORY = Path(__file__).resolve().parents[1] / "docs"
CORPUS_NAMES = {"ami": "AMI", "icsi": "ICSI", "swda": "Switchboard"}
LINKER_NAMES = {"none": "none", "rules": "paper's rules", "learned": "learned", "oracle": "oracle"}
ERRORS_COLUMNS = "word_errors boundary_f1 question_f1 pair_f1 topic_f1 accuracy_kept"

type Results = dict[str, dict[str, Any]]
"""The tables of `livegist evaluate --json`, by corpus name."""


def run_evaluation(directory: Path, test: str, train: str, studies: str, *options: str) -> Results:
    """`test`, `train` and `studies` are space-separated names."""
    command = [*LIVEGIST_COMMAND, "evaluate", *(f"{name}/dev" for name in test.split())]
    command += [f"--train={name}/train" for name in train.split()]
    command += [f"--study={study}" for study in studies.split()]
    output = subprocess.check_output([*command, "--json", *options], cwd=directory)
    results = json.loads(output)["folders"]
    return {CORPUS_NAMES[name.removesuffix("/dev")]: result for name, result in results.items()}


def build_tables(meetings: Results, calls: Results, mmr: Results) -> dict[str, Table]:
    """The baselines were trained on `meetings` or on `calls`; `mmr` used --ranker=mmr."""
    tables: dict[str, Table] = {"questions": {}, "linking": {}, "errors": {}}
    for corpus, result in calls.items():
        for source, results in (("calls", calls), ("meetings", meetings)):
            for tree in ("unbalanced tree", "balanced tree") if corpus in results else ():
                row = results[corpus]["questions"][tree]
                tables["questions"][f"{corpus}: {tree} from {source}"] = row
        tables["questions"][f"{corpus}: **livegist**"] = result["questions"]["livegist"]
    for corpus, result in meetings.items():
        for linker, label in LINKER_NAMES.items():
            learned_row, mmr_row = result["linking"][linker], mmr[corpus]["linking"][linker]
            tables["linking"][f"{corpus}: {label}"] = {
                "pair F1": learned_row["pair_f1"],
                "with answer, MMR": mmr_row.get("quoted_with_answer"),
                "accuracy, MMR": mmr_row["summary_accuracy"],
                "t, MMR": mmr_row.get("t"),
                "with answer, learned": learned_row.get("quoted_with_answer"),
                "accuracy, learned": learned_row["summary_accuracy"],
                "t, learned": learned_row.get("t"),
            }
        for condition, row in result["errors"].items():
            if condition != "transcript":
                columns = ERRORS_COLUMNS.split()
                tables["errors"][f"{corpus}: {condition}"] = {name: row[name] for name in columns}
        tables[f"selector {corpus}"] = result["selector"]
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"), help="contains corpora/")
    corpora = parser.parse_args().data / "corpora"
    studies, plots = "errors linking questions selector", f"--plots={DOCS_DIRECTORY / 'images'}"
    tables = build_tables(
        run_evaluation(corpora, "ami icsi", "ami icsi", studies, plots),
        run_evaluation(corpora, "swda ami icsi", "swda", "questions"),
        run_evaluation(corpora, "ami icsi", "", "linking", "--ranker=mmr"),
    )
    page = DOCS_DIRECTORY / "quality.md"
    page.write_text(
        re.sub(
            r"(<!-- table: (.+) -->\n\n)(\|.*\n)+",
            lambda match: match[1] + "".join(f"{row}\n" for row in format_table(tables[match[2]])),
            page.read_text(),
        )
    )


if __name__ == "__main__":
    main()
