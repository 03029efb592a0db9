"""The samples of a split: for each labelled frame, the frames of its window."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from ultralytics.utils import LOGGER

from ..clips.cache import CachedFrames
from ..clips.clip import window_for
from ..clips.images import ImageClip, checked_spacing
from ..clips.likeness import thumbnail, unrelated
from ..errors import TemporalError
from ..keys import label_steps
from ..window import Window
from .corpus import Corpus

type Shape = tuple[int, int]
_PAIRS_TO_COMPARE = 7
_USE_THE_VIDEO = "Find their frames with 'yolo-temporal link data=... videos=...', or use frames=1."


@dataclass(frozen=True)
class Sample:
    """One target frame: `numbers` are the frames of its window, and its labels are as in `Annotations`."""

    frames: CachedFrames
    target: int
    numbers: list[int]
    boxes: np.ndarray
    outlines: list[np.ndarray]

    def read(self) -> list[np.ndarray]:
        return self.frames.read(self.numbers)


def list_samples(
    corpus: Corpus, split: str, window: Window, fit: Callable[[Shape], Shape], prefix: str = ""
) -> list[Sample]:
    """The samples of a split in clip and frame order. Stops on stills that cannot fill the window.

    `fit` gives the size at which a clip's frames are wanted.
    """
    label_step = label_steps(corpus.spec.label_step)[split != "train"]
    clips = corpus.clips(split)
    samples = []
    windows: dict[float | None, Window] = {}
    for labelled in clips:
        clip, first, last = labelled.clip, labelled.numbers[0], labelled.numbers[-1]
        if clip.fps not in windows:
            windows[clip.fps] = window_for(window, clip.fps, clip.path)
        frames = corpus.cache.frames(clip, fit(clip.shape))
        clip_samples = [
            Sample(
                frames,
                target,
                windows[clip.fps].frame_numbers(target, first, last),
                boxes,
                labelled.labels.outlines.get(target, []),
            )
            for target, boxes in list(labelled.labels.frames.items())[::label_step]
        ]
        if isinstance(clip, ImageClip) and len(window) > 1:
            _check_stills(clip, clip_samples, windows[clip.fps])
        samples += clip_samples
    background = sum(not len(sample.boxes) for sample in samples)
    context = sum(len(labelled.numbers) for labelled in clips) - len(samples)
    LOGGER.info(
        f"{prefix}{len(clips)} clips with {len(samples) - background} labelled, {background} background "
        f"and {context} context frames"
    )
    return samples


def _check_stills(clip: ImageClip, samples: list[Sample], window: Window) -> None:
    if ".rf." in clip.path.name:
        raise TemporalError(
            f"{clip.path} is a Roboflow export: stills sampled from a video, not consecutive frames. {_USE_THE_VIDEO}"
        )
    if len(clip.numbers) == 1:
        raise TemporalError(
            f"{clip.path} has no consecutive frames: no other image beside it has the same size and the same name "
            f"but for a frame number. {_USE_THE_VIDEO}"
        )
    checked_spacing(clip.numbers, window, clip.path.parent)
    for sample in samples:
        if absent := [number for number in sample.numbers if number not in clip.files]:
            raise TemporalError(
                f"{clip.files[sample.target]} needs frame {absent[0]} for its window, but the images are not "
                "consecutive there. Extract the missing frames, or give each run of frames a folder of its own."
            )
    pairs = list(pairwise(clip.numbers))
    pairs = pairs[:: -(-len(pairs) // _PAIRS_TO_COMPARE)]
    breaks = [pair for pair in pairs if unrelated(*map(thumbnail, samples[0].frames.read(pair)))]
    if len(breaks) > len(pairs) / 2:
        raise TemporalError(
            f"{clip.files[breaks[0][0]]} and {clip.files[breaks[0][1]].name} are too unlike to be consecutive frames, "
            f"as are most neighbours there. {_USE_THE_VIDEO}"
        )
