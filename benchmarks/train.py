"""Training speed, end to end, beside stock single-frame YOLO on JPEGs of the same frames. Meant for a GPU.

python benchmarks/train.py any_video.mp4
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ultralytics
from loader import write_clip_data, write_stills
from ultralytics.utils import LOGGER

from ultralytics_temporal import YOLO


def samples_a_second(model: ultralytics.YOLO, **arguments: Any) -> float:
    """Over the epochs after the first, which warms up, and without the saving between them."""
    starts, ends = [], []
    model.add_callback("on_train_epoch_start", lambda _: starts.append(time.perf_counter()))
    model.add_callback("on_train_epoch_end", lambda _: ends.append(time.perf_counter()))
    model.train(epochs=3, close_mosaic=0, val=False, plots=False, **arguments)
    return (len(ends) - 1) * len(model.trainer.train_loader.dataset) / (sum(ends[1:]) - sum(starts[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=480)
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_stills(write_clip_data(args.video, folder, args.frames), folder / "stills", 1)
        (folder / "val.txt").write_text("./stills/0.jpg\n")
        (folder / "stills.yaml").write_text("train: stills\nval: val.txt\nnames: [ball]\n")
        stock = samples_a_second(ultralytics.YOLO("yolo11n.yaml"), data=str(folder / "stills.yaml"), project=folder)
        print(f"stock: {stock:.0f} samples a second", flush=True)
        for frames in (3, 7):
            keys = {"frames": frames, "label_step": [1, args.frames], "cache_dir": folder / "cache", "project": folder}
            ours = samples_a_second(YOLO("yolo11n.yaml"), data=str(folder / "data.yaml"), **keys)
            print(f"{frames} frames: {ours:.0f} samples a second, {ours / stock:.2f}x stock", flush=True)


if __name__ == "__main__":
    main()
