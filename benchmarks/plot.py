"""Plots saved results that have a peer and a target: `python -m benchmarks.plot JSONL PNG`."""

import json
import re
import sys
from pathlib import Path
from textwrap import fill

from matplotlib.figure import Figure

from .measurement import Measurement


def main(results_path: Path, image_path: Path) -> None:
    results = [Measurement(**json.loads(line)) for line in results_path.read_text().splitlines()]
    bars = [
        (result, float(target[1]))
        for result in results
        if result.ratio and result.unit != "%"
        if (target := re.match(r"([\d.]+)x", result.target or ""))
    ]
    figure = Figure(figsize=(9, 0.5 * len(bars) + 1), layout="constrained")
    axes, positions = figure.subplots(), range(len(bars))
    ratios = [result.ratio for result, _ in bars]
    targets = [target for _, target in bars]
    colors = ["#0f766e" if result.ratio >= target else "#b45309" for result, target in bars]
    axes.bar_label(axes.barh(positions, ratios, 0.6, color=colors), fmt="%.1f", padding=14)
    axes.scatter(targets, positions, s=500, c="black", marker="|", label="target", zorder=3)
    labels = [
        fill(f"{result.work}, against {result.peer}".replace("`", ""), 62) for result, _ in bars
    ]
    axes.set_yticks(positions, labels, fontsize=8)
    axes.set(xlabel="times the peer's speed, in the same run", xlim=(0, 1.15 * max(ratios)))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right", markerscale=0.6)
    figure.savefig(image_path, dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
