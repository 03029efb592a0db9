"""Pairing stock's results and trackers with the frame, clip and camera that they belong to."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from ultralytics.engine.results import Results

from .overlay import overlaid
from .stacker import Target


@contextmanager
def around_callbacks(predictor: Any, event: str) -> Iterator[None]:
    """Label the results for the callbacks of `event`, and show trackers each clip as a video of its own."""
    loader, tracking = predictor.dataset, predictor.args.mode == "track"
    if event == "on_predict_postprocess_end":
        targets = [stacked.target for stacked in loader.current]
        _label(predictor.results, targets, tracking)
        with _as_videos(predictor, targets) if tracking else nullcontext():
            yield
        _label(predictor.results, targets, tracking=False)  # trackers replace the results
    elif event == "on_predict_batch_start" and tracking and loader.mode == "stream" and loader.bs > 1:
        with overlaid(predictor, _tracker_pool=None):  # on a GPU, that takes any lone frame for the first camera's
            yield
    else:
        yield


def _label(results: list[Results], targets: list[Target], tracking: bool) -> None:
    """A tracker starts afresh whenever the path changes, so it is shown one path for a whole clip of images."""
    for result, target in zip(results, targets, strict=True):
        result.path = target.clip if tracking else target.path
        result.frame, result.camera = target.number, target.camera


def _as_videos(predictor: Any, targets: list[Target]) -> AbstractContextManager[None]:
    if predictor.dataset.mode == "stream":
        return _trackers_of(predictor, targets)
    return overlaid(predictor.dataset, mode="video")  # the default tracker passes over what is marked as images


@contextmanager
def _trackers_of(predictor: Any, targets: list[Target]) -> Iterator[None]:
    """Stock pairs trackers with results by position, but a round lacks the cameras that had no new frame."""
    cameras = [target.camera for target in targets]
    clips = [predictor.vid_path[camera] for camera in cameras]
    with overlaid(predictor, trackers=[predictor.trackers[camera] for camera in cameras], vid_path=clips):
        yield
    for camera, clip in zip(cameras, clips, strict=True):
        predictor.vid_path[camera] = clip
