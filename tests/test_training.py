"""Real training runs: what they learn, what they save, and how they go on."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import ultralytics
from helpers import (
    LEARN,
    PLAIN,
    QUICK,
    TINY,
    model_with,
    write_coded_clip,
    write_coded_images,
    write_labels,
    write_yaml,
)
from ultralytics.utils import YAML

from ultralytics_temporal import YOLO, TemporalDetectionTrainer, TemporalError, Window
from ultralytics_temporal.engine.points import PointScores, match_points
from ultralytics_temporal.nn.motion import MotionConv


@pytest.mark.parametrize(
    ("keys", "large", "silent"),
    [({"crop": 64}, 0, True), ({"crop": 64}, 1, True), ({"crop": 64}, 3, False), ({}, 0, False)],
)
def test_with_crops_and_few_large_objects_the_coarsest_level_starts_unable_to_fire(tmp_path, keys, large, silent):
    write_coded_images(tmp_path / "clips", range(30))
    write_labels(tmp_path / "clips", range(30))
    write_labels(tmp_path / "clips", range(large), text="0 0.5 0.5 0.6 0.6\n")
    scores = []

    def score_unfamiliar_features(trainer):
        head = trainer.model.model[-1]
        for last in (head.cv3[-1][-1], head.one2one_cv3[-1][-1]):
            scores.append(last(100 * torch.randn(1, last.in_channels, 9, 9)).sigmoid().max().item())
        raise KeyboardInterrupt

    model = YOLO("yolo26n.yaml")
    model.add_callback("on_train_batch_start", score_unfamiliar_features)
    with pytest.raises(KeyboardInterrupt):
        model.train(data=write_yaml(tmp_path), frames=3, **keys, **QUICK | {"imgsz": 128})
    assert [score < 0.05 for score in scores] == [silent, silent]


@pytest.mark.parametrize("shake", [0, 0.6])
def test_with_shake_new_frames_start_unseen_and_are_then_learnt(coded_data, shake):
    model, seen = YOLO(TINY), []

    def note_frames_seen(trainer):
        seen.append([bool(frame.abs().max() > 1e-6) for frame in trainer.model.model[0].conv.weight.chunk(3, dim=1)])

    for event in ("on_train_start", "on_train_end"):
        model.add_callback(event, note_frames_seen)
    model.train(data=coded_data, frames=3, shake=shake, **QUICK)
    assert seen == [[not shake, not shake, True], [True, True, True]]

    model.train(data=coded_data, frames=3, shake=shake, **QUICK)
    assert seen[2] == [True, True, True]


def test_motion_finds_what_one_frame_cannot_and_the_saved_file_scores_the_same(decoy_data):
    single = YOLO(TINY).train(data=decoy_data, frames=1, **LEARN).box.map50
    model, in_memory = YOLO(TINY), []
    model.add_callback("on_model_save", lambda trainer: in_memory.append(trainer.metrics["metrics/mAP50(B)"]))
    saved = model.train(data=decoy_data, frames=3, **LEARN).box.map50
    assert single < 0.45 < 0.8 < saved
    assert saved == pytest.approx(in_memory[-1], abs=0.005)


@pytest.mark.parametrize(
    ("cfg", "fusion"),
    [
        ("yolov5n.yaml", "superframe"),
        ("yolov8n.yaml", "grouped"),
        ("yolo11n.yaml", "early"),
        ("yolo26n.yaml", "motion"),
    ],
)
def test_each_family_trains_from_a_checkpoint_and_predicts(coded_data, coded_video, cfg, fusion):
    ultralytics.YOLO(cfg).save("start.pt")
    model = YOLO("start.pt")
    model.train(data=coded_data, fusion=fusion, **QUICK)
    assert model.window == Window.from_keys({"fusion": fusion})
    assert len(model.predict(coded_video, batch=12)) == 12


def test_checkpoints_load_in_stock_ultralytics_without_this_package(coded_data):
    for fusion in ("motion", "grouped"):
        model = YOLO(TINY)
        model.train(data=coded_data, fusion=fusion, name=fusion, crop=64, save_period=1, **QUICK)
    model.save("saved.pt")
    code = """
import pathlib, sys, torch
sys.modules["ultralytics_temporal"] = None
from ultralytics import YOLO
files = list(pathlib.Path().rglob("*.pt"))
assert len(files) == 7, files
for file in files:
    model = YOLO(file).model
    assert model.yaml["temporal"]["offsets"] == [-2, -1, 0]
    model.fuse()(torch.zeros(1, 9, 64, 64))
"""
    subprocess.run([sys.executable, "-c", code], check=True, env={**os.environ, "ULTRALYTICS_SAFE_LOAD": "1"})


def test_with_no_temporal_key_everything_equals_stock():
    write_coded_images(Path("images"), range(8))
    write_labels(Path("labels"), range(8))
    data = write_yaml(Path(), "images", "images")
    stock, ours = ultralytics.YOLO(TINY), YOLO(TINY)
    metrics = [model.train(data=data, **QUICK).results_dict for model in (stock, ours)]
    assert metrics[0] == metrics[1]
    assert all(torch.equal(a, b) for a, b in zip(stock.state_dict().values(), ours.state_dict().values(), strict=True))
    assert ours.model.yaml == stock.model.yaml
    assert stock.val(plots=False).results_dict == ours.val(plots=False).results_dict
    for theirs, mine in zip(stock("images", conf=1e-5), ours("images", conf=1e-5), strict=True):
        assert len(mine) and torch.equal(theirs.boxes.data, mine.boxes.data)


def test_an_interrupted_run_resumes_with_its_window_weights_and_optimizer(coded_data):
    before, after = {}, {}

    def snapshot(trainer, into):
        stem = trainer.model.model[0].conv
        into |= {"ema": trainer.ema.ema.model[0].conv.weight.clone(), "weight": stem.weight.clone(), "type": type(stem)}
        into |= {"moment": trainer.optimizer.state[stem.weight]["exp_avg"].clone(), "epoch": trainer.start_epoch}
        into |= {"crop": trainer.train_loader.dataset.crop, "samples": len(trainer.train_loader.dataset)}

    def interrupt(trainer):
        snapshot(trainer, before)
        raise KeyboardInterrupt

    model = YOLO(TINY)
    model.add_callback("on_model_save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.train(data=coded_data, offsets=[-3, 0, 1], crop=64, samples=48, **QUICK | {"epochs": 3, "imgsz": 96})
    with pytest.raises(TemporalError, match="contradicts"):
        YOLO(model.trainer.last).train(resume=True, frames=5)

    resumed = YOLO(model.trainer.last)
    resumed.add_callback("on_train_start", lambda trainer: snapshot(trainer, after))
    resumed.train(resume=True)
    assert (after["type"], after["epoch"], after["crop"], after["samples"]) == (MotionConv, 1, 64, 16)
    assert torch.allclose(after["weight"], before["ema"], atol=2e-3)
    assert torch.allclose(after["ema"], before["ema"], atol=2e-3)
    assert torch.allclose(after["moment"], before["moment"], rtol=1e-2, atol=1e-6)
    assert resumed.window == Window((-3, 0, 1))
    assert len(resumed.trainer.csv.read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("keys", "window"),
    [
        ({}, Window((-4, -2, 0))),
        ({"frames": 4}, Window((-6, -4, -2, 0))),
        ({"fusion": "grouped"}, Window((-4, -2, 0), "grouped")),
    ],
)
def test_fine_tuning_keeps_the_window_but_for_the_keys_given(coded_data, keys, window):
    (start := model_with((-4, -2, 0))).save("start.pt")
    model, stems = YOLO("start.pt"), []
    model.add_callback("on_train_start", lambda trainer: stems.append(trainer.model.model[0].conv))
    model.train(data=coded_data, optimizer="SGD", lr0=0.0, **QUICK, **keys)
    assert model.window == window
    assert isinstance(stems[0], MotionConv) == (window.fusion == "motion")
    if not keys:
        assert torch.allclose(model.model.model[0].conv.weight, start.model.model[0].conv.weight, atol=2e-3)


def test_fine_tuning_at_another_frame_rate_keeps_the_windows_duration():
    write_coded_clip(Path("clips/a.mp4"), 8, fps=60)
    model_with((-2, -1, 0), fps=30).save("start.pt")
    model = YOLO("start.pt")
    model.train(data=write_yaml(Path()), **QUICK)
    assert (model.window.offsets, model.window.fps) == ((-4, -2, 0), 60)


def test_loading_temporal_weights_into_a_yaml_model_brings_their_window():
    (source := model_with((-1, 0), "grouped")).save("start.pt")
    model = YOLO(TINY).load("start.pt")
    stack = torch.rand(1, 6, 64, 64)
    assert model.window == source.window
    assert torch.allclose(model.model.eval()(stack)[0], source.model.eval()(stack)[0], atol=0.05)


def test_the_trainer_serves_a_stock_yolo(coded_data):
    model = ultralytics.YOLO(TINY)
    model.train(trainer=TemporalDetectionTrainer, data=coded_data, frames=2, step=3, **QUICK)
    assert YOLO(model.trainer.best).window == Window((-3, 0))


def test_a_checkpoint_that_stock_fine_tuned_down_to_three_channels_is_refused():
    write_coded_images(Path("images"), range(4))
    write_labels(Path("labels"), range(4))
    model_with((-1, 0)).save("start.pt")
    stock = ultralytics.YOLO("start.pt")
    stock.train(data=write_yaml(Path(), "images", "images"), **QUICK)
    with pytest.raises(TemporalError, match="first Conv takes 3"):
        YOLO(stock.trainer.best)


def test_a_runs_args_yaml_repeats_it(coded_data):
    first, second = YOLO(TINY), YOLO(TINY)
    first.train(data=coded_data, frames=2, step="auto", crop=64, **QUICK)
    assert YAML.load(first.trainer.save_dir / "args.yaml")["crop"] == 64
    second.train(cfg=first.trainer.save_dir / "args.yaml", save_dir="again")
    assert second.window == first.window
    assert torch.equal(second.model.model[0].conv.weight, first.model.model[0].conv.weight)


def test_keys_given_in_python_replace_those_of_a_cfg_file(coded_data):
    Path("mine.yaml").write_text("frames: 5\nstep: 2\nfusion: early\n")
    model = YOLO(TINY)
    model.train(data=coded_data, cfg="mine.yaml", offsets=[0, 1], **QUICK)
    assert model.window == Window((0, 1), "early")


def test_a_list_of_data_sets_gives_temporal_models(coded_data):
    YOLO(TINY).train(data=[str(coded_data)] * 2, frames=2, **QUICK)
    assert [YOLO(file).window for file in Path().rglob("best.pt")] == [Window((-1, 0))] * 2


def test_val_fraction_single_cls_and_multi_scale_work_together():
    for clip in range(3):
        write_coded_clip(Path(f"clips/{clip}.mp4"), 4 + clip, clip)
    data = write_yaml(Path(), val=None, val_fraction=0.3, names="[net, ball]")
    model, sizes = YOLO(TINY), set()
    hook = lambda _, args: sizes.add(args[0]["img"].shape[-1])  # noqa: E731
    model.add_callback("on_train_start", lambda trainer: trainer.model.register_forward_pre_hook(hook))
    trained = model.train(data=data, single_cls=True, classes=[1], multi_scale=0.4, crop=96, **QUICK | {"imgsz": 320})
    assert sizes <= {32, 64, 96, 128, 160}
    assert trained.nt_per_class.sum() == model.val(plots=False).nt_per_class.sum() in (4, 5, 6)


def test_plots_show_the_target_frame_and_whole_windows(coded_data):
    model = YOLO(TINY)
    model.train(
        data=coded_data, offsets=[-11, 0], fraction=12, **QUICK | PLAIN | {"plots": True, "imgsz": 256, "batch": 12}
    )
    folder = model.trainer.save_dir
    for name in ("train_batch0.jpg", "val_batch0_labels.jpg", "val_batch0_pred.jpg"):
        greys = cv2.imread(str(folder / name))[:, :, 1]
        assert ((greys > 55) & (greys < 80)).mean() > 0.02, name  # frames 8 to 11, which the older frame never is
    assert cv2.imread(str(folder / "train_windows.jpg")).shape == (4 * 322, 3 * 322, 3)


def test_validation_warms_up_with_the_windows_channels(coded_data, monkeypatch):
    shapes = []
    monkeypatch.setattr("ultralytics.nn.autobackend.AutoBackend.warmup", lambda _, imgsz: shapes.append(imgsz))
    model = YOLO(TINY)
    model.train(data=coded_data, frames=4, **QUICK)
    model.val(plots=False)
    assert [shape[1] for shape in shapes] == [12, 12]


def test_tile_is_refused_where_it_would_cut_up_the_target_frame_alone(coded_data, coded_video):
    model = model_with((-1, 0))
    for run in (partial(model.train, **QUICK), model.val):
        with pytest.raises(TemporalError, match="Leave tile out"):
            run(data=coded_data, tile=32)
    with pytest.raises(TemporalError, match="Leave tile out"):
        model.predict(coded_video, tile=32)


def test_automatic_imgsz_goes_by_the_size_of_the_source():
    write_coded_clip(Path("clips/a.mp4"), 2, shape=(128, 768))
    model = YOLO(TINY)
    model.train(data=write_yaml(Path()), frames=2, crop=64, **QUICK | {"imgsz": -1})
    assert model.trainer.args.imgsz == 768
    assert {frame.parent.name for frame in Path("cache").rglob("*.bgr")} == {"128x768"}


def test_paths_that_cannot_take_a_window_say_so(coded_data):
    with pytest.raises(TemporalError, match="task=classify cannot take 'frames'"):
        YOLO("yolo11n-cls.yaml").train(data=coded_data, frames=3)
    with pytest.raises(TemporalError, match="distill_model"):
        YOLO(TINY).train(data=coded_data, distill_model="teacher.pt", **QUICK)
    with pytest.raises(TemporalError, match="Derive it from TemporalDetectionTrainer"):
        model_with((-1, 0, 1), "superframe").train(ultralytics.models.yolo.detect.DetectionTrainer, data=coded_data)


def test_points_count_only_the_most_confident_detections_within_the_distance():
    labels = np.array([[0, 50, 50], [1, 10, 10]])
    detections = np.array([[0, 50, 50, 0.4], [0, 50, 61, 0.9], [1, 16, 18, 0.5], [2, 10, 10, 0.3]])
    assert [x.tolist() for x in match_points(detections, labels, 10, 1)] == [[False, True, False], [0.9, 0.5, 0.3]]
    assert match_points(detections, labels, 11, 2)[0].tolist() == [True, False, True, False]


def test_point_scores_are_taken_at_the_threshold_with_the_best_f1():
    hits, confidences = np.array([True, False, True, False, False]), np.array([0.9, 0.8, 0.7, 0.7, 0.1])
    assert PointScores.at_best_threshold(hits, confidences, 3) == PointScores(0.5, 2 / 3, 4 / 7, 0.7)


@pytest.mark.parametrize(("miss", "keys", "f1"), [(3, {}, 1), (4, {}, 0), (4, {"point_distance": 5}, 1)])
def test_validation_measures_point_distance_in_source_pixels(miss, keys, f1):
    """The limit is 3.56 pixels at a height of 256. The frames are seen at a quarter of their size."""
    write_coded_clip(Path("clips/a.mp4"), 1, shape=(256, 256))
    model = model_with((-1, 0))
    model.model.model[-1].cv2[0][-1].bias.data[::4] = 20  # boxes too small for the frame's edge to move their centre
    model.model.model[-1].cv3[0][-1].weight.data.zero_()  # all equally confident, so the first counts
    x, y = model.predict("clips/a.mp4")[0].boxes.xywh[0, :2].tolist()
    Path("clips/a.csv").write_text(f"frame,x,y\n0,{x + miss},{y}\n")
    assert model.val(data=write_yaml(Path()), plots=False, **keys).points.f1 == f1
