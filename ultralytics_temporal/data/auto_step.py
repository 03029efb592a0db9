"""`step=auto`: the smallest spacing at which the labelled objects visibly move."""

from bisect import bisect_left
from collections.abc import Callable
from math import gcd
from statistics import median

import cv2
import numpy as np
from ultralytics.utils import LOGGER
from ultralytics.utils.ops import xywh2xyxy

from ..window import RATE_TOLERANCE
from .corpus import Corpus
from .labelled import LabelledClip

STEPS = (1, 2, 3, 4)  # wider ones scored worse even on slow drones: the background has more time to change too
ENOUGH_MOTION = 1 / 30  # of an object's size
_LABEL_GAPS = (4, 3, 5, 2, 6, 1, 7, 8)  # about four frames outweigh label jitter, and objects can still be paired
_MIN_LABELLED_OBJECTS = 20
_FAR_FRAMES = 30
_TEXTURE = 3  # on real footage, pixels change about this many times faster than the objects' boxes move
_NOISE = 6  # grey levels

type Measure = Callable[[LabelledClip, int], list[float]]


def choose_step(corpus: Corpus) -> int:
    """Choose from the labels where enough of them lie close in time, else from the pixels, and log the choice."""
    speeds, evidence = _speeds(corpus, speeds_from_labels, probes=2000), "labels"
    if len(speeds) < _MIN_LABELLED_OBJECTS:
        speeds, evidence = _speeds(corpus, _speeds_from_pixels, probes=40), "pixels"
    if not speeds:
        LOGGER.info("step=auto: no labelled object has an earlier frame to compare with, so step=1")
        return 1
    speed = median(speeds)
    step = next((step for step in STEPS if step * speed >= ENOUGH_MOTION), STEPS[-1])
    spacing = gcd(*(labelled.clip.spacing for labelled in corpus.clips("train")))
    step = -(-step // spacing) * spacing  # images may have been extracted every few frames
    LOGGER.info(f"step=auto: by the {evidence}, objects move {speed:.1%} of their size a frame, so step={step}")
    return step


def _speeds(corpus: Corpus, measure: Measure, probes: int) -> list[float]:
    """Object sizes per frame of the training rate, on labelled frames spread evenly over the training clips."""
    frames = [(clip, n) for clip in corpus.clips("train") for n, boxes in clip.labels.frames.items() if len(boxes)]
    rate = corpus.training_rate
    speeds = []
    for labelled, number in frames[:: len(frames) // probes + 1]:
        ratio = labelled.clip.fps / rate if labelled.clip.fps and rate else 1
        scale = ratio if max(ratio, 1 / ratio) >= RATE_TOLERANCE else 1  # as that clip's offsets will be scaled
        speeds += [speed * scale for speed in measure(labelled, number)]
    return speeds


def speeds_from_labels(labelled: LabelledClip, number: int) -> list[float]:
    """How far each box lies from the nearest box a few frames before."""
    frames = labelled.labels.frames
    gap = next((gap for gap in _LABEL_GAPS if len(frames.get(number - gap, ()))), None)
    if gap is None:
        return []
    now, before = (frames[n][:, 1:] * (labelled.clip.shape[::-1] * 2) for n in (number, number - gap))
    distances = np.linalg.norm(now[:, None, :2] - before[None, :, :2], axis=2).min(axis=1)
    return (distances / np.sqrt(now[:, 2] * now[:, 3]) / gap).tolist()


def _speeds_from_pixels(labelled: LabelledClip, number: int) -> list[float]:
    """How much of each box has changed since the previous frame, beside how much since the object was far away."""
    position = bisect_left(labelled.numbers, number)
    if position < 2:
        return []
    far, near = labelled.numbers[max(position - _FAR_FRAMES, 0)], labelled.numbers[position - 1]
    *earlier, now = (cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in labelled.clip.read([far, near, number]))
    changes = [cv2.subtract(cv2.absdiff(now, frame), _NOISE) for frame in earlier]
    boxes = xywh2xyxy(labelled.labels.frames[number][:, 1:]).clip(0, 1) * (labelled.clip.shape[::-1] * 2)
    speeds = []
    for left, top, right, bottom in boxes.round().astype(int):
        since_far, since_near = (float(change[top:bottom, left:right].sum()) for change in changes)
        moves = since_far > 0.5 * (right - left) * (bottom - top)
        speeds.append(since_near / since_far / (number - near) / _TEXTURE if moves else 0.0)
    return speeds
