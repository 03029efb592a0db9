"""A model's detections on a stretch of a clip, for `events` and the labeller."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from ultralytics.engine.results import Results

from ..clips.clip import Clip
from ..clips.images import ImageClip
from ..errors import TemporalError
from ..feed import Feed
from ..model import YOLO
from ..nn.metadata import name_of, window_to_run
from ..window import SINGLE_FRAME


def check_finds_boxes(model: YOLO) -> YOLO:
    if model.task not in ("detect", "segment", "pose"):
        raise TemporalError(f"{name_of(model.model)} is for task={model.task}. Use a model that gives upright boxes.")
    return model


def detections(model: YOLO, clip: Clip, numbers: Sequence[int], **kwargs: Any) -> Iterator[tuple[int, np.ndarray]]:
    """For each of these consecutive frames, its number and rows of left, top, right, bottom, score and class.

    Their windows are those of a pass over the whole clip. `kwargs` are arguments of `predict`.
    """
    window = window_to_run(model.model, kwargs) or SINGLE_FRAME
    kwargs = {"verbose": False, "fps": clip.fps, **kwargs} | ({"frames": 1} if window == SINGLE_FRAME else {})
    window = window.at_rate(kwargs["fps"])
    span = clip.between(numbers[0] - window.lookback, numbers[-1] + window.lookahead)
    first = 0
    if isinstance(clip, ImageClip):
        results = model.predict([clip.files[number] for number in span], stream=True, **kwargs)
    elif span == clip.numbers:
        results = model.predict(clip.path, stream=True, **kwargs)  # which decodes while the model runs
    else:
        results, first = _through(model.feed(**kwargs), clip.read(span)), span[0]
    for result in results:
        if numbers[0] <= first + result.frame <= numbers[-1]:
            yield first + result.frame, result.boxes.data.float().cpu().numpy()


def _through(feed: Feed, frames: Iterable[np.ndarray]) -> Iterator[Results]:
    for frame in frames:
        yield from feed.push(frame)
    yield from feed.flush()
