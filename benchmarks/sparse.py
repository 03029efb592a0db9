"""Preparing to train on 200 labelled frames of a one-hour video, beside decoding it through.

python benchmarks/sparse.py any_h264_video.mp4
"""

import argparse
import random
import time
from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

from common import looped_copy, read_frames
from loader import ours
from ultralytics.utils import LOGGER

LABELLED = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    with TemporaryDirectory() as name:
        folder = Path(name)
        frames = looped_copy(args.video, video := folder / "clips" / "hour.mp4", 3600)
        rows = [f"{number},100,100" for number in random.Random(0).sample(range(frames), LABELLED)]
        video.with_suffix(".csv").write_text("\n".join(["frame,x,y", *rows]))
        (folder / "data.yaml").write_text("train: clips\nval: clips\nnames: [ball]\n")
        start = time.perf_counter()
        ours(folder, 3)
        preparing, start = time.perf_counter() - start, time.perf_counter()
        print(f"prepared in {preparing:.1f} s", flush=True)
        deque(read_frames(video), maxlen=0)
        decoding = time.perf_counter() - start
        cached = len(list((folder / "cache").rglob("*.bgr")))
        print(f"{cached} of {frames} frames cached; decoding {decoding:.1f} s: {decoding / preparing:.1f}x")


if __name__ == "__main__":
    main()
