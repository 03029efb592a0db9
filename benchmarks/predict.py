"""Prediction speed, end to end, beside stock single-frame YOLO and beside a stack built by hand.

python benchmarks/predict.py any_video.mp4
"""

import argparse
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import ultralytics
from common import SIZES, median_seconds, read_frames, resized_copy, save_model
from ultralytics.utils.torch_utils import select_device

from ultralytics_temporal import YOLO

QUIET = {"imgsz": 640, "verbose": False}


def on_file(method: Callable, video: Path) -> None:
    deque(method(video, stream=True, **QUIET), maxlen=0)


def in_a_loop(model: ultralytics.YOLO, video: Path) -> None:
    for frame in read_frames(video):
        model(frame, **QUIET)


def by_hand(model: ultralytics.YOLO, frames: int, video: Path) -> None:
    history: deque[np.ndarray] = deque(maxlen=frames)
    for frame in read_frames(video):
        history.extend([frame] * (1 if history else frames))
        model(np.concatenate(history, axis=2), **QUIET)


def on_the_command_line(command: str, weights: Path, video: Path) -> None:
    words = ["predict", f"model={weights}", f"source={video}", "save=False"]
    subprocess.run([Path(sys.executable).with_name(command), *words], check=True, capture_output=True)


def routes_of(kind: str, weights: dict[int | None, Path]) -> dict[str, Callable[[Path], None]]:
    """Stock first, then ours at 3 and 7 frames."""
    names = {None: "stock", 3: "3 frames", 7: "7 frames"}
    if kind == "cli":
        return {names[n]: partial(on_the_command_line, "yolo-temporal" if n else "yolo", weights[n]) for n in names}
    models = {name: (YOLO if frames else ultralytics.YOLO)(weights[frames]) for frames, name in names.items()}
    if kind == "arrays":
        return {name: partial(in_a_loop, model) for name, model in models.items()}
    routes = {name: partial(on_file, getattr(model, kind)) for name, model in models.items()}
    hand = {f"{n} by hand": partial(by_hand, ultralytics.YOLO(weights[n]), n) for n in (3, 7) if kind == "predict"}
    return routes | hand


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, help="torch threads, but for cli; Ultralytics takes one a core")
    cases = ["predict:1080p", "predict:360p", "predict:4K", "track:1080p", "arrays:1080p", "cli:1080p"]
    parser.add_argument("--cases", nargs="+", default=cases)
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        weights = {frames: save_model(folder / f"{frames}.pt", frames) for frames in (None, 3, 7)}
        warm_up = resized_copy(args.video, folder / "warm-up.mp4", SIZES["360p"], 4)
        for kind, size in (case.split(":") for case in args.cases):
            video = folder / f"{size}.mp4"
            if not video.exists():
                resized_copy(args.video, video, SIZES[size], args.frames)
            routes = routes_of(kind, weights)
            if size != "1080p":
                routes = {name: route for name, route in routes.items() if "hand" not in name}
            for route in routes.values() if kind != "cli" else ():
                route(warm_up)
            select_device(verbose=False)  # which sets the threads as it does for users
            if args.threads and kind != "cli":
                torch.set_num_threads(args.threads)
            seconds = median_seconds({name: partial(route, video) for name, route in routes.items()}, args.rounds)
            print(f"\n{kind}, {size}, {torch.get_num_threads()} torch threads")
            for name, taken in seconds.items():
                hand = seconds.get(name.replace("frames", "by hand")) if "frames" in name else None
                beside_hand = f", {hand / taken:.2f}x by hand" if hand else ""
                print(f"  {name:<10}{args.frames / taken:6.1f} FPS, {seconds['stock'] / taken:.2f}x stock{beside_hand}")


if __name__ == "__main__":
    main()
