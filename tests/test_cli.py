import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from helpers import QUICK, TINY, write_coded_clip, write_yaml
from ultralytics.cfg import get_cfg
from ultralytics.utils import YAML

from ultralytics_temporal import YOLO, Window
from ultralytics_temporal.cli import main
from ultralytics_temporal.files import CFG_DIR
from ultralytics_temporal.keys import split_keys

QUICK_WORDS = [f"{key}={value}" for key, value in QUICK.items()]


def test_train_val_predict_and_track_take_the_grammar_of_yolo(coded_data, coded_video, log):
    Path("mine.yaml").write_text("frames: 5\nfusion: early\ncrop: 64\nname: run\n")
    main(
        [
            "detect",
            "train",
            f"model={TINY}",
            f"data={coded_data}",
            "cfg=mine.yaml",
            "offsets=[-3,",
            "0]",
            "gray",
            *QUICK_WORDS,
        ]
    )
    best = next(Path().rglob("run/weights/best.pt"))
    assert YOLO(best).window == Window((-3, 0), "early", gray=True)
    main(["mode=val", "--model", "=", str(best), "plots=False"])
    assert any("val: " in line and "2 clips with 19 labelled" in line for line in log)
    for mode in ("predict", "track"):
        main([mode, f"model={best}", f"source={coded_video}", f"name={mode}"])
        assert cv2.VideoCapture(str(next(Path().rglob(f"{mode}/clip0.*")))).get(cv2.CAP_PROP_FRAME_COUNT) == 12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "frams=3"], "Did you mean 'frames'"),
        (["train", "epocs=3"], "epochs"),
        (["trian"], "Did you mean 'train'"),
        (["train", "frames"], "needs a value"),
        (["train", "frames=0"], "from 1 to 32"),
        (["train", "epochs=many"], "must be an int"),
        (["train", f"model={TINY}", "data=nowhere.yaml"], "nowhere.yaml"),
        (["train", "model=FastSAM-s.pt", "frames=3"], "cannot take 'frames'"),
        (["demo", "sample=3"], "Did you mean 'samples'"),
        (["compare"], "needs data"),
        (["frames=3"], "needs a mode"),
    ],
)
def test_a_bad_command_ends_with_a_message(words, message):
    with pytest.raises(SystemExit, match=message):
        main(words)


@pytest.mark.parametrize(
    "text", ["train: clips\nnames: [ball]", "train: [clips", "train: clips\nval: gone\nnames: [a]"]
)
@pytest.mark.parametrize("mode", ["train", "val"])
def test_a_bad_data_yaml_ends_with_a_message(mode, text):
    Path("mine.yaml").write_text(text)
    with pytest.raises(SystemExit, match=r"mine\.yaml"):
        main([mode, f"model={TINY}", "data=mine.yaml"])


def test_bad_labels_stop_the_real_command_before_training_and_without_a_traceback():
    write_coded_clip(Path("clips/a.mp4"), 4)
    Path("clips/a.csv").write_text("frame,x,y\n4,10,10\n")
    command = [sys.executable, "-m", "ultralytics_temporal", "train", f"model={TINY}", f"data={write_yaml(Path())}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "a.csv, line 2: frame 4 is past the last frame of a.mp4" in done.stderr
    assert "Traceback" not in done.stderr
    assert "Starting training" not in done.stdout


def test_cache_shows_and_clears(coded_data, log):
    main(["val", f"model={TINY}", f"data={coded_data}", "imgsz=64", "plots=False"])
    main(["cache"])
    assert "holds 0.00 GB" in log[-1]
    assert len(list(Path("cache").rglob("*.bgr"))) == 19
    main(["cache", "clear"])
    assert not list(Path("cache").iterdir())


def test_stocks_own_commands_are_passed_on(log, monkeypatch):
    monkeypatch.setattr(sys, "argv", __import__("ultralytics.utils").utils.ARGV)
    before = list(sys.argv)
    main(["cfg"])
    sys.argv[:] = before
    assert any("hsv_h" in line for line in log)


@pytest.mark.parametrize("recipe", ["small-fast.yaml", "crowd.yaml"])
def test_a_shipped_recipe_is_found_by_its_bare_name(coded_data, recipe):
    keys, stock = split_keys(YAML.load(CFG_DIR / "recipes" / recipe))
    get_cfg(overrides=stock)
    main(["train", f"model={TINY}", f"data={coded_data}", f"cfg={recipe}", *QUICK_WORDS, "step=2"])
    assert YOLO(next(Path().rglob("best.pt"))).window == Window.from_keys(keys | {"step": 2})


def test_the_demo_writes_both_scores_and_a_side_by_side_video(log):
    main(["demo", "samples=256"])
    assert sum("mAP50 0." in line for line in log) == 2
    capture = cv2.VideoCapture(str(next(Path().rglob("demo.mp4"))))
    assert capture.get(cv2.CAP_PROP_FRAME_COUNT) == 150
    assert capture.read()[1].shape == cv2.imread(str(next(Path().rglob("demo.jpg")))).shape
