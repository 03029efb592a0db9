"""The model's side of the loop: it proposes, is trained on what was accepted, and proposes again."""

import shutil
import threading
from pathlib import Path
from typing import Any

from ultralytics.utils import LOGGER
from ultralytics.utils.files import increment_path

from ..errors import TemporalError
from ..files import atomic
from .project import OpenClip, Project
from .proposer import Proposer
from .training import Training

DEFAULT_START = "yolo26n.pt"


class Assistant:
    """The proposing model is the newer of `start` and the project's own `best.pt`.

    Args:
        start: The model that every training starts from.
        train_keys: Arguments of `train`.
    """

    def __init__(self, project: Project, start: str | Path | None, train_keys: dict[str, Any]) -> None:
        self._project, self._start, self._train_keys = project, start, train_keys
        self._best = project.folder / "best.pt"
        self._lock = threading.Lock()
        self._training: Training | None = None
        self.proposer: Proposer | None = None
        trained = (file for file in (Path(start or ""), self._best) if file.suffix == ".pt" and file.is_file())
        for weights in sorted(trained, key=lambda file: file.stat().st_mtime):
            self._propose_with(weights)

    @property
    def status(self) -> dict[str, Any]:
        training = self._training and self._training.status  # first: once it has finished, the proposer is its own
        return {"training": training, "proposer": self.proposer and self.proposer.status}

    def propose(self, clip: OpenClip, first: int, last: int) -> None:
        clip.check_has(first)
        clip.check_has(last)
        if first > last:
            raise TemporalError(f"The range {first} to {last} runs backwards.")
        with self._lock:
            if not self.proposer:
                raise TemporalError("No model knows these classes yet. Label some frames, then train one.")
            self.proposer.start(clip, clip.clip.between(first, last), self._project.point_classes())

    def stop_proposing(self) -> None:
        with self._lock:
            if self.proposer:
                self.proposer.stop()

    def train(self) -> None:
        with self._lock:
            if self._training and self._training.status["running"]:
                raise TemporalError("Training is running already.")
            if len(frames := self._project.labelled_frames()) < 2:
                raise TemporalError("Training needs labels. About fifty frames make a useful first model.")
            arguments = {"model": self._start or DEFAULT_START, **self._train_keys, "data": self._project.data_file}
            actions = any(label.get("action") for labels in frames for label in labels)
            folder = increment_path(self._project.folder / "runs" / "train")
            self._training = Training(folder, arguments, actions, self._adopt)

    def stop_training(self) -> None:
        if self._training:
            self._training.stop()

    def _adopt(self, weights: Path) -> None:
        with atomic(self._best) as scratch:
            shutil.copyfile(weights, scratch)
        self._propose_with(self._best)

    def _propose_with(self, weights: Path) -> None:
        proposer = Proposer(weights, self._project.context, self._train_keys.get("device"))
        if not proposer.classes:
            LOGGER.info(f"{weights} knows none of {self._project.names}, so it proposes nothing until it is trained.")
            return
        with self._lock:
            if self.proposer:
                self.proposer.stop()
            self.proposer = proposer
