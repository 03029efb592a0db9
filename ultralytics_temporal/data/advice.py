"""The training keys that suit a data set, for `check` to suggest and the labeller to use."""

import math
from statistics import median
from typing import Any

import numpy as np
from ultralytics.utils import DEFAULT_CFG

from ..keys import with_cfg
from .corpus import Corpus

_SMALL_SHARE = 0.05


def advised_keys(corpus: Corpus) -> dict[str, Any]:
    """The recipe for small objects if they are, and an `imgsz` that does not enlarge the frames."""
    recipe = {"cfg": "small-fast.yaml"} if object_share(corpus) < _SMALL_SHARE else {}
    longest = max(max(labelled.clip.shape) for labelled in corpus.clips("train"))
    return {"imgsz": min(with_cfg(recipe).get("imgsz", DEFAULT_CFG.imgsz), math.ceil(longest / 32) * 32), **recipe}


def object_share(corpus: Corpus) -> float:
    """The side of a typical training object, as a share of its frame's long side."""
    shares = []
    for labelled in corpus.clips("train"):
        boxes, shape = np.concatenate(list(labelled.labels.frames.values())), labelled.clip.shape
        if len(boxes):
            shares.append(math.sqrt(np.median(boxes[:, 3] * boxes[:, 4]) * math.prod(shape)) / max(shape))
    return median(shares or [1.0])
