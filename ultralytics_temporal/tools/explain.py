"""`yolo-temporal explain`: detections and heat maps of a temporal and a single-frame model, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import torch
from matplotlib.figure import Figure
from ultralytics.cfg import get_save_dir
from ultralytics.engine.results import Results
from ultralytics.utils import LOGGER
from ultralytics.utils.ops import scale_masks

from ..clips.clip import Clip
from ..clips.images import image_clips, is_image
from ..clips.video import VideoClip
from ..errors import TemporalError, is_whole
from ..files import atomic
from ..model import YOLO
from ..nn.gradcam import Attribution
from ..window import SINGLE_FRAME


@dataclass(frozen=True)
class Explanation:
    """One model on one frame.

    Attributes:
        heat: Grad-CAM++ in 0..1, at the size of the frame.
        contributions: For each offset, the share of the score that is lost without that frame.
    """

    title: str
    result: Results
    heat: np.ndarray
    contributions: dict[int, float]


def explain(
    model: str | Path | None = None,
    source: str | Path | None = None,
    at: int | Sequence[int] | None = None,
    baseline: str | Path | None = None,
    conf: float = 0.25,
    project: str | Path | None = None,
    name: str = "explain",
) -> dict[int, list[Explanation]]:
    """Write a picture for each frame number in `at` (default: the middle one) of a video or a folder of frames.

    `baseline` is a single-frame model to set beside `model`. Returns each frame's explanations, the baseline's first.
    """
    if not model or not source:
        raise TemporalError("explain needs model=best.pt and source=video.mp4.")
    clip = _open(Path(source))
    numbers = [clip.numbers[len(clip.numbers) // 2]] if at is None else at if isinstance(at, Sequence) else [at]
    if not all(is_whole(number) and number in clip.numbers for number in numbers):
        raise TemporalError(f"at={at} is not in {source}. Use frames from {clip.numbers[0]} to {clip.numbers[-1]}.")
    models = [YOLO(file) for file in (baseline, model) if file]
    folder = get_save_dir(SimpleNamespace(project=project, name=name, task=models[-1].task, mode="", exist_ok=False))
    explained = {number: [_explain(each, clip, number, conf) for each in models] for number in numbers}
    for number, explanations in explained.items():
        with atomic(folder / f"frame{number}.jpg") as scratch:
            _figure(explanations).savefig(scratch, dpi=110)
    LOGGER.info(f"Results saved to {folder}")
    return explained


def _open(source: Path) -> Clip:
    if not source.is_dir():
        return VideoClip(source)
    clips = image_clips(filter(is_image, source.glob("[!.]*")), None)
    if len(clips) != 1:
        raise TemporalError(
            f"{source} holds {len(clips)} clips of numbered images. Give a folder with one, or a video."
        )
    return clips[0]


def _explain(model: YOLO, clip: Clip, number: int, conf: float) -> Explanation:
    """Predict on the frames that the window spans, as a clip, and take the stack that the target was seen in."""
    window = model.window or SINGLE_FRAME
    wanted = window.at_rate(clip.fps).frame_numbers(number, clip.numbers[0], clip.numbers[-1])
    if absent := [frame for frame in wanted if frame not in clip.numbers]:
        raise TemporalError(f"{clip.path.parent} lacks frame {absent[0]}, which the window needs. Extract every frame.")
    frames = dict(zip(sorted(set(wanted)), clip.read(sorted(set(wanted))), strict=True))
    # Laid out at the model's own offsets; the frames between them are in no window that is used.
    by_offset = dict(zip(window.offsets, wanted, strict=True))
    span = [frames[by_offset.get(offset, number)] for offset in range(-window.lookback, window.lookahead + 1)]
    for result in model.predict(span, stream=True, conf=conf, verbose=False, **window.to_keys()):
        if result.frame == window.lookback:
            found, stack = result, model.predictor.dataset.current[0].pixels[None] / 255
    attribution = Attribution(model.model, stack, conf)
    heat = scale_masks(torch.from_numpy(attribution.heat_map())[None, None], clip.shape)[0, 0].numpy()
    lost = dict(zip(window.offsets, attribution.frame_contributions(window), strict=True)) if len(window) > 1 else {}
    found.frame = number
    return Explanation(str(window) if len(window) > 1 else "one frame", found, heat, lost)


def _figure(explanations: list[Explanation]) -> Figure:
    """A column for each model, with its detections over its heat map, and under them what each frame contributed."""
    height, width = explanations[0].heat.shape
    row = 7 * height / width
    figure = Figure(figsize=(7 * len(explanations), 2 * row + 2.2), layout="constrained")
    grid = figure.subplots(3, len(explanations), squeeze=False, height_ratios=[row, row, 1.6])
    for (top, middle, bottom), explanation in zip(grid.T, explanations, strict=True):
        top.set_title(f"{explanation.title}, frame {explanation.result.frame}")
        top.imshow(explanation.result.plot(line_width=2)[..., ::-1])
        middle.imshow(cv2.cvtColor(explanation.result.orig_img, cv2.COLOR_BGR2GRAY), cmap="gray")
        middle.imshow(explanation.heat, cmap="jet", alpha=0.25 + 0.5 * explanation.heat.clip(0, 1), vmin=0, vmax=1)
        for axes in (top, middle) if explanation.contributions else (top, middle, bottom):
            axes.set_axis_off()
        if lost := explanation.contributions:
            bottom.bar(
                [f"t{offset:+d}" if offset else "t" for offset in lost], [100 * share for share in lost.values()]
            )
            bottom.set_ylabel("% of score lost\nwithout the frame")
    return figure
