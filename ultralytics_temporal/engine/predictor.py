"""Prediction on windows. Stock's loop, post-processing and writers see only the plain target frames."""

import os
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import nn
from ultralytics.data import load_inference_source
from ultralytics.data.build import check_source
from ultralytics.engine.predictor import STREAM_WARNING, BasePredictor
from ultralytics.utils import DEFAULT_CFG, LOGGER

from ..clips.clip import window_for
from ..clips.decode import is_video
from ..errors import TemporalError
from ..keys import Options, refuse_tiles, split_keys
from ..nn.metadata import check_needs_no_window, window_to_run
from ..nn.motion import first_conv
from ..window import Window
from .buffers import Input, InputBuffer, InputTape, InterleavedTape
from .file_reader import FileReader, found_files, listed_files
from .live import LiveReader
from .loader import StackLoader, batched, batched_rounds
from .overlay import overlaid
from .results import around_callbacks
from .stacker import InputLayout, Stacked, Stacker, Target

_Base: Any = BasePredictor if TYPE_CHECKING else object
_MANY_FILES = 1000  # from where stock, too, warns that results fill the memory
_PLACEHOLDER = np.zeros((1, 1, 1), np.uint8)


@dataclass(frozen=True)
class Request:
    """A source with the temporal keys of its call, which stock's `predict` would refuse as arguments.

    Attributes:
        fed: The source is the next frame of a `Feed`, or None at its end.
    """

    source: Any
    keys: Mapping[str, Any] = field(default_factory=dict)
    fed: bool = False


class TemporalPredictor(_Base):
    """A mixin for a task's Predictor. With an ordinary model and no temporal key, it changes nothing.

    Each result gains `frame`, its source frame number, and `camera`, its place in a list of live sources.
    """

    def __init__(self, cfg: Any = DEFAULT_CFG, overrides: dict[str, Any] | None = None, _callbacks: Any = None) -> None:
        self.keys, overrides = split_keys(overrides)
        super().__init__(cfg, overrides, _callbacks)
        self._loop: Stacker | None = None  # the clip that single arrays continue
        self._loop_key: Any = None
        self._kept: Input = InputBuffer()  # between calls, for a loop over arrays

    def reset(self) -> None:
        """Forget the frames and the tracks so far."""
        self._loop = None
        for tracker in getattr(self, "trackers", ()):
            tracker.reset()

    def setup_source(self, source: Any, *args: Any, **kwargs: Any) -> None:
        request = source if isinstance(source, Request) else Request(source, self.keys)
        window = window_to_run(self.model, request.keys)
        super().setup_source(request.source if window is None else _PLACEHOLDER, *args, **kwargs)  # sets `imgsz`
        if window is not None:
            refuse_tiles(self.args)
            self.dataset = self._loader(request, window, Options.from_keys(request.keys).fps)

    def preprocess(self, im: Any) -> torch.Tensor:
        if isinstance(self.dataset, StackLoader):
            return self.dataset.input
        tensor = super().preprocess(im)
        if tensor.shape[1] == 3 != getattr(self.model, "channels", 3):
            check_needs_no_window(self.model)
        return tensor

    def inference(self, im: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        convolved = self.dataset.convolved if isinstance(self.dataset, StackLoader) else None
        with convolved.handed_over() if convolved else nullcontext():
            return super().inference(im, *args, **kwargs)

    def run_callbacks(self, event: str) -> None:
        with around_callbacks(self, event) if isinstance(self.dataset, StackLoader) else nullcontext():
            super().run_callbacks(event)

    def write_results(self, i: int, p: Path, im: torch.Tensor, s: Any) -> str:
        if not isinstance(self.dataset, StackLoader) or self.dataset.mode != "stream":
            return super().write_results(i, p, im, s)
        target = self.dataset.current[i].target  # stock names a stream's files by its position and the loader's count
        camera = target.camera
        with (
            overlaid(self, results={camera: self.results[i]}, _verbose=None),
            overlaid(self.dataset, count=target.number + 1, fps={camera: target.playback_fps}),
        ):
            return super().write_results(camera, p, im, {camera: s[i]})

    @property
    def _is_torch_on_cpu(self) -> bool:
        return self.model.format == "pt" and self.device.type == "cpu"

    @property
    def _input_stays_as_made(self) -> bool:
        """A user's own `preprocess` or `inference` may work on it in place."""
        owners = {self, *type(self).__mro__} - {TemporalPredictor, BasePredictor}
        return not any(vars(owner).keys() & {"preprocess", "inference"} for owner in owners)

    def _kind_of_input(self, window: Window) -> type[Input]:
        """A tape where one serves. Its inputs overlap, so a change to one would reach the next."""
        if self.device.type != "cpu" or self.model.fp16 or self.args.batch > 1 or not self._input_stays_as_made:
            return InputBuffer
        if not self._is_torch_on_cpu:
            return InputTape
        slides = self.args.vid_stride == 1 and window.offsets[-1] - window.offsets[0] == len(window) - 1
        return InterleavedTape if slides else InputBuffer

    @property
    def _gains_by_working_ahead(self) -> bool:
        """Not where the model's threads spin on every core: they would all wait for the one that is held up."""
        if self.device.type == "cpu" and self.model.format in ("pt", "torchscript"):
            return torch.get_num_threads() < (os.process_cpu_count() or 1)
        return self.device.type != "cpu" or self.model.format != "onnx"

    def _conv_to_run_ahead(self, window: Window) -> nn.Conv2d | None:
        """The widened Conv, if PyTorch has one thread. With more, a second set of them would slow the model's."""
        eager_on_cpu = self._is_torch_on_cpu and not self.args.compile
        if eager_on_cpu and window.channels > 3 and torch.get_num_threads() == 1 and self._input_stays_as_made:
            return first_conv(self.model.model).conv
        return None

    def _new_stacker(self, window: Window) -> Stacker:
        dtype = torch.half if self.model.fp16 else torch.float
        channels_last = self._is_torch_on_cpu  # which convolves that without a copy; others get planes, as in stock
        layout = InputLayout(lambda image: self.pre_transform([image])[0], self.device, channels_last, dtype)
        return Stacker(window, layout)

    def _loader(self, request: Request, window: Window, fps: float | None) -> StackLoader:
        size, stride = self.args.batch, self.args.vid_stride
        kind = self._kind_of_input(window)
        kept = self._kept = self._kept if isinstance(self._kept, kind) else kind()
        if request.source is None:
            return StackLoader(batched(self._loop.flush() if self._loop else [], size), kept, size)
        source, files = _plain_frames(request.source), listed_files(request.source)
        if not files:
            checked, live, screen, in_memory, *_ = check_source(source)
            if screen:
                raise TemporalError("A screen has no steady frame rate. Grab it at one, and pass the frames as arrays.")
            if live:
                self.source_type.from_img, self.source_type.stream = False, True
                reader = LiveReader(checked, window, self._new_stacker, stride, self.args.stream_buffer, fps)
                return StackLoader(batched_rounds(reader.rounds()), InputBuffer(), len(reader.sources), "stream")
            if in_memory:
                frames = load_inference_source(checked)
                whole = isinstance(checked, list) or getattr(checked, "filename", None)
                stacks = self._clip(frames, window, fps) if whole else self._next(frames, window, fps, request.fed)
                return StackLoader(batched(stacks, size), kept, size)
            files = found_files(checked)
        self.source_type.from_img = False
        if not getattr(self, "stream", True) and (len(files) > _MANY_FILES or any(map(is_video, files))):
            LOGGER.warning(STREAM_WARNING)
        stacks = FileReader(window, self._new_stacker, stride, fps).stacks(files)
        if not self._gains_by_working_ahead:
            return StackLoader(batched(stacks, size), kind(), size)
        buffer = InputTape() if kind is InputTape else InputBuffer(ahead=True)
        return StackLoader(batched(stacks, size), buffer, size, ahead=True, conv=self._conv_to_run_ahead(window))

    def _clip(self, frames: Any, window: Window, fps: float | None) -> Iterator[Stacked]:
        stacker = self._new_stacker(window_for(window, fps, "The source"))
        for path, image in zip(frames.paths, frames.im0, strict=True):
            yield from _push_array(stacker, image, path, frames.paths[0], fps)
        yield from stacker.flush()

    def _next(self, frames: Any, window: Window, fps: float | None, fed: bool) -> Iterator[Stacked]:
        if window.lookahead and not fed:
            raise TemporalError(
                f"This model looks ahead ({window}), so a frame's result is not ready when the frame is passed. "
                "Use feed = model.feed(), then feed.push(frame) and feed.flush(), or pass a list of frames."
            )
        if self._loop is None or self._loop_key != (window, fps):
            self._loop, self._loop_key = self._new_stacker(window_for(window, fps, "The source")), (window, fps)
        image = frames.im0[0].copy()  # callers read the next frame into the same buffer
        return iter(_push_array(self._loop, image, frames.paths[0], frames.paths[0], fps))


def _push_array(stacker: Stacker, image: np.ndarray, path: str, clip: str, fps: float | None) -> list[Stacked]:
    image = image if image.dtype == np.uint8 else image.clip(0, 255).round().astype(np.uint8)
    if stacker.is_broken_by(image):
        raise TemporalError(
            "These arrays keep looking unrelated, but they are taken as consecutive frames of one clip. "
            "Give each camera its own model.feed(), or call model.reset() between separate pictures."
        )
    return stacker.push(image, Target(image, stacker.count, path, clip, fps=fps))


def _plain_frames(source: Any) -> Any:
    """`source` with RGB tensors as BGR arrays. Stacks built by hand are refused: stock would cut them to 3 channels."""
    if isinstance(source, torch.Tensor):
        tensor = load_inference_source(source).im0
        frames = list((tensor.flip(1).permute(0, 2, 3, 1) * 255).round().byte().contiguous().cpu().numpy())
        source = frames[0] if len(frames) == 1 else frames
    for frame in source if isinstance(source, (list, tuple)) else [source]:
        if isinstance(frame, np.ndarray) and frame.ndim == 3 and frame.shape[2] > 4:
            raise TemporalError(
                f"The source has {frame.shape[2]} channels. Pass plain frames, one call after another or as a list: "
                "the model builds the window itself."
            )
    return source
