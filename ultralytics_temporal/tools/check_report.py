"""The findings of `check`, as terminal text and as one self-contained page."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from ..files import write_text

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1300px; margin: 2em auto; padding: 0 1em; color: #222 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .7em; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere }
th { position: sticky; top: 0; background: white }
.fault, .note, .fine, pre { padding: .5em .8em; margin: .4em 0; overflow-wrap: anywhere; white-space: pre-wrap }
.fault { background: #fde3e1 } .note { background: #fff6d8 } .fine { background: #e2f5e4 } pre { background: #f2f2f2 }
img { max-width: 100% }
"""
_CLIP_COLUMNS = (
    *("Clip", "Size", "fps", "Labelled", "Background", "Context", "Object size (px)"),
    *("Object speed (sizes a frame)", "Camera (% of width a frame)", "Repeats", "Gaps", "Labels"),
)
_SPLIT_COLUMNS = ("Split", "Clips", "fps", "Labelled", "Background", "Context", "Object px", "Sizes a frame")


@dataclass(frozen=True)
class ClipRow:
    """One clip. Object size and speed are medians; `label_lag` is None where the timing cannot be told."""

    split: str
    name: str
    shape: tuple[int, int]
    fps: float | None
    labelled: int
    background: int
    context: int
    object_side: float | None
    object_speed: float | None
    camera_motion: float
    repeats: list[int]
    gaps: int
    label_lag: int | None

    def cells(self) -> list[object]:
        timing = (
            "cannot tell"
            if self.label_lag is None
            else f"{self.label_lag:+d} frames off"
            if self.label_lag
            else "on time"
        )
        measures = _shown(self.object_side, ".0f"), _shown(self.object_speed, ".2f"), f"{100 * self.camera_motion:.2f}"
        counts = self.labelled, self.background, self.context
        size = f"{self.shape[1]}x{self.shape[0]}"
        return [self.name, size, _shown(self.fps, ".4g"), *counts, *measures, len(self.repeats), self.gaps, timing]


@dataclass
class Report:
    """What `check` returns. `faults` spoil training or its scores; `notes` are worth knowing."""

    data: str
    names: dict[int, str]
    page: Path
    rows: list[ClipRow] = field(default_factory=list)
    objects: dict[str, Counter[int]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    command: str = ""

    def __str__(self) -> str:
        lines = ["".join(f"{cell!s:>15}" for cell in row) for row in (_SPLIT_COLUMNS, *self._split_rows())]
        lines += [f"Note: {note}" for note in self.notes] + (
            [f"Fault: {fault}" for fault in self.faults] or ["No faults."]
        )
        return "\n".join([*lines, *[f"Train with: {self.command}"] * bool(self.command), f"Open {self.page}"])

    def save(self) -> None:
        parts = [_tag("h1", self.data), *(_tag("p", fault, "fault") for fault in self.faults)]
        parts += [] if self.faults else [_tag("p", "No faults.", "fine")]
        parts += [_tag("p", note, "note") for note in self.notes]
        parts += [_tag("h2", "Suggested training"), _tag("pre", self.command)] if self.command else []
        parts += [_tag("h2", "Splits"), _table(_SPLIT_COLUMNS, self._split_rows()), _tag("h2", "Objects")]
        counts = ([name, *(split[index] for split in self.objects.values())] for index, name in self.names.items())
        parts.append(_table(("Class", *self.objects), counts))
        for split, picture in self.pictures.items():
            jpeg = b64encode(cv2.imencode(".jpg", picture)[1].tobytes()).decode()
            parts += [
                _tag("h2", f"Windows from {split}"),
                _tag("p", "Each box should be on its object in the target frame."),
            ]
            parts.append(f'<img alt="Windows with their boxes" src="data:image/jpeg;base64,{jpeg}">')
        for split in self.objects:
            parts += [
                _tag("h2", f"Clips in {split}"),
                _table(_CLIP_COLUMNS, (r.cells() for r in self.rows if r.split == split)),
            ]
        head = f'<!doctype html><html lang="en"><meta charset="utf-8">{_tag("title", self.data)}<style>{_STYLE}</style>'
        write_text(self.page, "\n".join([head, *parts, "</html>"]))

    def _split_rows(self) -> list[list[object]]:
        table: list[list[object]] = []
        for split in self.objects:
            rows = [row for row in self.rows if row.split == split]
            rates = ", ".join(f"{rate:g}" for rate in sorted({round(row.fps, 1) for row in rows if row.fps})) or "-"
            counts = [sum(getattr(row, key) for row in rows) for key in ("labelled", "background", "context")]
            side, speed = (
                [getattr(row, key) for row in rows if getattr(row, key) is not None]
                for key in ("object_side", "object_speed")
            )
            measures = _shown(median(side) if side else None, ".0f"), _shown(median(speed) if speed else None, ".2f")
            table.append([split, len(rows), rates, *counts, *measures])
        return table


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _tag(name: str, text: object, kind: str = "") -> str:
    """The one way that text gets into the page."""
    return f"""<{name}{f' class="{kind}"' if kind else ""}>{escape(str(text))}</{name}>"""


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        "".join(_tag("th", title) for title in header),
        *("".join(_tag("td", cell) for cell in row) for row in rows),
    ]
    return "<table>" + "\n".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
