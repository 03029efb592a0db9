"""Prediction on windows. Stock's loop, post-processing and writers see only the plain target frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from ultralytics.data import load_inference_source
from ultralytics.data.build import check_source
from ultralytics.data.loaders import LoadImagesAndVideos, SourceTypes
from ultralytics.engine.predictor import BasePredictor
from ultralytics.models.yolo.detect import DetectionPredictor
from ultralytics.utils import DEFAULT_CFG

from ..clips.clip import window_for
from ..clips.images import in_frame_order
from ..errors import TemporalError
from ..keys import Options, split_keys
from ..nn.metadata import window_to_run
from ..window import Window
from .file_reader import FileReader
from .loader import StackLoader
from .stacker import Stacked, Stacker, Target

_Base: Any = BasePredictor if TYPE_CHECKING else object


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
    """A mixin for a task's Predictor. With an ordinary model and no temporal key, it changes nothing."""

    def __init__(self, cfg: Any = DEFAULT_CFG, overrides: dict[str, Any] | None = None, _callbacks: Any = None) -> None:
        self.keys, overrides = split_keys(overrides)
        super().__init__(cfg, overrides, _callbacks)
        self._live: Stacker | None = None  # the clip that single arrays continue
        self._live_key: Any = None
        self._input = torch.empty(0)

    def reset(self) -> None:
        """Forget the frames and the tracks so far."""
        self._live = None
        for tracker in getattr(self, "trackers", ()):
            tracker.reset()

    def setup_source(self, source: Any, *args: Any, **kwargs: Any) -> None:
        request = source if isinstance(source, Request) else Request(source, self.keys)
        window = window_to_run(getattr(self.model, "model", None), request.keys)
        if window is None:
            super().setup_source(request.source, *args, **kwargs)
            return
        if request.source is None:
            self.dataset = StackLoader(self._live.flush() if self._live else [], self.args.batch, ahead=False)
            return
        source, listed = _plain_frames(request.source), _local_files(request.source)
        if not listed and any(check_source(source)[1:3]):
            if window.channels != 3 or len(window) > 1:
                raise TemporalError(
                    "Cameras, streams and screens drop frames, which would stretch the window. "
                    "Read the frames with OpenCV and pass each to the model, or to model.feed()."
                )
            super().setup_source(source, *args, **kwargs)
            return
        stock = _file_loader(listed) if listed else load_inference_source(source)
        super().setup_source(stock, *args, **kwargs)
        fps = Options.from_keys(request.keys).fps
        stacks: Iterator[Stacked]
        if from_files := isinstance(stock, LoadImagesAndVideos):
            stock.close()
            files = list(map(Path, stock.files))
            files = listed or [*in_frame_order(files[: stock.ni]), *files[stock.ni :]]
            stacks = FileReader(window, self._new_stacker, self.args.vid_stride, fps).stacks(files)
        elif isinstance(source, (list, tuple, str)) or getattr(source, "filename", None):
            stacks = self._whole_clip(stock, window_for(window, fps, "The source"))
        else:
            stacks = self._next_frame(stock, window, fps, request.fed)
        self.dataset = StackLoader(stacks, self.args.batch, ahead=from_files)

    def preprocess(self, im: Any) -> torch.Tensor:
        if not isinstance(self.dataset, StackLoader):
            return super().preprocess(im)
        stacks = [stacked.pixels for stacked in self.dataset.current]
        if self._input.shape != (shape := (len(stacks), *stacks[0].shape)):
            self._input = torch.empty(shape, dtype=torch.half if self.model.fp16 else torch.float, device=self.device)
        for row, stack in zip(self._input, stacks, strict=True):
            row.copy_(stack)
        return self._input.div_(255).permute(0, 3, 1, 2)  # channels-last, which the Conv takes without a copy

    def run_callbacks(self, event: str) -> None:
        if event != "on_predict_postprocess_end" or not isinstance(self.dataset, StackLoader):
            super().run_callbacks(event)
            return
        targets = [stacked.target for stacked in self.dataset.current]
        if self.args.mode == "track":  # a tracker starts afresh whenever the path changes, as it does for each image
            for result, target in zip(self.results, targets, strict=True):
                result.path = target.clip
        super().run_callbacks(event)
        for result, target in zip(self.results, targets, strict=True):
            result.path, result.frame = target.path, target.number

    def _new_stacker(self, window: Window) -> Stacker:
        return Stacker(window, lambda image: self.pre_transform([image])[0], self.device)

    def _whole_clip(self, stock: Any, window: Window) -> Iterator[Stacked]:
        stacker = self._new_stacker(window)
        for path, image in zip(stock.paths, stock.im0, strict=True):
            yield from self._push(stacker, image, path, clip=stock.paths[0])
        yield from stacker.flush()

    def _next_frame(self, stock: Any, window: Window, fps: float | None, fed: bool) -> Iterator[Stacked]:
        if window.lookahead and not fed:
            raise TemporalError(
                f"This model looks ahead ({window}), so a frame's result is not ready when the frame is passed. "
                "Use feed = model.feed(), then feed.push(frame) and feed.flush(), or pass a list of frames."
            )
        if self._live is None or self._live_key != (window, fps):
            self._live, self._live_key = self._new_stacker(window_for(window, fps, "The source")), (window, fps)
        image = stock.im0[0].copy()  # callers read the next frame into the same buffer
        return iter(self._push(self._live, image, stock.paths[0], clip=stock.paths[0]))

    def _push(self, stacker: Stacker, image: np.ndarray, path: str, clip: str) -> list[Stacked]:
        image = image if image.dtype == np.uint8 else image.clip(0, 255).round().astype(np.uint8)
        if stacker.is_broken_by(image):
            raise TemporalError(
                "These arrays keep looking unrelated, but they are taken as consecutive frames of one clip. "
                "Give each camera its own model.feed(), or call model.reset() between separate pictures."
            )
        return stacker.push(image, Target(image, stacker.count, path, clip))


class TemporalDetectionPredictor(TemporalPredictor, DetectionPredictor):
    """`DetectionPredictor` on windows. Each result's `frame` is its source frame number."""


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


def _local_files(source: Any) -> list[Path]:
    """The files of a list of paths, which keep their order and may be videos; nothing for any other source."""
    paths = isinstance(source, (list, tuple)) and all(isinstance(x, (str, Path)) and Path(x).is_file() for x in source)
    return [Path(file).absolute() for file in source] if paths else []


def _file_loader(files: list[Path]) -> LoadImagesAndVideos:
    loader = LoadImagesAndVideos(files)
    loader.source_type = SourceTypes()
    return loader
