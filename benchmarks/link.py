"""How many stills `link` puts on their frame, and its time beside plain decoding.

python benchmarks/link.py folder_of_videos [another ...]
"""

import argparse
import random
import time
from collections import Counter, deque
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from common import read_frames
from ultralytics.utils import LOGGER

from ultralytics_temporal import link
from ultralytics_temporal.clips.video import VideoClip


def frame_at(video: Path, number: int) -> np.ndarray:
    return cv2.resize(next(VideoClip(video).read([number])), (640, 640), interpolation=cv2.INTER_AREA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--stills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    rng = random.Random(args.seed)
    with TemporaryDirectory() as name:
        root, truth, videos = Path(name), {}, []
        for folder in ("images", "videos"):
            (root / folder).mkdir()
        for position, folder in enumerate(args.folders):
            (root / "videos" / str(position)).symlink_to(folder.absolute())
            clips = [VideoClip(file) for file in sorted((root / "videos" / str(position)).rglob("*.mp4"))]
            videos += [clip.path for clip in clips]
            frames = [(clip.path, number) for clip in clips for number in clip.numbers]
            for frame in rng.sample(frames, args.stills // len(args.folders)):
                still = root / "images" / f"{rng.getrandbits(64):x}.jpg"
                cv2.imwrite(str(still), frame_at(*frame), (cv2.IMWRITE_JPEG_QUALITY, 75))
                truth[still] = frame
        (root / "data.yaml").write_text("train: images\nval: images\nnames: [object]\n")

        start = time.perf_counter()
        for video in videos:
            deque(read_frames(video), maxlen=0)
        decoding, start = time.perf_counter() - start, time.perf_counter()
        links = link(root / "data.yaml", root / "videos", out=root / "linked")
        print(
            f"decoding {decoding:.1f} s, link {(taken := time.perf_counter() - start):.1f} s: {decoding / taken:.2f}x"
        )

        outcomes = Counter[str]()
        for still, frame in truth.items():
            found = links.linked.get(links.copies.get(still, still))
            if found in (None, frame):
                outcomes["exact" if found else f"listed ({links.unlinked[still][:12]}...)"] += 1
            else:
                source = frame_at(*frame)
                noise, gap = (cv2.norm(source, other) for other in (cv2.imread(str(still)), frame_at(*found)))
                outcomes["within recompression noise" if gap <= noise else "elsewhere"] += 1
        print(dict(outcomes))


if __name__ == "__main__":
    main()
