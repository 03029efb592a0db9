"""Starts for a detection head that suit small objects."""

import math
from typing import Any

import numpy as np
import torch

_SMALL_SIDE = 48  # pixels
_FEW = 0.05  # of the objects


@torch.no_grad()
def start_boxes_at(model: Any, sides: np.ndarray) -> None:
    """Make an untrained head predict boxes of the objects' typical size, if small. A trained head is left alone.

    Stock's start is a box 15 strides wide. Its overlap with a ball is so slight that the loss assigns the ball next
    to no weight, and training can settle on finding nothing.
    """
    head, side = model.model[-1], float(np.median(sides))
    if not 0 < side <= _SMALL_SIDE or getattr(head, "reg_max", 1) == 1:
        return
    for branch in filter(None, (head.cv2, getattr(head, "one2one_cv2", None))):
        for level, stride in zip(branch, head.stride.tolist(), strict=True):
            bias = level[-1].bias
            if (bias == bias[0]).all():
                decay = math.log(1 + 2 * stride / side)  # a geometric distribution of distances with mean side / 2
                bias.copy_(-decay * torch.arange(head.reg_max).repeat(4))


@torch.no_grad()
def silence_coarsest_level(model: Any, sides: np.ndarray) -> None:
    """Start the class weights of the level for large objects at zero, if few objects are large. For training on crops.

    That level then learns little, and crops never show it the wide view of a whole frame, on which any positive
    weight can fire as a huge, confident box. From zero, background drives the weights negative, which is why a level
    that is needed must be left alone.
    """
    head = model.model[-1]
    if np.mean(sides > _SMALL_SIDE) < _FEW:
        for branch in filter(None, (head.cv3, getattr(head, "one2one_cv3", None))):
            branch[-1][-1].weight.zero_()
