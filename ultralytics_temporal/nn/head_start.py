"""Starts for a detection head that suit small objects."""

import math
from typing import Any

import torch

_SMALL_SIDE = 48  # pixels


@torch.no_grad()
def start_boxes_at(model: Any, side: float) -> None:
    """Make an untrained head predict boxes of about `side` pixels, if that is small. A trained head is left alone.

    Stock's start is a box 15 strides wide. Its overlap with a ball is so slight that the loss assigns the ball next
    to no weight, and training can settle on finding nothing.
    """
    head = model.model[-1]
    if side > _SMALL_SIDE or getattr(head, "reg_max", 1) == 1:
        return
    for branch in filter(None, (head.cv2, getattr(head, "one2one_cv2", None))):
        for level, stride in zip(branch, head.stride.tolist(), strict=True):
            bias = level[-1].bias
            if (bias == bias[0]).all():
                decay = math.log(1 + 2 * stride / side)  # a geometric distribution of distances with mean side / 2
                bias.copy_(-decay * torch.arange(head.reg_max).repeat(4))


@torch.no_grad()
def silence_coarsest_level(model: Any, side: float) -> None:
    """Start the class weights of the level for large objects at zero, if the objects are small. For training on crops.

    That level gets next to no objects, and crops never show it the wide view of a whole frame, on which any positive
    weight can fire as a huge, confident box. From zero, background drives the weights negative.
    """
    head = model.model[-1]
    if side <= _SMALL_SIDE:
        for branch in filter(None, (head.cv3, getattr(head, "one2one_cv3", None))):
            branch[-1][-1].weight.zero_()
