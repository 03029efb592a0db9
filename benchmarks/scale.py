"""Memory over a long prediction, and start-up time and memory as the number of clips grows.

python benchmarks/scale.py any_video.mp4
"""

import argparse
import shutil
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import SIZES, resized_copy, save_model
from loader import ours
from ultralytics.utils import LOGGER

from ultralytics_temporal import YOLO

CLIP_FRAMES = 100


def long_prediction(source: Path, folder: Path, frames: int, imgsz: int) -> None:
    video = resized_copy(source, folder / "long.mp4", SIZES["360p"], frames)
    model = YOLO(save_model(folder / "model.pt", 7))
    for result in model.predict(video, imgsz=imgsz, stream=True, verbose=False):
        if (result.frame + 1) % (frames // 10) == 0:
            print(f"frame {result.frame + 1}: {psutil.Process().memory_info().rss / 1e6:.0f} MB resident")


def start_up(clip: Path, folder: Path, clips: int) -> None:
    (folder / "clips").mkdir(parents=True)
    for number in range(clips):
        shutil.copy(clip, folder / "clips" / f"{number}.mp4")
        rows = [f"{frame},100,100" for frame in range(CLIP_FRAMES)]
        (folder / "clips" / f"{number}.csv").write_text("\n".join(["frame,x,y", *rows]))
    (folder / "data.yaml").write_text("train: clips\nval: clips\nnames: [ball]\n")
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        ours(folder, 3)
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    ours(folder, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{clips} clips: first start {seconds[0]:.2f} s, second start {seconds[1]:.2f} s, {peak / 1e6:.1f} MB at peak"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--imgsz", type=int, default=640)
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    with TemporaryDirectory() as name:
        folder = Path(name)
        clip = resized_copy(args.video, folder / "clip.mp4", SIZES["360p"], CLIP_FRAMES)
        for clips in (1, 5, 50):  # the first also pays for the imports
            start_up(clip, folder / f"data{clips}", clips)
        long_prediction(args.video, folder, args.frames, args.imgsz)


if __name__ == "__main__":
    main()
