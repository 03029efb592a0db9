"""Ultralytics YOLO on a window of video frames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import TemporalError
from .window import Window

if TYPE_CHECKING:
    from .engine.tasks import TemporalDetectionPredictor, TemporalDetectionTrainer, TemporalDetectionValidator
    from .labeller.launch import label
    from .model import RTDETR, YOLO
    from .tools.cache import cache
    from .tools.check import check
    from .tools.compare import compare
    from .tools.demo import demo
    from .tools.events import events
    from .tools.explain import explain
    from .tools.link import link
    from .tools.rfdetr import RFDETR
    from .tools.superframes import superframes

__version__ = "0.4.0"
__all__ = [
    "RFDETR",
    "RTDETR",
    "YOLO",
    "TemporalDetectionPredictor",
    "TemporalDetectionTrainer",
    "TemporalDetectionValidator",
    "TemporalError",
    "Window",
    "cache",
    "check",
    "compare",
    "demo",
    "events",
    "explain",
    "label",
    "link",
    "superframes",
]

_TOOLS = ("RFDETR", "cache", "check", "compare", "demo", "events", "explain", "link", "superframes")
# Imported on first use, so that `Window` is available without loading torch.
_MODULE_OF = {
    **dict.fromkeys(("YOLO", "RTDETR"), ".model"),
    "label": ".labeller.launch",
    **{name: ".engine.tasks" for name in __all__ if name.startswith("TemporalDetection")},
    **{name: f".tools.{name.lower()}" for name in _TOOLS},
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)
