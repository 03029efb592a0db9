"""`export format=stock`: an ordinary checkpoint that sees each image as the temporal model sees a still clip."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
import ultralytics
from ultralytics.utils import LOGGER

from ..files import atomic
from ..window import Window
from .metadata import KEY
from .stem import sum_over_time


def export_single_frame(model: Any, window: Window) -> str:
    """Write `<name>_single_frame.pt` beside the model's file. It carries none of the model's scores."""
    source = Path(getattr(model, "pt_path", None) or Path(model.yaml.get("yaml_file", "model")).name)
    single = deepcopy(model).cpu()
    sum_over_time(single, window)
    single.yaml = {key: value for key, value in single.yaml.items() if key != KEY} | {"channels": 3}
    single.criterion = single.pt_path = None
    description = f"Single-frame copy of {source.name} ({window}). It sees no motion and has not been validated."
    checkpoint = {"model": single.half(), "train_args": dict(single.args), "epoch": -1, "description": description}
    file = source.with_name(f"{source.stem}_single_frame.pt")
    with atomic(file) as scratch:
        torch.save({**checkpoint, "version": ultralytics.__version__}, scratch)
    LOGGER.info(f"{description} Saved as {file}")
    return str(file)
