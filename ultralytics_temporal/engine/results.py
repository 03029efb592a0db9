"""Pairing stock's results and trackers with the frame, clip and camera that they belong to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ultralytics.engine.results import Results

from .overlay import overlaid
from .stacker import Target


def label_results(results: list[Results], targets: list[Target]) -> None:
    for result, target in zip(results, targets, strict=True):
        result.path, result.frame, result.camera = target.path, target.number, target.camera


@contextmanager
def as_trackers_expect(predictor: Any, event: str, targets: list[Target]) -> Iterator[None]:
    """For the callbacks of `event`, show each clip as one video, and each camera's frame beside its own tracker."""
    live = predictor.dataset.mode == "stream"
    if event == "on_predict_postprocess_end":
        for result, target in zip(predictor.results, targets, strict=True):
            result.path = target.clip  # a tracker starts afresh whenever the path changes
        # The default tracker passes over what is marked as images.
        with _trackers_of(predictor, targets) if live else overlaid(predictor.dataset, mode="video"):
            yield
        label_results(predictor.results, targets)  # trackers replace the results
    elif event == "on_predict_batch_start" and live and predictor.dataset.bs > 1:
        with overlaid(predictor, _tracker_pool=None):  # on a GPU, that takes any lone frame for the first camera's
            yield
    else:
        yield


@contextmanager
def _trackers_of(predictor: Any, targets: list[Target]) -> Iterator[None]:
    """Stock pairs trackers with results by position, but a round lacks the cameras that had no new frame."""
    cameras = [target.camera for target in targets]
    clips = [predictor.vid_path[camera] for camera in cameras]
    with overlaid(predictor, trackers=[predictor.trackers[camera] for camera in cameras], vid_path=clips):
        yield
    for camera, clip in zip(cameras, clips, strict=True):
        predictor.vid_path[camera] = clip
