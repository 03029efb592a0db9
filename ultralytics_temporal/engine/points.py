"""Precision, recall and F1 by centre distance, as ball trackers report them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

DEFAULT_DISTANCE_SHARE = 10 / 720  # of the frame's short side


@dataclass(frozen=True)
class PointScores:
    """Scores at `conf`, the confidence threshold with the best F1."""

    precision: float
    recall: float
    f1: float
    conf: float

    @classmethod
    def at_best_threshold(cls, hits: np.ndarray, confidences: np.ndarray, labels: int) -> Self:
        if not hits.any():
            return cls(0.0, 0.0, 0.0, 0.0)
        order = np.argsort(-confidences, kind="stable")
        found, guesses, thresholds = hits[order].cumsum(), np.arange(1, len(hits) + 1), confidences[order]
        last_of_ties = np.append(thresholds[1:] < thresholds[:-1], True)  # no threshold falls between equal scores
        f1 = 2 * found / (guesses + labels)
        best = (f1 * last_of_ties).argmax()
        return cls(
            float(found[best] / guesses[best]), float(found[best] / labels), float(f1[best]), float(thresholds[best])
        )


def match_points(
    detections: np.ndarray, labels: np.ndarray, max_distance: float, most_per_class: int
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each counted detection of one frame hits a label, and its confidence.

    Args:
        detections: Rows of class, x, y and confidence.
        labels: Rows of class, x and y. Each can be hit once.
        most_per_class: How many of a class's most confident detections count: one, for a ball.
    """
    hits, confidences = [], []
    detections = detections[np.argsort(-detections[:, 3], kind="stable")]
    for class_id in np.unique(detections[:, 0]):
        free = labels[labels[:, 0] == class_id, 1:]
        for _, x, y, confidence in detections[detections[:, 0] == class_id][:most_per_class]:
            distances = np.hypot(*(free - (x, y)).T)
            hits.append(bool((distances <= max_distance).any()))
            confidences.append(confidence)
            if hits[-1]:
                free = np.delete(free, distances.argmin(), axis=0)
    return np.array(hits, bool), np.array(confidences, float)
