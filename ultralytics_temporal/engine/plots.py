"""Pictures of batches of stacks."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from ultralytics.utils.ops import xywh2xyxy
from ultralytics.utils.patches import imwrite

from ..files import atomic
from ..window import Window

_ROWS = 4
_CELL = 320
_DIFFERENCE_GAIN = 4


def with_target_frames(batch: dict[str, Any], window: Window | None) -> dict[str, Any]:
    """`batch` with a copy of each stack's target frame as the image, for stock code that draws on it."""
    if window is None:
        return batch
    return {**batch, "img": _frames(batch["img"], window)[window.target].clone()}


def plot_windows(batch: dict[str, Any], window: Window, file: Path) -> None:
    with atomic(file) as scratch:
        imwrite(str(scratch), draw_windows(batch, window))


def draw_windows(batch: dict[str, Any], window: Window) -> np.ndarray:
    """A row for each of a few samples: every frame under the target's boxes, then what changed in them."""
    with_boxes = batch["batch_idx"].unique().long().tolist()
    rows = []
    for sample in (with_boxes or [0])[:_ROWS]:
        frames = torch.cat(_frames(batch["img"][sample : sample + 1], window)).cpu()
        frames = frames.float() if frames.is_floating_point() else frames / 255
        change = (frames - frames[window.target]).abs().amax(dim=0) * _DIFFERENCE_GAIN
        boxes = xywh2xyxy(batch["bboxes"][batch["batch_idx"] == sample][:, :4]).cpu().numpy()
        titles = [*(f"t{offset:+d}" if offset else "t (target)" for offset in window.offsets), "change"]
        rows.append(
            np.hstack([_cell(image, boxes, title) for image, title in zip([*frames, change], titles, strict=True)])
        )
    return np.vstack(rows)


def _frames(stacks: torch.Tensor, window: Window) -> list[torch.Tensor]:
    return [frame.expand(-1, 3, -1, -1) for frame in stacks.chunk(len(window), dim=1)]


def _cell(image: torch.Tensor, boxes: np.ndarray, title: str) -> np.ndarray:
    width, height = _CELL, round(_CELL * image.shape[1] / image.shape[2])
    cell = cv2.resize((image.flip(0).permute(1, 2, 0) * 255).clamp(0, 255).byte().numpy(), (width, height))
    for left, top, right, bottom in (boxes * [width, height, width, height]).astype(int).tolist():
        cv2.rectangle(cell, (left, top), (right, bottom), (0, 255, 255), 1)
    for colour, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
        cv2.putText(cell, title, (6, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, thickness, cv2.LINE_AA)
    return cv2.copyMakeBorder(cell, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(255, 255, 255))
