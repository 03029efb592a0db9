"""Segment, pose, oriented boxes and RT-DETR go through the same windows as detection."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import (
    LEARN,
    PLAIN,
    QUICK,
    coded_frames,
    dataset_of,
    decode,
    expected,
    record_inputs,
    tiny,
    write_coded_video,
    write_labels,
    write_yaml,
)

from ultralytics_temporal import RTDETR, YOLO, TemporalError, Window
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.tools.demo_clips import HEIGHT, RADIUS, WIDTH, Scene

OFFSETS = (-2, 0, 1)
WINDOWS = [expected(number, OFFSETS, 6) for number in range(6)]
POSE = {"kpt_shape": "[2, 3]", "flip_idx": "[1, 0]"}


def label(task, x, y, w, h):
    """A row for an upright box. A pose has a keypoint on its left edge and one on its right."""
    corners = [x - w / 2, y - h / 2, x + w / 2, y - h / 2, x + w / 2, y + h / 2, x - w / 2, y + h / 2]
    values = {"detect": [x, y, w, h], "pose": [x, y, w, h, x - w / 2, y, 2, x + w / 2, y, 2]}.get(task, corners)
    return " ".join(map(str, [0, *values]))


def write_ball_clips(task, splits, length):
    rng = np.random.default_rng(0)
    for split, count in splits.items():
        for clip in range(count):
            scene = Scene(rng, length)
            write_video(Path(f"{split}/{clip}.mp4"), scene.frames(), crf="12")
            for number, (x, y) in enumerate(scene.path + 0.5):
                row = label(task, x / WIDTH, y / HEIGHT, 2 * RADIUS / WIDTH, 2 * RADIUS / HEIGHT)
                write_labels(Path(f"{split}/{clip}"), [number], "{:06d}.txt", row)
    keys = POSE | {"kpt_oks_sigmas": "[0.2, 0.2]"} if task == "pose" else {}
    return write_yaml(Path(), "train", "val" if "val" in splits else "train", **keys)


@pytest.mark.parametrize("kind", ["detect", "segment", "pose", "obb", "rtdetr"])
def test_each_task_trains_validates_predicts_and_exports_on_the_declared_frames(kind):
    task = "detect" if kind == "rtdetr" else kind
    write_coded_video(Path("clips/a.mp4"), 6)
    write_labels(Path("clips/a"), range(6), "{:06d}.txt", label(task, 0.5, 0.5, 0.4, 0.3))
    data = write_yaml(Path(), **POSE if task == "pose" else {})
    model, trained = (RTDETR if kind == "rtdetr" else YOLO)(tiny(kind)), []
    hook = lambda _, args: trained.extend(args[0]["img"])  # noqa: E731
    model.add_callback("on_train_start", lambda trainer: trainer.model.register_forward_pre_hook(hook))
    model.train(data=data, offsets=list(OFFSETS), **QUICK | PLAIN | {"plots": kind == "segment"})
    assert sorted(decode(stack, 3)[1] for stack in trained) == WINDOWS

    exported = YOLO(model.export(format="torchscript"))
    assert (exported.task, exported.window, type(exported)) == (task, Window(OFFSETS), type(model))
    ours, theirs = (each.predict(coded_frames(6), conf=1e-6, max_det=3, rect=False) for each in (model, exported))
    for first, second in zip(ours, theirs, strict=True):
        assert torch.allclose(*((r.obb if task == "obb" else r.boxes).conf for r in (first, second)), atol=1e-5)
    assert exported.val(data=data, plots=False).nt_per_class.sum() == 6

    validating, predicting = (YOLO(model.trainer.best) for _ in range(2))
    validated, predicted = record_inputs(validating, "on_val_batch_start"), record_inputs(predicting)
    validating.val(plots=False)
    predicting.predict("clips/a.mp4")
    assert [decode(stack, 3)[1] for stack in predicted] == WINDOWS
    assert torch.equal(torch.stack(validated), torch.stack(predicted))


@pytest.mark.parametrize(("task", "metric"), [("segment", "seg"), ("pose", "pose")])
def test_segment_and_pose_learn_a_target_that_only_motion_shows(task, metric):
    data = write_ball_clips(task, {"train": 24, "val": 6}, 16)
    arguments = LEARN | {"mask_ratio": 1}
    single, temporal = (getattr(YOLO(tiny(task)).train(data=data, frames=n, **arguments), metric) for n in (1, 3))
    assert single.map50 < 0.45 < 0.7 < temporal.map50


@pytest.mark.parametrize("mode", ["flip", "mixup"])
def test_copy_paste_brings_each_frames_own_pixels(mode):
    write_coded_video(Path("clips/a.mp4"), 8)
    write_labels(Path("clips/a"), [7], "{:06d}.txt", label("segment", 0.2, 0.2, 0.2, 0.2))
    arguments = PLAIN | {"copy_paste": 1.0, "copy_paste_mode": mode, "translate": 0.3 * (mode == "mixup")}
    dataset = dataset_of(write_yaml(Path()), train=True, task="segment", step=3, imgsz=128, mask_ratio=1, **arguments)
    sample = next(sample for sample in (dataset[0] for _ in range(100)) if len(sample["cls"]) == 2)
    for instance in (1, 2):
        greys = sample["img"][::3, sample["masks"][0] == instance].float().median(dim=1).values
        assert ((greys - 18.5) / 5).round().tolist() == [1, 4, 7]


@pytest.mark.parametrize("task", ["segment", "pose", "obb"])
def test_outlines_stay_on_the_object_through_crops_and_flips(task):
    data = write_ball_clips(task, {"train": 1}, 8)
    dataset = dataset_of(data, train=True, task=task, imgsz=256, crop=96, mask_ratio=1, **PLAIN | {"fliplr": 0.5})
    whole = [s for s in (dataset[n % 8] for n in range(40)) if len(s["cls"]) and s["bboxes"][0, 2:4].min() * 96 > 13.9]
    assert len(whole) > 15
    for sample in whole:
        x, y = (sample["bboxes"][0, :2] * 96).tolist()
        assert sample["img"][-1, int(y), int(x)] > 200
        if task == "pose":  # a flip swaps the keypoints, so the first is still the left one
            assert (sample["keypoints"][0, :, 0] * 96).tolist() == pytest.approx([x - RADIUS, x + RADIUS], abs=0.1)
        if task == "segment":
            assert sample["masks"][0].nonzero().float().mean(dim=0).tolist() == pytest.approx([y, x], abs=1.5)


def test_boxes_are_refused_where_the_task_needs_more(coded_data):
    with pytest.raises(TemporalError, match=r"clip0\.csv holds only boxes.*task=segment"):
        YOLO(tiny("segment")).train(data=coded_data, **QUICK)


@pytest.mark.parametrize(
    ("keys", "message"), [({"fusion": "grouped"}, "second plain Conv"), ({"crop": 64}, "Leave crop")]
)
def test_rtdetr_refuses_what_it_cannot_do(coded_data, keys, message):
    with pytest.raises(TemporalError, match=message):
        RTDETR(tiny("rtdetr")).train(data=coded_data, **QUICK, **keys)
