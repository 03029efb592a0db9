"""Scores by centre distance, beside stock's, when the labels are points."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from ultralytics.models.yolo.detect import DetectionValidator
from ultralytics.utils import LOGGER

from .points import DEFAULT_DISTANCE_SHARE, PointScores, match_points

_Base: Any = DetectionValidator if TYPE_CHECKING else object


class PointValidator(_Base):
    """A mixin for a detection Validator. For point labels, `metrics.points` holds the `PointScores`."""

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
            gain = batch["ratio_pad"][0][::-1]
            detections = np.column_stack([_centres(preds, gain), preds["conf"].float().cpu()])
            matches = match_points(detections, _centres(batch, gain), distance, self._most_points)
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


def _centres(objects: dict[str, Any], gain: tuple[float, float]) -> np.ndarray:
    """Rows of class, centre x and centre y, at the scale of the source."""
    boxes = objects["bboxes"].float().cpu().numpy()
    return np.column_stack([objects["cls"].float().cpu(), (boxes[:, :2] + boxes[:, 2:]) / 2 / gain])
