"""The command line, training in mixed precision on a CPU with bfloat16 instructions. Ultralytics does so on GPUs only.

python benchmarks/bfloat16.py compare cfg=benchmarks/accuracy/badminton.yaml model=START.pt data=clips.yaml
"""

from typing import Any

import torch
from torch.utils._pytree import tree_map_only
from ultralytics.nn.modules import Conv
from ultralytics.nn.tasks import DetectionModel

from ultralytics_temporal.cli import main

stock_predict, stock_convolve = DetectionModel.predict, Conv.forward


def predict(model: DetectionModel, *args: Any, **kwargs: Any) -> Any:
    """The loss and validation stay in float32."""
    with torch.autocast("cpu", torch.bfloat16, enabled=model.training):
        outputs = stock_predict(model, *args, **kwargs)
    return tree_map_only(torch.Tensor, torch.Tensor.float, outputs)


def convolve(conv: Conv, features: torch.Tensor) -> torch.Tensor:
    """So does the Conv that reads the frames, whose faint differences would be rounded away."""
    with torch.autocast("cpu", enabled=torch.is_autocast_enabled("cpu") and features.requires_grad):
        return stock_convolve(conv, features)


if __name__ == "__main__":
    DetectionModel.predict, Conv.forward = predict, convolve
    main()
