"""`YOLO`, the drop-in for `ultralytics.YOLO`."""

from copy import copy
from pathlib import Path
from typing import Any

import ultralytics
from ultralytics.nn.tasks import load_checkpoint
from ultralytics.utils import ASSETS

from .engine.predictor import Request, TemporalDetectionPredictor, TemporalPredictor
from .engine.trainer import TemporalDetectionTrainer, TemporalTrainer
from .engine.validator import TemporalDetectionValidator, TemporalValidator
from .errors import TemporalError
from .feed import Feed
from .files import find_cfg
from .keys import TEMPORAL_KEYS, split_keys, with_cfg
from .nn.metadata import window_of, window_to_run
from .nn.stem import set_window
from .window import SINGLE_FRAME, Window

_DETECT = {
    "trainer": TemporalDetectionTrainer,
    "validator": TemporalDetectionValidator,
    "predictor": TemporalDetectionPredictor,
}
_MIXINS = {"trainer": TemporalTrainer, "validator": TemporalValidator, "predictor": TemporalPredictor}


class YOLO(ultralytics.YOLO):
    """Ultralytics' `YOLO`, able to see a window of frames.

    Examples:
        >>> model = YOLO("yolo26n.pt")
        >>> model.train(data="clips.yaml", frames=3, step=2)
        >>> model.predict("match.mp4", save=True)  # the checkpoint knows its window
    """

    predictor: Any

    def __init__(self, model: Any = "yolo26n.pt", task: str | None = None, verbose: bool = False) -> None:
        super().__init__(find_cfg(model, "models"), task, verbose)
        window_of(self.model)  # refuses a window that cannot be read or does not fit

    @property
    def task_map(self) -> dict[str, dict[str, Any]]:
        stock = super().task_map
        return {**stock, "detect": {**stock["detect"], **_DETECT}}

    @property
    def window(self) -> Window | None:
        """The frames that the model sees, or None for an ordinary model."""
        return window_of(self.model)

    def train(self, trainer: Any = None, **kwargs: Any) -> Any:
        """Train as stock does, also taking the temporal keys, video and MOT data, and a shipped recipe as `cfg`."""
        keys = split_keys(with_cfg(kwargs))[0]
        self._check_takes_windows("trainer", trainer, keys)
        if kwargs.get("cfg"):  # stock reads the file again, so blank what the keys given here replace
            kwargs |= {"cfg": find_cfg(kwargs["cfg"], "recipes")} | dict.fromkeys(TEMPORAL_KEYS) | keys
        if isinstance(kwargs.get("data"), (list, tuple)):  # without a trainer, stock would hand each to its own CLI
            trainer = trainer or self._smart_load("trainer")
        return super().train(trainer, **kwargs)

    def val(self, validator: Any = None, **kwargs: Any) -> Any:
        """Validate with the model's window. For point labels, the result's `points` has scores by centre distance."""
        kwargs = with_cfg(kwargs)
        self._check_takes_windows("validator", validator, split_keys(kwargs)[0])
        return super().val(validator, **kwargs)

    def predict(self, source: Any = None, stream: bool = False, predictor: Any = None, **kwargs: Any) -> Any:
        """Predict with the model's window. Single arrays passed one call after another continue one clip."""
        keys, kwargs = split_keys(with_cfg(kwargs))
        self._check_takes_windows("predictor", predictor, keys)
        if keys:
            window_to_run(self.model, keys)  # with `stream=True` the predictor would only object at the first result
            source = Request(ASSETS if source is None else source, keys)
        return super().predict(source, stream, predictor, **kwargs)

    def reset(self) -> None:
        """Start another clip: forget the arrays passed so far, and their tracks."""
        if isinstance(self.predictor, TemporalPredictor):
            self.predictor.reset()

    def feed(self, fps: float | None = None, track: bool = False, **kwargs: Any) -> Feed:
        """A clip with its own history and tracks, for one of several cameras or for a look-ahead model.

        Args:
            fps: The rate of the frames that will be pushed, if it differs from that of the training clips.
            track: Give the boxes track IDs.
            **kwargs: Arguments of `predict` or `track`.
        """
        keys, kwargs = split_keys({**with_cfg(kwargs), "fps": fps})
        keys = keys if window_to_run(self.model, keys) else keys | SINGLE_FRAME.to_keys()
        self._check_takes_windows("predictor", None, keys)
        own = copy(self)
        own.predictor, own.callbacks = None, {event: list(calls) for event, calls in self.callbacks.items()}
        run = own.track if track else own.predict
        return Feed(lambda frame: run(Request(frame, keys, fed=True), **kwargs), own.reset)

    def load(self, weights: Any = "yolo26n.pt") -> "YOLO":
        """Load weights as stock does. A model without a window takes on that of the weights."""
        source = load_checkpoint(weights)[0] if isinstance(weights, (str, Path)) else weights
        source = source.get("ema") or source["model"] if isinstance(source, dict) else source
        window = self.window or window_of(source)
        super().load(weights)
        if window:
            set_window(self.model, window, source)
        return self

    def export(self, **kwargs: Any) -> str:
        self._refuse_window("export", kwargs)
        return super().export(**kwargs)

    def tune(self, *args: Any, **kwargs: Any) -> Any:
        self._refuse_window("tune", kwargs)
        return super().tune(*args, **kwargs)

    def benchmark(self, *args: Any, **kwargs: Any) -> Any:
        self._refuse_window("benchmark", kwargs)
        return super().benchmark(*args, **kwargs)

    def _check_takes_windows(self, role: str, custom: type | None, keys: dict[str, Any]) -> None:
        if not keys and self.window is None:
            return
        asked = f"'{next(iter(keys))}'" if keys else "a model with a window"
        if self.task != "detect":
            raise TemporalError(f"task={self.task} cannot take {asked}: windows work with task=detect.")
        if custom and not issubclass(custom, _MIXINS[role]):
            raise TemporalError(f"{custom.__name__} cannot take {asked}. Derive it from {_DETECT[role].__name__}.")

    def _refuse_window(self, mode: str, kwargs: dict[str, Any]) -> None:
        """Stock runs these modes with its own classes, and would return a single-frame result without a word."""
        window = self.window
        if split_keys(kwargs)[0] or (window and (len(window) > 1 or window.gray)):
            raise TemporalError(
                f"{mode} does not work with a window. Use train, val, predict or track on the .pt file."
            )
