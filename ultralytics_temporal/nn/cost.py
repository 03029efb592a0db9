"""What a model costs to run."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import thop
import torch

from .metadata import input_channels


def gflops(model: Any, imgsz: int | Sequence[int]) -> float:
    """Stock's count reads the input channels off the first weight, and so gives zero for a grouped stem."""
    size = (imgsz, imgsz) if isinstance(imgsz, int) else imgsz
    stack = torch.zeros(1, input_channels(model), *size)
    return 2 * thop.profile(deepcopy(model).cpu().float().eval(), inputs=[stack], verbose=False)[0] / 1e9


def parameters_and_gflops(model: Any, imgsz: int) -> tuple[int, float]:
    """Of the model fused for inference, on a square input."""
    fused = deepcopy(model).fuse(verbose=False)
    return sum(parameter.numel() for parameter in fused.parameters()), gflops(fused, imgsz)
