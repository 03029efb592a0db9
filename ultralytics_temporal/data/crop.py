"""Training on small squares of a frame, at the scale of the whole."""

import random
from typing import Any

import numpy as np
from ultralytics.data.augment import RandomPerspective

AROUND_LABEL_SHARE = 0.75


def crop_sample(labels: dict[str, Any], side: int, obb: bool) -> dict[str, Any]:
    """Cut a square from a sample's stack, around one of its labels or else anywhere, and cut the labels to match."""
    stack, instances = labels["img"], labels["instances"]
    height, width = stack.shape[:2]
    instances.convert_bbox("xyxy")
    instances.denormalize(width, height)
    around_label = len(instances) and random.random() < AROUND_LABEL_SHARE
    x1, y1, x2, y2 = random.choice(instances.bboxes) if around_label else (None,) * 4
    left, top = _start(x1, x2, side, width), _start(y1, y2, side, height)
    labels["img"] = stack.cut((left, top, min(left + side, width), min(top + side, height)))
    labels["resized_shape"] = labels["img"].shape[:2]
    # To the labels, a crop is a warp that only shifts.
    shift = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]], np.float32)
    warp = {"M": shift, "scale": 1.0, "orig_shape": (height, width), "size": labels["resized_shape"][::-1]}
    return RandomPerspective(preserve_obb=obb).apply_instances(labels, warp)


def _start(low: float | None, high: float | None, side: int, length: int) -> int:
    """Where a crop starts on one axis so that it holds the span from `low` to `high`, or lies within a longer one."""
    if low is None or high is None:  # drawn past the borders, or the edges of the frame would hardly ever be seen
        start = random.uniform(-side / 2, length - side / 2)
    else:
        start = random.uniform(high - side, low)
    return round(max(min(start, length - side), 0))
