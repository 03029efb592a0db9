"""What a model costs to run."""

from copy import deepcopy
from typing import Any

import thop
import torch

from .metadata import input_channels


def parameters_and_gflops(model: Any, imgsz: int) -> tuple[int, float]:
    """Of the model fused for inference, on a square input. Stock's count takes a grouped stem for zero GFLOPs."""
    fused = deepcopy(model).cpu().float().eval().fuse(verbose=False)
    parameters = sum(parameter.numel() for parameter in fused.parameters())
    multiply_adds = thop.profile(fused, inputs=[torch.zeros(1, input_channels(fused), imgsz, imgsz)], verbose=False)[0]
    return parameters, 2 * multiply_adds / 1e9
