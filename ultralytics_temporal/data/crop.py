"""Training on small squares of a frame, at the scale of the whole."""

import random
from typing import Any

from ultralytics.data.augment import RandomPerspective

AROUND_LABEL_SHARE = 0.75


def crop_sample(labels: dict[str, Any], side: int) -> dict[str, Any]:
    """Cut a square from a sample's stack, around one of its labels or else anywhere, and cut the labels to match."""
    stack, instances = labels["img"], labels["instances"]
    height, width = stack.shape[:2]
    instances.convert_bbox("xyxy")
    instances.denormalize(width, height)
    around_label = len(instances) and random.random() < AROUND_LABEL_SHARE
    x1, y1, x2, y2 = random.choice(instances.bboxes) if around_label else (None,) * 4
    left, top = _start(x1, x2, side, width), _start(y1, y2, side, height)
    labels["img"] = stack = stack.cut((left, top, min(left + side, width), min(top + side, height)))
    labels["resized_shape"] = height, width = stack.shape[:2]

    whole = instances.bboxes.copy()
    instances.add_padding(-left, -top)
    instances.clip(width, height)
    kept = RandomPerspective.box_candidates(whole.T, instances.bboxes.T)
    labels["instances"], labels["cls"] = instances[kept], labels["cls"][kept]
    return labels


def _start(low: float | None, high: float | None, side: int, length: int) -> int:
    """Where a crop starts on one axis so that it holds the span from `low` to `high`, or lies within a longer one."""
    # Drawn past the borders and then moved inside, or the edges of the frame would hardly ever be seen.
    start = (
        random.uniform(-side / 2, length - side / 2)
        if low is None or high is None
        else random.uniform(high - side, low)
    )
    return round(max(min(start, length - side), 0))
