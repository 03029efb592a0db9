"""Clips of a ball that bounces on floors that cannot be seen, so that only its motion tells when."""

import cv2
import numpy as np

from ultralytics_temporal.clips.encode import write_video

FPS = 30
_SIDE, _RADIUS, _BOX = 128, 5, 24


def write_bounce_clip(video, rng, length):
    """Write the clip, label each bounce as the labeller's action key does, and return the bounces' frames."""
    times = np.cumsum([-rng.uniform(1, 6), *rng.uniform(12, 18, length)])
    floors = rng.uniform(70, 112, len(times))
    frames = np.arange(length)
    arc = np.searchsorted(times, frames) - 1
    share = (frames - times[arc]) / np.diff(times)[arc]
    ys = np.interp(frames, times, floors) - 4 * rng.uniform(30, 55, len(times))[arc] * share * (1 - share)
    xs = np.interp(frames, times, 64 + 45 * np.sin(np.cumsum(rng.uniform(0.2, 0.8, len(times))) + rng.uniform(0, 6)))
    ground = cv2.resize(rng.uniform(30, 120, (8, 8, 3)), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC).astype(np.uint8)
    centres = (np.column_stack([xs, ys]) * 16).round().astype(int).tolist()
    pictures = (
        cv2.circle(ground.copy(), centre, 16 * _RADIUS, (240, 240, 240), -1, cv2.LINE_AA, 4) for centre in centres
    )
    write_video(video, pictures, FPS, crf="12", preset="veryfast")

    bounces = [frame for frame in times.round().astype(int).tolist() if 0 <= frame < length]
    rows = {frame: f"{frame},,,," for frame in frames}
    for key in bounces:
        box = f"{xs[key] - _BOX / 2:.1f},{ys[key] - _BOX / 2:.1f},{_BOX},{_BOX}"
        rows |= {frame: f"{frame},{box}" for frame in (key - 1, key, key + 1) if frame in rows}
    video.with_suffix(".csv").write_text("\n".join(["frame,x,y,w,h", *rows.values()]))
    return bounces
