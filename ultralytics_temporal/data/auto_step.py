"""`step=auto`: the smallest spacing at which the labelled objects visibly move."""

from collections.abc import Callable, Sequence
from statistics import median

import numpy as np
from ultralytics.utils import LOGGER

from .corpus import Corpus
from .labelled import LabelledClip

STEPS = (1, 2, 3, 4, 6, 8)
ENOUGH_MOTION = 0.25  # of an object's size: a quarter of it is then new ground in every difference
_MIN_PAIRS = 20
_MOST_LABEL_PROBES = 2000
_MOST_PIXEL_PROBES = 60

Probe = tuple[LabelledClip, int]


def choose_step(corpus: Corpus, imgsz: int) -> int:
    """Choose from the labels where enough of them lie close in time, else from the pixels, and log the choice."""
    probes = [(clip, n) for clip in corpus.clips("train") for n, boxes in clip.labels.frames.items() if len(boxes)]
    rate = corpus.training_rate
    speeds, evidence = _speeds(_spread(probes, _MOST_LABEL_PROBES), _speed_from_labels, rate), "labels"
    if len(speeds) < _MIN_PAIRS:
        speeds, evidence = _speeds(_spread(probes, _MOST_PIXEL_PROBES), _speed_from_pixels, rate), "pixels"
    if not speeds:
        LOGGER.info("step=auto: no labelled object has neighbouring frames to measure, so step=1")
        return 1
    speed = median(speeds)
    step = next((step for step in STEPS if step * speed >= ENOUGH_MOTION), STEPS[-1])
    LOGGER.info(f"step=auto: by the {evidence}, objects move {speed:.1%} of their size a frame, so step={step}")
    return step
