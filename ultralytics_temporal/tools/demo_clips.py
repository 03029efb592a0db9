"""Generated clips in which only motion tells the target from its decoys."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ..clips.encode import write_video
from ..files import write_text

WIDTH, HEIGHT = 256, 160
RADIUS = 7
DECOYS = 5
_SUBPIXEL_BITS = 4


class Scene:
    """Identical balls on a mottled ground. One bounces around, and the others lie still."""

    def __init__(self, rng: np.random.Generator, length: int) -> None:
        coarse = rng.uniform(30, 150, 3) + rng.normal(0, 16, (HEIGHT // 16, WIDTH // 16, 1))
        self._ground = cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
        room = np.array([WIDTH, HEIGHT]) - 2 * RADIUS
        for centre in RADIUS + rng.uniform(0, room, (DECOYS, 2)):
            _draw_ball(self._ground, centre)
        angle = rng.uniform(0, 2 * np.pi)
        velocity = rng.uniform(3, 7) * np.array([np.cos(angle), np.sin(angle)])
        unfolded = rng.uniform(0, room) + np.arange(length)[:, None] * velocity
        self.path = RADIUS + room - np.abs(unfolded % (2 * room) - room)

    def frames(self) -> Iterator[np.ndarray]:
        return (_draw_ball(self._ground.copy(), centre) for centre in self.path)

    def save(self, video: Path) -> None:
        """Write the clip, and beside it the box of the moving ball in every frame."""
        write_video(video, self.frames(), crf="12", preset="veryfast")
        side = 2 * RADIUS + 2
        rows = [
            f"{n},ball,{x - side / 2:.1f},{y - side / 2:.1f},{side},{side}" for n, (x, y) in enumerate(self.path + 0.5)
        ]
        write_text(video.with_suffix(".csv"), "\n".join(["frame,class,x,y,w,h", *rows, ""]))


def write_demo_data(folder: Path, train_clips: int = 80, val_clips: int = 12, length: int = 12) -> Path:
    """Write a data set of new scenes, and return its YAML."""
    rng = np.random.default_rng(0)
    for split, count in (("train", train_clips), ("val", val_clips)):
        for number in range(count):
            Scene(rng, length).save(folder / split / f"clip{number:02d}.mp4")
    write_text(folder / "data.yaml", "train: train\nval: val\nnames: [ball]\n")
    return folder / "data.yaml"


def _draw_ball(image: np.ndarray, centre: np.ndarray) -> np.ndarray:
    point = tuple((centre * 2**_SUBPIXEL_BITS).round().astype(int).tolist())
    return cv2.circle(image, point, RADIUS << _SUBPIXEL_BITS, (235, 240, 245), -1, cv2.LINE_AA, _SUBPIXEL_BITS)
