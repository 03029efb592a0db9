"""Ultralytics YOLO on a window of video frames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import TemporalError
from .window import Window

if TYPE_CHECKING:
    from .engine.predictor import TemporalDetectionPredictor
    from .engine.trainer import TemporalDetectionTrainer
    from .engine.validator import TemporalDetectionValidator
    from .model import YOLO
    from .tools.cache import cache
    from .tools.compare import compare
    from .tools.demo import demo

__version__ = "0.1.0"
__all__ = [
    "YOLO",
    "TemporalDetectionPredictor",
    "TemporalDetectionTrainer",
    "TemporalDetectionValidator",
    "TemporalError",
    "Window",
    "cache",
    "compare",
    "demo",
]

# Imported on first use, so that `Window` is available without loading torch.
_MODULE_OF = {
    "YOLO": ".model",
    "TemporalDetectionPredictor": ".engine.predictor",
    "TemporalDetectionTrainer": ".engine.trainer",
    "TemporalDetectionValidator": ".engine.validator",
    "cache": ".tools.cache",
    "compare": ".tools.compare",
    "demo": ".tools.demo",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)
