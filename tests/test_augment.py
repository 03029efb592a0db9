import random

import cv2
import numpy as np
import pytest
import torch
from helpers import PLAIN, dataset_of, decode, write_yaml
from ultralytics.cfg import get_cfg
from ultralytics.data.dataset import YOLODataset

from ultralytics_temporal import TemporalError
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.data.augment import StackHSV
from ultralytics_temporal.data.stack import Stack

A = pytest.importorskip("albumentations")

GEOMETRY = {"degrees": 20.0, "shear": 5.0, "perspective": 0.001, "flipud": 0.5}
SPATIAL = [A.Affine(rotate=(-30, 30), p=1), A.OneOf([A.HorizontalFlip(p=1), A.Transpose(p=1)], p=0.8)]
PIXEL = [A.GaussNoise(p=0.5), A.MotionBlur(p=0.5), A.ColorJitter(p=0.5), A.ToGray(p=0.2), A.CoarseDropout(p=0.5)]
AUGMENTATIONS = {
    "defaults": {},
    "geometry": GEOMETRY,
    "mixup": {"mixup": 1.0},
    "cutmix": {"cutmix": 1.0},
    "crop": {"crop": 64},
    "crop alone": {"crop": 64, "mosaic": 0.0},
    "spatial albumentations": {"augmentations": SPATIAL},
    "everything": {**GEOMETRY, "crop": 96, "mixup": 0.5, "cutmix": 0.5, "bgr": 0.5, "augmentations": SPATIAL},
}


def write_clip(folder, frames, boxes):
    for name in ("images", "labels"):
        (folder / name).mkdir()
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        cv2.imwrite(str(folder / "images" / f"{number:02d}.png"), frame)
        (folder / "labels" / f"{number:02d}.txt").write_text("0 {} {} {} {}".format(*box))
    return write_yaml(folder, "images", "images")


@pytest.fixture(scope="module")
def still_data(tmp_path_factory):
    picture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (96, 128, 3), np.uint8), (3, 3), 0)
    return write_clip(tmp_path_factory.mktemp("still"), [picture] * 6, [(0.4, 0.5, 0.2, 0.2)] * 6)


@pytest.fixture(scope="module")
def dot_data(tmp_path_factory):
    """A white dot that moves by more than its box each frame."""
    centres = [(20 + 17 * number, 20 + 11 * number) for number in range(6)]
    frames = [cv2.circle(np.zeros((96, 128, 3), np.uint8), centre, 4, (255, 255, 255), -1) for centre in centres]
    boxes = [((x + 0.5) / 128, (y + 0.5) / 96, 14 / 128, 14 / 96) for x, y in centres]
    return write_clip(tmp_path_factory.mktemp("dot"), frames, boxes)


def seed(value):
    random.seed(value)
    np.random.seed(value)
    torch.manual_seed(value)


def draws(dataset, count=40):
    seed(0)
    return [dataset[index % len(dataset)] for index in range(count)]


@pytest.mark.parametrize("fusion", ["motion", "superframe"])
@pytest.mark.parametrize("name", [*AUGMENTATIONS, "pixel albumentations"])
def test_the_frames_of_a_still_clip_stay_identical(still_data, name, fusion):
    arguments = AUGMENTATIONS.get(name, {"augmentations": PIXEL})
    stacks = [s["img"] for s in draws(dataset_of(still_data, train=True, imgsz=128, fusion=fusion, **arguments), 20)]
    assert all(torch.equal(frame, stack.chunk(3)[0]) for stack in stacks for frame in stack.chunk(3))
    assert len({stack.numpy().tobytes() for stack in stacks}) == len(stacks)


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_a_moving_dot_stays_inside_its_box(dot_data, name):
    checked = elsewhere = 0
    for sample in draws(dataset_of(dot_data, train=True, imgsz=128, hsv_v=0.0, **AUGMENTATIONS[name])):
        frames, size = sample["img"][::3].float(), sample["img"].shape[-1]
        for x, y, width, height in (sample["bboxes"] * size).tolist():
            if min(x - width / 2, y - height / 2) < 1 or max(x + width / 2, y + height / 2) > size - 1:
                continue
            if not 0.75 < width / height < 1.33 or width < 7:  # cut by a tile's edge, perhaps with the dot outside
                continue
            inside = frames[
                :, round(y - height / 2) : round(y + height / 2), round(x - width / 2) : round(x + width / 2)
            ]
            assert inside[-1].max() - inside[-1].min() > 80
            checked += 1
            elsewhere += bool((inside[-1] - inside[0]).max() > 80)
    assert checked >= 10
    assert elsewhere >= checked / 2  # so the box follows the target frame, not the others


@pytest.mark.parametrize("arguments", [{}, GEOMETRY, {"mixup": 1.0}, {"cutmix": 1.0, "mosaic": 0.5}])
def test_one_frame_is_augmented_as_stock_augments_it(still_data, arguments):
    arguments = {**arguments, "hsv_h": 0.0, "hsv_s": 0.0, "hsv_v": 0.0, "augmentations": []}
    ours = dataset_of(still_data, train=True, imgsz=128, frames=1, **arguments)
    hyp = get_cfg(overrides=arguments)
    stock = YOLODataset(ours.img_path, imgsz=128, cache="ram", hyp=hyp, data={"names": {0: "ball"}})
    for mine, theirs in zip(draws(ours, 10), draws(stock, 10), strict=True):
        assert torch.allclose(mine["bboxes"], theirs["bboxes"], atol=1e-5)
        assert (mine["img"].int() - theirs["img"]).abs().max() <= 3


@pytest.mark.parametrize(
    ("gains", "channel", "reach"), [((0.1, 0, 0), 0, 18), ((0, 0.5, 0), 1, 48), ((0, 0, 0.4), 2, 64)]
)
def test_colour_jitter_spans_stocks_range_of_hue_saturation_and_value(gains, channel, reach):
    colour = np.full((1, 1, 3), (160, 130, 100), np.uint8)
    seed(0)
    jittered = np.vstack([StackHSV(*gains)({"img": Stack.of([colour])})["img"].frames()[0] for _ in range(200)])
    change = cv2.cvtColor(jittered, cv2.COLOR_BGR2HSV)[:, 0].astype(int) - cv2.cvtColor(colour, cv2.COLOR_BGR2HSV)[0, 0]
    assert change[:, channel].max() == pytest.approx(reach, rel=0.35)
    assert change[:, channel].min() == pytest.approx(-reach, rel=0.35)


def test_bgr_swaps_colours_and_never_frames(coded_data):
    stack = dataset_of(coded_data, train=True, **PLAIN, bgr=1.0)[5]["img"] / 255
    assert decode(torch.cat([frame.flip(0) for frame in stack.chunk(3)]), 3) == (0, [3, 4, 5])


def test_crops_keep_the_scale_of_imgsz_and_mostly_hold_a_label(dot_data):
    samples = draws(dataset_of(dot_data, train=True, imgsz=256, crop=64, **PLAIN), 200)
    assert {tuple(sample["img"].shape) for sample in samples} == {(9, 64, 64)}
    widths = torch.cat([sample["bboxes"][:, 2] * 64 for sample in samples])
    assert widths.median() == pytest.approx(28, abs=0.1)
    assert 0.7 < len(widths) / len(samples) < 0.95
    assert dataset_of(dot_data, imgsz=256, crop=64)[0]["img"].shape == (9, 256, 256)


def test_a_transform_that_cannot_be_built_stops_training(still_data):
    with pytest.raises(TemporalError, match="augmentations= could not be built"):
        dataset_of(still_data, train=True, augmentations=[{"transform": {"__class_fullname__": "NoSuchTransform"}}])


def test_zooming_moves_a_point_but_keeps_the_size_of_its_box(tmp_path):
    write_video(
        tmp_path / "clips" / "a.mp4", [cv2.circle(np.zeros((128, 128, 3), np.uint8), (50, 70), 4, (255,) * 3, -1)]
    )
    (tmp_path / "clips" / "a.csv").write_text("frame,x,y\n0,50,70\n")
    dataset = dataset_of(write_yaml(tmp_path, point_size=12), train=True, imgsz=128, **PLAIN | {"scale": 0.5})
    samples = draws(dataset, 10)
    assert len({round(sample["bboxes"][0, 0].item(), 3) for sample in samples}) > 5
    for sample in samples:
        x, y, width, height = (sample["bboxes"][0] * 128).tolist()
        assert (width, height) == pytest.approx((12, 12), abs=0.01)
        assert sample["img"][-1, round(y), round(x)] > 200


def test_still_makes_that_share_of_training_windows_copies_of_the_target(coded_data):
    dataset = dataset_of(coded_data, train=True, still=0.4, **PLAIN)
    seed(0)
    windows = [tuple(decode(dataset[5]["img"] / 255, 3)[1]) for _ in range(200)]
    assert set(windows) == {(3, 4, 5), (5, 5, 5)}
    assert windows.count((5, 5, 5)) == pytest.approx(80, abs=20)
    assert decode(dataset_of(coded_data, still=1.0, shake=1.0)[5]["img"] / 255, 3)[1] == [3, 4, 5]


def test_shake_moves_the_other_frames_steadily_and_never_the_target(still_data):
    plain = dataset_of(still_data, train=True, imgsz=128, **PLAIN)[3]
    for sample in draws(dataset_of(still_data, train=True, imgsz=128, shake=1.0, **PLAIN), 10):
        assert torch.equal(sample["img"][6:], plain["img"][6:]) and torch.equal(sample["bboxes"], plain["bboxes"])
        assert not torch.equal(sample["img"][:3], plain["img"][:3])
        assert not torch.equal(sample["img"][:3], sample["img"][3:6])
