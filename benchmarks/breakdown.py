"""The mAP50 of the runs in a `compare` folder on parts of their validation data, or with every window a still.

python benchmarks/breakdown.py RUN_FOLDER [...] --clips val/ETH-Sunnyday val/TUD-Campus
python benchmarks/breakdown.py RUN_FOLDER [...] --still
"""

import argparse
import shutil
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory

from ultralytics.utils import LOGGER, YAML

from ultralytics_temporal import YOLO


def score(run: Path, clip: Path | None, still: bool, scratch: Path) -> float:
    trained = YAML.load(run / "args.yaml")
    model, data = YOLO(shutil.copy(run / "weights" / "best.pt", scratch)), trained["data"]
    if still:
        model = YOLO(model.export(format="stock"))
    if clip:
        part = dict.fromkeys(("train", "val"), str(clip.absolute()))
        YAML.save(data := scratch / "part.yaml", YAML.load(trained["data"]) | part)
    return model.val(data=data, label_step=trained["label_step"], plots=False, project=scratch).box.map50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="the seeds of one arm")
    parser.add_argument("--clips", type=Path, nargs="+", default=[None])
    parser.add_argument("--still", action="store_true")
    args = parser.parse_args()
    LOGGER.setLevel("ERROR")
    with TemporaryDirectory() as scratch:
        for clip in args.clips:
            scores = [score(run, clip, args.still, Path(scratch)) for run in args.runs]
            print(f"{clip or 'val'}: mAP50 {mean(scores):.3f}" + (f" ± {stdev(scores):.3f}" if scores[1:] else ""))


if __name__ == "__main__":
    main()
