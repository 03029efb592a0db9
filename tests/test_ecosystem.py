"""The rest of Ultralytics around a temporal model: trackers, Solutions, loggers, tuning and several processes."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from distributed import TwoCpuTrainer
from helpers import (
    QUICK,
    TINY,
    coded_frames,
    decode,
    model_with,
    record_inputs,
    write_coded_images,
    write_labels,
    write_yaml,
)
from ultralytics import solutions
from ultralytics.utils import ROOT, YAML

from ultralytics_temporal import YOLO, Window
from ultralytics_temporal.cli import main
from ultralytics_temporal.tools.demo_clips import Scene


@pytest.fixture
def crossing():
    """A ball that crosses the frame from left to right, among still ones."""
    scene = Scene(np.random.default_rng(3), 1)
    scene.path = np.array([(60 + 3.0 * number, 80) for number in range(40)])
    return list(scene.frames())


@pytest.mark.parametrize("file", sorted((ROOT / "cfg" / "trackers").glob("*.yaml")), ids=lambda file: file.stem)
def test_every_tracker_follows_the_ball_with_motion_compensation_and_reid(ball_model, crossing, file, log):
    settings = YAML.load(file)
    extras = {"with_reid": True, "model": "auto", "gmc_method": "sparseOptFlow"}
    YAML.save("mine.yaml", settings | {key: value for key, value in extras.items() if key in settings})
    results = ball_model.track(crossing, tracker="mine.yaml", max_det=1, verbose=False)
    assert len({result.boxes.id[0].item() for result in results[10:]}) == 1
    assert [result.boxes.xywh[0, 0].item() for result in results[10:]] == pytest.approx(np.arange(90, 180, 3), abs=4)
    assert not [line for line in log if "WARNING" in line]


@pytest.mark.parametrize("fusion", ["motion", "superframe"])
def test_solutions_feed_a_temporal_model_its_window(fusion):
    model = model_with((-2, -1, 0), fusion)
    stacks, heat_map = record_inputs(model), solutions.Heatmap(model=model, imgsz=64, verbose=False)
    for frame in coded_frames(3):
        heat_map(frame)
    assert [decode(stack, 3)[1] for stack in stacks] == [[0, 0, 0], [0, 0, 1], [0, 1, 2]]


def test_solutions_count_and_time_the_ball(ball_model, crossing):
    shared = {"imgsz": 256, "verbose": False, "tracker": "bytetrack.yaml", "max_det": 1}
    counter = solutions.ObjectCounter(model=ball_model, region=[(128, 0), (128, 160)], **shared)
    speed = solutions.SpeedEstimator(model=YOLO(ball_model.ckpt_path), meter_per_pixel=0.1, max_hist=20, **shared)
    for frame in crossing:
        counts = counter(frame.copy())
        speed(frame.copy())
    assert counts.in_count + counts.out_count == 1
    assert max(speed.spd.values()) == pytest.approx(3 * 0.1 * 30 * 3.6, rel=0.2)


def test_loggers_find_the_window_among_the_arguments_and_checkpoints_do_not(coded_data):
    model, logged = YOLO(TINY), []
    for event in ("on_pretrain_routine_start", "on_pretrain_routine_end", "on_train_start"):
        model.add_callback(event, lambda trainer: logged.append(dict(vars(trainer.args))))
    model.train(data=coded_data, step=2, **QUICK)
    assert logged[0]["step"] == 2
    assert [(args["offsets"], args["fusion"]) for args in logged[1:]] == [([-4, -2, 0], "motion")] * 2
    assert "offsets" not in vars(model.trainer.args)


def test_tune_searches_the_window_and_keeps_a_temporal_checkpoint(ball_model, decoy_data):
    arguments = {**QUICK, "data": decoy_data, "imgsz": 256, "crop": 64, "samples": 16, "label_step": 4, "name": "tune"}
    ball_model.tune(iterations=2, space={"frames": (2, 5), "step": (1, 3)}, **arguments)
    ball_model.tune(iterations=3, space={"frames": (2, 5), "step": (1, 3)}, resume=True, **arguments)
    file = next(Path().rglob("tune_results.ndjson"))
    trials = [json.loads(line) for line in file.read_text().splitlines()]
    assert len({tuple(trial["hyperparameters"].values()) for trial in trials}) == 3
    best = max(trials, key=lambda trial: trial["fitness"])
    assert best["fitness"] > 0.1
    assert YOLO(file.parent / "weights" / "best.pt").window == Window.from_keys(best["hyperparameters"])
    assert YAML.load(file.parent / "best_hyperparameters.yaml").items() >= best["hyperparameters"].items()


def test_tune_adds_the_window_keys_that_were_not_given_to_stocks_space(coded_data):
    YOLO(TINY).tune(data=coded_data, iterations=1, step=2, **QUICK)
    trial = json.loads(next(Path().rglob("tune_results.ndjson")).read_text())["hyperparameters"]
    assert ("lr0" in trial, "frames" in trial, "step" in trial) == (True, True, False)
    assert YOLO(next(Path().rglob("best.pt"))).window == Window((-4, -2, 0))


def test_two_processes_train_through_ddp_and_end_with_equal_weights(coded_data):
    model = YOLO(TINY)
    model.train(trainer=TwoCpuTrainer, data=coded_data, offsets=[-3, 0], crop=64, **QUICK | {"imgsz": 96})
    first, second = (torch.load(model.trainer.save_dir / f"rank{rank}.pth") for rank in (0, 1))
    assert all(torch.equal(value, second["parameters"][name]) for name, value in first["parameters"].items())
    assert set(first["samples"]) != set(second["samples"])
    assert first["crop"] == second["crop"] == 64
    assert model.window == Window((-3, 0))
    assert len(list(Path("cache").rglob("*.bgr"))) == 19


def test_the_calls_of_the_ultralytics_quick_start_run_with_only_the_name_changed(coded_video):
    """Official weights and COCO8 need a download, so a local checkpoint and data set take their names."""
    write_coded_images(Path("images"), range(4), "{}.jpg")
    write_labels(Path("labels"), range(4), "{}.txt")
    write_yaml(Path(), "images", "images").rename("coco8.yaml")
    YOLO("yolo26n.yaml").save("yolo26n.pt")

    model = YOLO("yolo26n.pt")
    model.train(data="coco8.yaml", epochs=1, imgsz=64, plots=False)
    assert model.val(plots=False).nt_per_class.sum() == 4
    assert np.array_equal(model("images/0.jpg")[0].orig_img, cv2.imread("images/0.jpg"))
    assert len(model.track(coded_video, tracker="bytetrack.yaml")) == 12
    assert YOLO(model.export(format="torchscript")).window is None

    main(["train", "data=coco8.yaml", "model=yolo26n.pt", "epochs=1", "lr0=0.01", "imgsz=64", "plots=False"])
    main(["val", "model=yolo26n.pt", "data=coco8.yaml", "batch=1", "imgsz=64", "plots=False"])
    main(["predict", "model=yolo26n.pt", "source=images/0.jpg", "imgsz=64"])
    main(["track", "model=yolo26n.pt", f"source={coded_video}", "imgsz=64"])
    main(["export", "model=yolo26n.pt", "format=onnx", "imgsz=96,64"])
    assert all(any(Path().rglob(name)) for name in ("predict*/0.jpg", "track*/clip0.*", "yolo26n.onnx"))
