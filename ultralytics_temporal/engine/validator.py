"""Validation on windows. The metrics are stock's, with scores by centre distance added for point labels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from ultralytics.engine.validator import BaseValidator
from ultralytics.models.yolo.detect import DetectionValidator
from ultralytics.utils import LOGGER

from ..data.corpus import Corpus, holds_clips, uses_clip_keys
from ..data.dataset import TemporalDataset
from ..data.spec import stock_readable
from ..files import find_cfg
from ..keys import Options, split_keys
from ..nn.metadata import window_to_run
from ..window import SINGLE_FRAME, Window
from .plots import with_target_frames
from .points import DEFAULT_DISTANCE_SHARE, PointScores, match_points

_Base: Any = BaseValidator if TYPE_CHECKING else object


class TemporalValidator(_Base):
    """A mixin for a task's Validator. With an ordinary model and data that stock reads, it changes nothing."""

    def __init__(self, dataloader: Any = None, save_dir: Any = None, args: Any = None, _callbacks: Any = None) -> None:
        self.keys, stock = split_keys(None if args is None else dict(args))
        self.options = Options.from_keys(self.keys)
        self.window: Window | None = getattr(getattr(dataloader, "dataset", None), "window", None)
        super().__init__(dataloader, save_dir, stock, _callbacks)
        self.args.data = self._data_file = find_cfg(self.args.data, "datasets")

    def __call__(self, trainer: Any = None, model: Any = None, **kwargs: Any) -> Any:
        if self.dataloader is None:
            self.window = window_to_run(model or self.args.model, self.keys)
        with stock_readable(self.args):
            return super().__call__(trainer, model, **kwargs)

    @property
    def data(self) -> Any:
        return self._data

    @data.setter
    def data(self, data: Any) -> None:
        """Stock warms the model up with the `channels` of the data YAML, which it reads anew on every call."""
        self._data = {**data, "channels": self.window.channels} if data and self.window else data

    def build_dataset(self, img_path: str, mode: str = "val", batch: int | None = None) -> Any:
        split = self.args.split or "val"
        if self.window is None:
            if not (self.keys or uses_clip_keys(self.data) or holds_clips(self.data, split)):
                return super().build_dataset(img_path, mode, batch)
            self.window = SINGLE_FRAME
        corpus = Corpus(self.data, str(self._data_file), self.options, self.args.single_cls)
        layout = {"rect": self.args.rect, "batch": batch, "stride": self.stride}
        return TemporalDataset(corpus, split, self.window, self.options, self.args, train=False, **layout)

    def update_metrics(self, preds: Any, batch: dict[str, Any]) -> None:
        super().update_metrics(preds, with_target_frames(batch, self.window) if self.args.visualize else batch)

    def plot_val_samples(self, batch: dict[str, Any], ni: int) -> None:
        super().plot_val_samples(with_target_frames(batch, self.window), ni)

    def plot_predictions(self, batch: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        super().plot_predictions(with_target_frames(batch, self.window), *args, **kwargs)


class TemporalDetectionValidator(TemporalValidator, DetectionValidator):
    """`DetectionValidator` on windows. For point labels, `metrics.points` holds the `PointScores`."""

    def init_metrics(self, model: torch.nn.Module) -> None:
        super().init_metrics(model)
        dataset = self.dataloader.dataset
        self.metrics.points = None
        self._most_points = 0
        if getattr(dataset, "points", False):
            self.metrics.stats |= {"point_hit": [], "point_conf": []}  # gathered across GPUs with stock's own
            counts = (np.bincount(label["cls"].ravel().astype(int), minlength=1) for label in dataset.labels)
            self._most_points = max(1, *(int(count.max()) for count in counts))

    def _process_batch(self, preds: dict[str, torch.Tensor], batch: dict[str, Any]) -> dict[str, np.ndarray]:
        stats = super()._process_batch(preds, batch)
        if self._most_points:
            distance = self.options.point_distance or DEFAULT_DISTANCE_SHARE * min(batch["ori_shape"])
            detections = np.column_stack([_centres(preds), preds["conf"].float().cpu()])
            scale = batch["ratio_pad"][0][0]
            matches = match_points(detections, _centres(batch), distance * scale, self._most_points)
            stats["point_hit"], stats["point_conf"] = matches
        return stats

    def get_stats(self) -> dict[str, Any]:
        if self._most_points:
            hits, confidences, labels = (
                np.concatenate(self.metrics.stats[key]) for key in ("point_hit", "point_conf", "target_cls")
            )
            self.metrics.points = PointScores.at_best_threshold(hits, confidences, len(labels))
        return super().get_stats()

    def print_results(self) -> None:
        super().print_results()
        if points := self.metrics.points:
            distance = f"{self.options.point_distance:g} px" if self.options.point_distance else "10 px at 720p"
            LOGGER.info(
                f"Points within {distance}: precision {points.precision:.3f}, recall {points.recall:.3f}, "
                f"F1 {points.f1:.3f} at conf={points.conf:.3f}"
            )


def _centres(objects: dict[str, Any]) -> np.ndarray:
    """Rows of class, centre x and centre y."""
    boxes = objects["bboxes"].float().cpu().numpy()
    return np.column_stack([objects["cls"].float().cpu(), (boxes[:, :2] + boxes[:, 2:]) / 2])
