"""`yolo-temporal demo`: a single-frame and a temporal model on generated clips, side by side."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from ultralytics.cfg import get_save_dir
from ultralytics.engine.results import Results
from ultralytics.utils import LOGGER
from ultralytics.utils.patches import imwrite

from ..clips.encode import write_video
from ..errors import whole_number
from ..files import atomic
from ..model import YOLO
from .demo_clips import WIDTH, Scene, write_demo_data

_MODELS = {"1 frame": 1, "3 frames": 3}
_TRAINING = {
    "imgsz": WIDTH,
    "crop": 96,
    "epochs": 8,
    "optimizer": "AdamW",
    "lr0": 0.003,
    "nbs": 16,
    "warmup_epochs": 0.5,
    "warmup_bias_lr": 0.0,
    "mosaic": 0.0,
    "scale": 0.1,
    "val": False,
    "plots": False,
}
_ZOOM = 2
_TRAIL = 12
_SHOWN_CONF = 0.1
_PICTURE_FRAME = 30


def demo(
    samples: int = 6400, project: str | Path | None = None, name: str = "demo", device: Any = None
) -> dict[str, float]:
    """Train both from scratch on `samples` crops each, write `demo.mp4` and `demo.jpg`, and return their mAP50."""
    whole_number("samples", samples, minimum=256)
    folder = get_save_dir(SimpleNamespace(project=project, name=name, task="detect", mode="demo", exist_ok=False))
    data = write_demo_data(folder / "data")
    scene = Scene(np.random.default_rng(5), length=150)
    scene.save(clip := folder / "unseen.mp4")

    scores, panels = {}, []
    for title, frames in _MODELS.items():
        model = YOLO("yolov8n.yaml")
        run = {"project": folder, "name": f"frames{frames}", "cache_dir": folder / "cache", "device": device}
        scores[title] = model.train(data=str(data), frames=frames, samples=samples, **_TRAINING, **run).box.map50
        results = model.predict(clip, conf=_SHOWN_CONF, iou=0.3, device=device, stream=True, verbose=False)
        caption = f"{title}: mAP50 {scores[title]:.2f}"
        panels.append([_panel(result, scene.path, caption) for result in results])

    video = [np.hstack(pair) for pair in zip(*panels, strict=True)]
    write_video(folder / "demo.mp4", video)
    with atomic(folder / "demo.jpg") as scratch:
        imwrite(str(scratch), video[_PICTURE_FRAME])
    LOGGER.info("\nAll the balls look alike, and only the one that moves is labelled. On clips held out from training:")
    for title, score in scores.items():
        LOGGER.info(f"  {title:<8}  mAP50 {score:.3f}")
    LOGGER.info(f"Watch {folder / 'demo.mp4'}")
    return {title: float(score) for title, score in scores.items()}


def _panel(result: Results, path: np.ndarray, caption: str) -> np.ndarray:
    """A frame with its detections, and a trail, which the models never see, behind the ball that moves."""
    image = cv2.resize(result.orig_img, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
    for x, y in (path[max(result.frame - _TRAIL, 0) : max(result.frame - 1, 0)] * _ZOOM).astype(int).tolist():
        cv2.circle(image, (x, y), 2, (255, 255, 255), -1, cv2.LINE_AA)
    for (left, top, right, bottom), conf in zip(
        (result.boxes.xyxy * _ZOOM).int().tolist(), result.boxes.conf, strict=True
    ):
        cv2.rectangle(image, (left, top), (right, bottom), (0, 255, 255), 2)
        cv2.putText(image, f"{conf:.2f}", (left, top - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 255, 255), 1, cv2.LINE_AA)
    image = cv2.copyMakeBorder(image, 36, 2, 2, 2, cv2.BORDER_CONSTANT, value=(24, 24, 24))
    return cv2.putText(image, caption, (10, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 1, cv2.LINE_AA)
