"""A start for an untrained box head that suits small objects."""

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
