"""Time per training sample on one core, beside stock's single-frame loader and multi-page TIFF stacks made by hand.

python benchmarks/loader.py any_video.mp4
"""

import argparse
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
from common import SIZES, median_seconds, read_frames, resized_copy
from ultralytics.cfg import get_cfg
from ultralytics.data import build_yolo_dataset
from ultralytics.utils import LOGGER

from ultralytics_temporal import Window
from ultralytics_temporal.data.corpus import Corpus
from ultralytics_temporal.data.dataset import TemporalDataset
from ultralytics_temporal.keys import Options

BATCH = 4  # stock keeps the last 8 batches of images in memory, which a small data set would never outgrow at 16
NO_JITTER = {"hsv_h": 0.0, "hsv_s": 0.0, "hsv_v": 0.0}


def write_clip_data(source: Path, folder: Path, frames: int) -> Path:
    """A data set of one 1080p video with a box in every frame. Returns the video."""
    video = resized_copy(source, folder / "clips" / "clip.mp4", SIZES["1080p"], frames)
    rows = [f"{number},864,486,192,108" for number in range(frames)]
    video.with_suffix(".csv").write_text("\n".join(["frame,x,y,w,h", *rows]))
    (folder / "data.yaml").write_text("train: clips\nval: clips\nnames: [ball]\n")
    return video


def write_stills(video: Path, folder: Path, frames: int) -> None:
    """What users make today: JPEGs for one frame, and a TIFF with a page a channel for more."""
    folder.mkdir()
    clip = list(read_frames(video))
    for number, frame in enumerate(clip):
        if frames == 1:
            cv2.imwrite(str(folder / f"{number}.jpg"), frame)
        else:
            window = [clip[max(number - back, 0)] for back in reversed(range(frames))]
            cv2.imwritemulti(str(folder / f"{number}.tiff"), [page for image in window for page in cv2.split(image)])
        (folder / f"{number}.txt").write_text("0 0.5 0.5 0.1 0.1\n")


def stock(folder: Path, frames: int, **overrides: Any) -> Any:
    data = {"names": {0: "ball"}, "channels": 3 * frames}
    return build_yolo_dataset(get_cfg(overrides=overrides), str(folder / f"stills{frames}"), BATCH, data)


def ours(folder: Path, frames: int, **overrides: Any) -> TemporalDataset:
    corpus = Corpus.load(str(folder / "data.yaml"), Options(cache_dir=str(folder / "cache")))
    layout = {"train": True, "rect": False, "batch": BATCH, "stride": 32}
    window = Window.from_keys({"frames": frames})
    return TemporalDataset(corpus, "train", window, Options(), get_cfg(overrides=overrides), **layout)


def batches(dataset: Any, count: int) -> Callable[[], None]:
    indices = cycle(range(len(dataset)))

    def load() -> None:
        for _ in range(count):
            dataset.collate_fn([dataset[index] for index in islice(indices, BATCH)])

    return load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    with TemporaryDirectory() as name:
        folder = Path(name)
        video = write_clip_data(args.video, folder, args.frames)
        ours(folder, 1, imgsz=32)  # imports and the video's index are no part of building the cache
        preparations = {
            f"stills, {n} frames": lambda n=n: write_stills(video, folder / f"stills{n}", n) for n in (1, 3, 7)
        }
        for title, prepare in {"our cache, any window": lambda: ours(folder, 3), **preparations}.items():
            start = time.perf_counter()
            prepare()
            print(f"preparing {title}: {(time.perf_counter() - start) / args.frames * 1000:.1f} ms a frame")

        datasets = {"stock, 1 frame": stock(folder, 1)}
        for n in (3, 7):
            datasets[f"ours, {n} frames"] = ours(folder, n)
            datasets[f"by hand, {n} frames"] = stock(folder, n)
            datasets[f"ours, {n} frames, no jitter"] = ours(folder, n, **NO_JITTER)
            datasets[f"by hand, {n} frames, no jitter"] = stock(folder, n, cache="ram", **NO_JITTER)
        seconds = median_seconds({title: batches(dataset, 4) for title, dataset in datasets.items()}, args.rounds)
        for title, taken in seconds.items():
            hand = seconds[title.replace("ours", "by hand")] / taken
            ratios = f", {hand:.1f}x by hand, {seconds['stock, 1 frame'] / taken:.2f}x stock" if "ours" in title else ""
            print(f"{title:<30}{taken / 4 / BATCH * 1000:7.1f} ms a sample{ratios}")


if __name__ == "__main__":
    main()
