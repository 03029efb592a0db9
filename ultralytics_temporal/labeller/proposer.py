"""A model's proposals. They are held in memory and written nowhere, so none can reach training unless accepted."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from ultralytics.utils import LOGGER
from ultralytics.utils.ops import xyxy2xywh

from ..errors import TemporalError
from ..labels.annotations import LabelContext
from ..labels.clip_file import new_label
from ..model import YOLO
from ..tools.detections import check_finds_boxes, detections
from .project import OpenClip

_PREDICT = {"conf": 0.05, "iou": 0.4, "max_det": 100}  # the page hides those under its own threshold
type Proposals = tuple[int, list[dict[str, Any]]]  # a frame's number, and a label and a score for each object in it


class Proposer:
    """One trained model, which works through one stretch of frames at a time, on a thread.

    Attributes:
        classes: The project's name for each class of the model that the project has.
        found: For each clip's id, the frames looked at so far, in that order.
    """

    def __init__(self, weights: Path, project: LabelContext, device: Any) -> None:
        self.weights, self.id = weights, uuid4().hex
        self._model, self._device = check_finds_boxes(YOLO(weights)), device
        matches = {index: project.index_of(name) for index, name in self._model.names.items()}
        self.classes = {index: project.names[match] for index, match in matches.items() if match is not None}
        self.found: dict[str, list[Proposals]] = {}
        self._progress: dict[str, Any] = {"done": 0, "total": 0, "error": None}
        self._thread = threading.Thread()
        self._stop = threading.Event()

    @property
    def status(self) -> dict[str, Any]:
        return {"id": self.id, "model": str(self.weights), "running": self._thread.is_alive(), **self._progress}

    def start(self, clip: OpenClip, numbers: Sequence[int], point_classes: set[str]) -> None:
        """Look at these frames, in place of any that are still waiting."""
        self.stop()
        self._stop.clear()
        self._progress = {"done": 0, "total": len(numbers), "error": None}
        self._thread = threading.Thread(target=self._run, args=(clip, numbers, point_classes), name="propose")
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self, clip: OpenClip, numbers: Sequence[int], point_classes: set[str]) -> None:
        found = self.found.setdefault(clip.id, [])
        keys = {**_PREDICT, "classes": list(self.classes), "device": self._device}
        try:
            for number, rows in detections(self._model, clip.clip, numbers, **keys):
                found.append((number, [self._proposal(row, point_classes) for row in rows]))
                self._progress["done"] += 1
                if self._stop.is_set():
                    break
        except Exception as error:  # the page would otherwise wait for ever
            LOGGER.error(f"Proposing failed: {error}", exc_info=not isinstance(error, TemporalError))
            self._progress["error"] = str(error)

    def _proposal(self, row: np.ndarray, point_classes: set[str]) -> dict[str, Any]:
        name, box = self.classes[int(row[5])], xyxy2xywh(row[:4])
        label = new_label(name, box[:2], None if name in point_classes else box[2:])
        return {"label": label, "score": round(float(row[4]), 3)}
