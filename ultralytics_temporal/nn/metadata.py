"""The window in a model: plain data in `model.yaml["temporal"]`, and JSON in an export's metadata.

It is checked against the first Conv whenever it is read.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import nn
from ultralytics.engine.model import Model
from ultralytics.nn.autobackend import AutoBackend
from ultralytics.nn.backends.base import BaseBackend
from ultralytics.nn.tasks import load_checkpoint

from ..errors import TemporalError
from ..keys import window_keys
from ..window import SINGLE_FRAME, Window

KEY = "temporal"


def metadata_of(model: Any) -> Any:
    """What a network holds under `KEY`."""
    return getattr(model, "yaml", {}).get(KEY)


def window_of(model: Any) -> Window | None:
    """The window of a network, a backend, or a .pt or exported file. None for an ordinary model."""
    metadata, channels = _stored(model)
    if metadata is None:
        return None
    window = Window.from_metadata(metadata, name_of(model))
    if channels != window.channels:
        raise TemporalError(
            f"{name_of(model)} names a window of {window.channels} channels ({window}), but its first Conv takes "
            f"{channels}. Stock Ultralytics leaves this behind when it fine-tunes a temporal checkpoint. "
            "Fine-tune the original with this package, or load this file with stock Ultralytics."
        )
    return window


def window_to_run(model: Any, keys: Mapping[str, Any]) -> Window | None:
    """The window that a trained model runs with. `keys` may repeat it but not contradict it."""
    stored, keys = window_of(model), window_keys(keys)
    if not keys:
        return stored
    if keys.get("step") == "auto":
        raise TemporalError("step=auto is for training; a trained model knows its step. Leave step out.")
    asked = Window.from_keys(keys, stored)
    if stored is None:
        check_needs_no_window(model)
        if asked.fusion == "superframe" or (len(asked), asked.gray) == (1, False):
            return asked
    if asked != stored:
        given = " ".join(f"{key}={value}" for key, value in keys.items())
        trained = "single frames" if stored in (None, SINGLE_FRAME) else stored
        raise TemporalError(
            f"{given} contradicts {name_of(model)}, which was trained on {trained}. "
            "Leave the window keys out, or train the model on the new window first."
        )
    return stored


def check_needs_no_window(model: Any) -> None:
    """Refuse to give colour frames to a model that has more channels and does not say what they hold."""
    if (channels := _stored(model)[1]) != 3:
        raise TemporalError(
            f"{name_of(model)} takes {channels} channels, but its window is missing. Stock Ultralytics leaves it out "
            "of exports: export the temporal checkpoint again with yolo-temporal."
        )


def must_be_loaded(model: Any) -> bool:
    """Whether only its runtime can read a model's metadata, as with an MNN file or a Triton server."""
    return isinstance(model, (str, Path)) and (Path(model).suffix == ".mnn" or Model.is_triton_model(str(model)))


def input_channels(model: nn.Module) -> int:
    return next((module.in_channels for module in model.modules() if isinstance(module, nn.Conv2d)), 3)


def name_of(model: Any) -> str:
    return str(model if isinstance(model, (str, Path)) else getattr(model, "pt_path", None) or "the model")


def _stored(model: Any) -> tuple[Any, int]:
    """A model's window metadata, if any, and its input channels."""
    if isinstance(model, (str, Path)) and Path(model).suffix.lower() == ".pt":
        model = load_checkpoint(model)[0]
    elif must_be_loaded(model):
        model = AutoBackend(model)
    elif getattr(model, "format", None) == "pt":
        model = model.model
    if isinstance(model, nn.Module) and not isinstance(model, AutoBackend):
        return metadata_of(model), input_channels(model)
    exported = BaseBackend.read_metadata(model) if isinstance(model, (str, Path)) else getattr(model, "metadata", {})
    metadata = exported.get(KEY)
    with suppress(TypeError, ValueError):  # what is not JSON is then refused as unreadable
        metadata = json.loads(metadata)  # type: ignore[arg-type]
    return metadata, int(exported.get("channels", 3))
