"""`YOLO` and `RTDETR`, the drop-ins for those of Ultralytics."""

from copy import copy, deepcopy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import ultralytics
from ultralytics.engine.model import Model
from ultralytics.nn.tasks import load_checkpoint
from ultralytics.utils import ASSETS, LOGGER

from .data.corpus import names_clips
from .engine.benchmark import benchmark
from .engine.exporter import TemporalExporter
from .engine.predictor import Request, TemporalPredictor
from .engine.tasks import RTDETR_TASKS, YOLO_TASKS
from .engine.trainer import TemporalTrainer
from .engine.tuner import TemporalTuner
from .engine.validator import TemporalValidator
from .errors import TemporalError
from .feed import Feed
from .files import find_cfg
from .keys import TEMPORAL_KEYS, split_keys, with_cfg
from .nn.cost import gflops
from .nn.metadata import must_be_loaded, window_of, window_to_run
from .nn.single_frame import export_single_frame
from .nn.stem import set_window
from .window import SINGLE_FRAME, Window

_Base: Any = Model if TYPE_CHECKING else object
_MIXINS = {"trainer": TemporalTrainer, "validator": TemporalValidator, "predictor": TemporalPredictor}


class TemporalModel(_Base):
    """What `YOLO` and `RTDETR` add to their stock classes."""

    temporal_tasks: ClassVar[dict[str, dict[str, type]]]
    predictor: Any

    @property
    def task_map(self) -> dict[str, dict[str, Any]]:
        return {task: roles | self.temporal_tasks.get(task, {}) for task, roles in super().task_map.items()}

    @property
    def window(self) -> Window | None:
        """The frames that the model sees, or None for an ordinary model."""
        return window_of(self.model)

    def train(self, trainer: Any = None, **kwargs: Any) -> Any:
        """Train as stock does, also taking the temporal keys, video and MOT data, and a shipped recipe as `cfg`."""
        keys = split_keys(with_cfg(kwargs))[0]
        self._check_takes_windows(keys, "trainer", trainer)
        if kwargs.get("cfg"):  # stock reads the file again, so blank what the keys given here replace
            blanks = dict.fromkeys(TEMPORAL_KEYS if self.task in self.temporal_tasks else ())
            kwargs |= {"cfg": find_cfg(kwargs["cfg"], "recipes")} | blanks | keys
        if isinstance(kwargs.get("data"), (list, tuple)):  # without a trainer, stock would hand each to its own CLI
            trainer = trainer or self._smart_load("trainer")
        return super().train(trainer, **kwargs)

    def val(self, validator: Any = None, **kwargs: Any) -> Any:
        """Validate with the model's window. For point labels, the result's `points` has scores by centre distance."""
        kwargs = with_cfg(kwargs)
        self._check_takes_windows(split_keys(kwargs)[0], "validator", validator)
        return super().val(validator, **kwargs)

    def predict(self, source: Any = None, stream: bool = False, predictor: Any = None, **kwargs: Any) -> Any:
        """Predict with the model's window. Single arrays passed one call after another continue one clip."""
        keys, kwargs = split_keys(with_cfg(kwargs))
        self._check_takes_windows(keys, "predictor", predictor)
        if keys:
            self._window_to_run(keys)  # with `stream=True` the predictor would only object at the first result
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
        keys = keys if self._window_to_run(keys) else keys | {"frames": 1}
        self._check_takes_windows(keys)
        own = copy(self)
        own.predictor, own.callbacks = None, {event: list(calls) for event, calls in self.callbacks.items()}
        run = partial(own.track, persist=True) if track else own.predict
        return Feed(lambda frame: run(Request(frame, keys, fed=True), **kwargs), own.reset)

    def load(self, weights: Any = "yolo26n.pt") -> Any:
        """Load weights as stock does. A model without a window takes on that of the weights."""
        source = load_checkpoint(weights)[0] if isinstance(weights, (str, Path)) else weights
        source = source.get("ema") or source["model"] if isinstance(source, dict) else source
        window = self.window or window_of(source)
        super().load(weights)
        if window:
            set_window(self.model, window, source)
        return self

    def info(self, detailed: bool = False, verbose: bool = True, imgsz: Any = 640) -> Any:
        """Stock's summary, with the window and the true GFLOPs."""
        summary = super().info(detailed, verbose, imgsz)
        if not summary or not self.window:
            return summary
        cost = summary[3] or gflops(self.model, imgsz)
        LOGGER.info(f"Window: {self.window}, {cost:.1f} GFLOPs")
        return (*summary[:3], cost)

    def export(self, **kwargs: Any) -> str:
        """Export with the window in the metadata. `format=stock` writes an ordinary single-frame checkpoint."""
        if not self._is_temporal(kwargs) and kwargs.get("format") != "stock":
            return super().export(**kwargs)
        self._check_is_pytorch_model()
        window = window_to_run(self.model, split_keys(kwargs)[0])
        if kwargs.get("format") == "stock":
            return export_single_frame(self.model, self.window or SINGLE_FRAME)
        defaults = {"imgsz": self.model.args["imgsz"], "batch": 1, "data": None, "device": None, "verbose": False}
        arguments = self.overrides | defaults | ({} if window else {"frames": 1}) | kwargs | {"mode": "export"}
        stretch = self._smart_load("validator").stretch
        return TemporalExporter(arguments, self.callbacks, stretch)(self.model)

    def tune(self, use_ray: bool = False, iterations: int = 300, *args: Any, **kwargs: Any) -> Any:
        """Tune as stock does. With a window, `frames` and `step` are searched too, unless they are given."""
        kwargs = with_cfg(kwargs)
        if not self._is_temporal(kwargs) and not {*(kwargs.get("space") or ())} & {*TEMPORAL_KEYS}:
            return super().tune(use_ray, iterations, *args, **kwargs)
        if use_ray:
            raise TemporalError("Ray Tune cannot train with a window. Leave use_ray out.")
        self._check_is_pytorch_model()

        def train_a_copy(**arguments: Any) -> Any:
            return deepcopy(self, {id(self.predictor): None, id(self.trainer): None}).train(**arguments)

        arguments = self.overrides | {"optimizer": "AdamW"} | kwargs | {"mode": "train"}  # `auto` ignores lr0
        return TemporalTuner(arguments, self.model, self.window, train_a_copy)(iterations)

    def benchmark(self, data: Any = None, format: str = "", verbose: Any = False, **kwargs: Any) -> Any:
        """Export to each format, or to one, and validate and time it with the model's window."""
        if not self._is_temporal({**kwargs, "data": data}):
            return super().benchmark(data, format, verbose, **kwargs)
        self._check_is_pytorch_model()
        kwargs = {"imgsz": self.model.args["imgsz"], **kwargs}
        return benchmark(self, type(self), data or self.overrides.get("data"), format.lower(), verbose, **kwargs)

    def _adopt(self) -> None:
        """Check the window, and keep our classes in `__dict__`: that is all that stock's `YOLO(model)` keeps of an
        instance, and Ultralytics Solutions call it."""
        if not must_be_loaded(self.model):  # stock, too, leaves that to the first use
            window_of(self.model)
        if self.task in self.temporal_tasks:
            self._smart_load = self.task_map[self.task].__getitem__
            self.predictor = self.predictor if isinstance(self.predictor, TemporalPredictor) else None

    def _window_to_run(self, keys: dict[str, Any]) -> Window | None:
        return window_to_run(self.predictor.model if self.predictor else self.model, keys)  # spares reading a file

    def _is_temporal(self, kwargs: dict[str, Any]) -> bool:
        """Whether a mode that stock runs with its own classes needs ours."""
        keys = split_keys(kwargs)[0]
        self._check_takes_windows(keys)
        return bool(keys or self.window or (self.task in self.temporal_tasks and names_clips(kwargs.get("data"))))

    def _check_takes_windows(self, keys: dict[str, Any], role: str = "", custom: type | None = None) -> None:
        asked = f"'{next(iter(keys))}'" if keys else "a model with a window"
        if keys and self.task not in self.temporal_tasks:
            raise TemporalError(f"task={self.task} cannot take {asked}. Windows work with {', '.join(YOLO_TASKS)}.")
        if custom and not issubclass(custom, _MIXINS[role]) and (keys or self.window):
            ours = self._smart_load(role).__name__
            raise TemporalError(f"{custom.__name__} cannot take {asked}. Derive it from {ours}.")


class RTDETR(TemporalModel, ultralytics.RTDETR):
    """Ultralytics' `RTDETR`, able to see a window of frames."""

    temporal_tasks = RTDETR_TASKS

    def __init__(self, model: Any = "rtdetr-l.pt") -> None:
        super().__init__(model)
        self._adopt()


class YOLO(TemporalModel, ultralytics.YOLO):
    """Ultralytics' `YOLO`, able to see a window of frames.

    Examples:
        >>> model = YOLO("yolo26n.pt")
        >>> model.train(data="clips.yaml", frames=3, step=2)
        >>> model.predict("match.mp4", save=True)  # the checkpoint knows its window
    """

    temporal_tasks = YOLO_TASKS

    def __init__(self, model: Any = "yolo26n.pt", task: str | None = None, verbose: bool = False) -> None:
        super().__init__(find_cfg(model, "models"), task, verbose)
        if type(self) is ultralytics.RTDETR:  # stock has swapped the class by the model's head
            self.__class__ = RTDETR
        if isinstance(self, TemporalModel):
            self._adopt()
