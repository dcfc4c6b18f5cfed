"""Plots the selector study's ROC curves, with a panel for each of Zhu and Penn's Figures 2 to 4."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from ...processors.selector.features import DISFLUENCY_TAGS
from ..baselines.selector import GROUP_NAMES
from .selector_study import ALL_GROUPS, ASR_SUFFIX, LIVEGIST, RocCurve

_PANELS = {
    "Each group of features": (LIVEGIST, ALL_GROUPS, *GROUP_NAMES),
    "Each kind of disfluency": ("disfluency", *DISFLUENCY_TAGS),
    "Recognition errors": tuple(
        name + suffix for name in (LIVEGIST, "MMR", "disfluency") for suffix in ("", ASR_SUFFIX)
    ),
}
_LABELS = {ALL_GROUPS: "all groups"}
_COLORS = {LIVEGIST: "black"} | {
    name: f"C{index % 10}"
    for index, name in enumerate((ALL_GROUPS, *GROUP_NAMES, *DISFLUENCY_TAGS))
}


def plot_roc_curves(curves: Mapping[str, RocCurve], title: str, path: Path) -> None:
    panels = {heading: names for heading, names in _PANELS.items() if curves.keys() >= set(names)}
    figure = Figure(figsize=(4 * len(panels), 4.3), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for index, (heading, names) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), index)
        axes.plot((0, 1), (0, 1), ":", color="0.7", linewidth=1)
        for name in names:
            x, y, area = curves[name]
            style = "--" if name.endswith(ASR_SUFFIX) else "-"
            label = f"{_LABELS.get(name, name)} ({area:.2f})"
            color = _COLORS[name.removesuffix(ASR_SUFFIX)]
            axes.plot(x, y, style, color=color, label=label, linewidth=1.3)
        axes.set(title=heading, xlim=(0, 1), ylim=(0, 1))
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        axes.legend(loc="lower right", title="Area under the curve", fontsize=8, title_fontsize=8)
    figure.savefig(path, dpi=90, metadata={"Software": None})
