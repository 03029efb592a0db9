"""A trained model in each export format: its score, and its speed beside the same model on single frames in stock.

python benchmarks/exports.py best.pt clips.yaml any_video.mp4
"""

import argparse
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ultralytics
from common import SIZES, median_seconds, resized_copy
from predict import on_file
from ultralytics.utils import LOGGER

from ultralytics_temporal import YOLO

FORMATS = ["torchscript", "onnx", "openvino", "onnx:8", "openvino:8"]
FRAMES = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("data")
    parser.add_argument("video", type=Path)
    parser.add_argument("--formats", nargs="+", default=FORMATS, help="each may end in :8 or :16 to quantize")
    parser.add_argument("--measure", nargs="+", default=["score", "speed"])
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    with TemporaryDirectory() as name:
        model = YOLO(shutil.copy(args.weights, name))
        single = YOLO(model.export(format="stock"))
        video = resized_copy(args.video, Path(name, "1080p.mp4"), SIZES["1080p"], FRAMES)
        validation = {"data": args.data, "label_step": 5, "plots": False, "project": name}
        if "score" in args.measure:
            print(f"pt: mAP50 {model.val(**validation).box.map50:.4f}")
        for entry in args.formats:
            format, _, bits = entry.partition(":")
            options = {"format": format, "imgsz": [384, 640], "quantize": int(bits) if bits else None}
            calibration = {"data": args.data, "split": "train", "label_step": 75} if bits == "8" else {}
            ours = YOLO(model.export(**options, **calibration))
            if "score" in args.measure:
                print(f"{entry}: mAP50 {ours.val(**validation).box.map50:.4f}", flush=True)
            if "speed" in args.measure:
                stock = ultralytics.YOLO(single.export(**options, **calibration))
                routes = {
                    "stock": partial(on_file, stock.predict, video),
                    "ours": partial(on_file, ours.predict, video),
                }
                median_seconds(routes, 1)
                fps = {route: FRAMES / taken for route, taken in median_seconds(routes, 3).items()}
                print(
                    f"{entry}: {fps['ours']:.1f} FPS, stock {fps['stock']:.1f}: {fps['ours'] / fps['stock']:.2f}x",
                    flush=True,
                )


if __name__ == "__main__":
    main()
