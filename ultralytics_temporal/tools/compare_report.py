"""The result of `compare` as a table and a plot."""

import csv
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev

from matplotlib.figure import Figure

from ..files import atomic, write_text


@dataclass(frozen=True)
class ArmResult:
    """An arm's scores, one value a seed under each of P, R, mAP50, mAP50-95 and, for point labels, F1."""

    name: str
    window: str
    lr0: float | None
    scores: dict[str, list[float]]
    parameters: int
    gflops: float
    fps: float
    weights: Path

    def mean(self, metric: str) -> float:
        return mean(self.scores[metric])

    def spread(self, metric: str) -> float | None:
        """The standard deviation over seeds, if there are several."""
        return stdev(self.scores[metric]) if len(self.scores[metric]) > 1 else None


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns."""

    arms: list[ArmResult]
    save_dir: Path

    @property
    def best(self) -> ArmResult:
        """The arm with the highest mean mAP50. Its `weights` are those of its best seed."""
        return max(self.arms, key=lambda arm: arm.mean("mAP50"))

    @property
    def _metrics(self) -> list[str]:
        return [metric for metric in self.arms[0].scores if all(metric in arm.scores for arm in self.arms)]

    def __str__(self) -> str:
        rows = [["Arm", "Window", "lr0", "Seeds", *self._metrics, "Parameters", "GFLOPs", "FPS"]]
        for arm in self.arms:
            scores = [_with_spread(arm.mean(metric), arm.spread(metric)) for metric in self._metrics]
            costs = [f"{arm.parameters:,}", f"{arm.gflops:.2f}", f"{arm.fps:.1f}"]
            rows.append(
                [arm.name, arm.window, str(arm.lr0 or "default"), str(len(arm.scores["mAP50"])), *scores, *costs]
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        table = "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows)
        return f"{table}\n\nBest by mean mAP50: {self.best.name}, {self.best.weights}\n"

    def save(self) -> None:
        write_text(self.save_dir / "compare.md", str(self))
        with atomic(self.save_dir / "compare.csv") as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            scores = [f"{metric}{suffix}" for metric in self._metrics for suffix in ("", " sd")]
            table.writerow(["arm", "window", "lr0", *scores, "parameters", "GFLOPs", "FPS"])
            for arm in self.arms:
                values = [value for metric in self._metrics for value in (arm.mean(metric), arm.spread(metric))]
                table.writerow([arm.name, arm.window, arm.lr0, *values, arm.parameters, arm.gflops, arm.fps])
        with atomic(self.save_dir / "compare.png") as scratch:
            self._figure().savefig(scratch, dpi=120)

    def _figure(self) -> Figure:
        """A panel for each column of the table: a bar for the mean, and a dot for each seed."""
        panels = {metric: [arm.scores[metric] for arm in self.arms] for metric in self._metrics}
        panels["Parameters (M)"] = [[arm.parameters / 1e6] for arm in self.arms]
        panels["GFLOPs"] = [[arm.gflops] for arm in self.arms]
        panels["FPS"] = [[arm.fps] for arm in self.arms]
        figure = Figure(figsize=(2 + 1.8 * len(panels), 1.2 + 0.4 * len(self.arms)), layout="constrained")
        colours = ["#f0a030" if arm is self.best else "#8fb3d9" for arm in self.arms]
        for axes, (title, values) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
            axes.barh([arm.name for arm in self.arms], [mean(seeds) for seeds in values], color=colours)
            if title in self._metrics:
                axes.set_xlim(0, 1)
                for row, seeds in enumerate(values):
                    axes.plot(seeds, [row] * len(seeds), "k.")
            axes.set_title(title)
            axes.spines[["top", "right"]].set_visible(False)
        figure.axes[0].invert_yaxis()
        return figure


def _with_spread(value: float, spread: float | None) -> str:
    return f"{value:.3f}" if spread is None else f"{value:.3f} ± {spread:.3f}"
