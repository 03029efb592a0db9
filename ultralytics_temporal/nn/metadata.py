"""The window in a model: stored as plain data in `model.yaml["temporal"]`, and checked whenever it is read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import nn
from ultralytics.nn.tasks import load_checkpoint

from ..errors import TemporalError
from ..keys import window_keys
from ..window import SINGLE_FRAME, Window

KEY = "temporal"


def metadata_of(model: Any) -> Any:
    return getattr(model, "yaml", {}).get(KEY) if isinstance(model, nn.Module) else None


def window_of(model: Any) -> Window | None:
    """The window of a model or a .pt file, or None for an ordinary one."""
    if isinstance(model, (str, Path)) and Path(model).suffix == ".pt":
        model = load_checkpoint(model)[0]
    if (metadata := metadata_of(model)) is None:
        return None
    window = Window.from_metadata(metadata, name_of(model))
    if (channels := input_channels(model)) != window.channels:
        raise TemporalError(
            f"{name_of(model)} names a window of {window.channels} channels ({window}), but its first Conv takes "
            f"{channels}. Stock Ultralytics leaves this behind when it fine-tunes a temporal checkpoint. "
            "Fine-tune the original with this package, or load this file with stock Ultralytics."
        )
    return window


def window_to_run(model: Any, keys: Mapping[str, Any]) -> Window | None:
    """The window that a trained model validates and predicts with. `keys` may repeat it but not contradict it."""
    stored, keys = window_of(model), window_keys(keys)
    if not keys:
        return stored
    if keys.get("step") == "auto":
        raise TemporalError("step=auto is for training; a trained model knows its step. Leave step out.")
    asked = Window.from_keys(keys, stored)
    if stored is None and (asked.fusion == "superframe" or (len(asked), asked.gray) == (1, False)):
        return asked
    if asked != stored:
        given = " ".join(f"{key}={value}" for key, value in keys.items())
        trained = "single frames" if stored in (None, SINGLE_FRAME) else stored
        raise TemporalError(
            f"{given} contradicts {name_of(model)}, which was trained on {trained}. "
            "Leave the window keys out, or train the model on the new window first."
        )
    return stored


def input_channels(model: nn.Module) -> int:
    return next(module for module in model.modules() if isinstance(module, nn.Conv2d)).in_channels


def name_of(model: Any) -> str:
    return str(model if isinstance(model, (str, Path)) else getattr(model, "pt_path", None) or "the model")
