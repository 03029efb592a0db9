"""superframes, explain and RF-DETR."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import ultralytics
from helpers import CODED_CLIPS, QUICK, TINY, dataset_of, decode, expected, write_coded_video, write_labels, write_yaml

from ultralytics_temporal import RFDETR, TemporalError, Window, explain, superframes
from ultralytics_temporal.cli import main
from ultralytics_temporal.clips.video import VideoClip
from ultralytics_temporal.tools.demo_clips import Scene, write_demo_data


def window_in(picture):
    return decode(torch.from_numpy(cv2.resize(picture, None, fx=0.5, fy=0.5)).permute(2, 0, 1).flip(0) / 255, 3)


@pytest.mark.parametrize("image", ["png", "jpg"])
def test_superframes_keep_windows_labels_and_splits_and_stock_trains_on_them(coded_data, image):
    main(["superframes", f"data={coded_data}", "step=2", f"image={image}", "label_step=[1,4]"])
    files = sorted(Path("superframes/images/train").iterdir())
    windows = [
        (clip, expected(n, (-2, 0, 2), length)) for clip, (length, _) in CODED_CLIPS.items() for n in range(length)
    ]
    assert [window_in(cv2.imread(str(file))) for file in files] == windows
    label = np.loadtxt(f"superframes/labels/train/{files[5].stem}.txt")
    assert label * [1, 128, 96, 128, 96] == pytest.approx([0, 30, 32.5, 20, 25], abs=0.01)
    assert ultralytics.YOLO(TINY).train(data="superframes/data.yaml", **QUICK).nt_per_class.sum() == 5


def test_a_superframe_file_is_what_the_network_is_fed_and_jpeg_keeps_its_colour_sharp():
    data = write_demo_data(Path("data"), 1, 1, 4)
    png, jpg = (
        superframes(data, out=kind, image=kind) / f"images/train/clip000_clip00_000002.{kind}"
        for kind in ("png", "jpg")
    )
    fed = dataset_of(data, fusion="superframe", imgsz=256)[2]["img"][:, 48:-48]
    assert np.array_equal(cv2.imread(str(png))[..., ::-1], fed.permute(1, 2, 0))
    assert cv2.absdiff(cv2.imread(str(png)), cv2.imread(str(jpg))).max() < 25  # over 60 with ordinary JPEG


def test_superframes_in_coco_format(coded_data):
    coco = json.loads((superframes(coded_data, format="coco") / "valid" / "_annotations.coco.json").read_text())
    annotation = coco["annotations"][14]
    image = next(image for image in coco["images"] if image["id"] == annotation["image_id"])
    assert window_in(cv2.imread(f"superframes/valid/{image['file_name']}")) == (1, [1, 2, 3])
    assert annotation["bbox"] == pytest.approx([20, 20, 20, 22], abs=0.01)
    assert (image["width"], image["height"], coco["categories"][0]["name"]) == (96, 128, "ball")


@pytest.mark.parametrize(
    ("task", "row"), [("segment", "0 0.1 0.2 0.5 0.2 0.3 0.6"), ("pose", "0 0.5 0.5 0.2 0.2 0.4 0.5 2")]
)
def test_superframes_carry_polygons_and_keypoints(task, row):
    write_coded_video(Path("clips/a.mp4"), 3)
    write_labels(Path("clips/a"), [1], "{}.txt", row)
    out = superframes(write_yaml(Path(), kpt_shape="[1, 3]"), task=task)
    assert next((out / "labels" / "train").iterdir()).read_text().strip() == row


def test_a_superframe_video_keeps_the_frame_numbers_and_nothing_is_overwritten(coded_video):
    clip = VideoClip(superframes(source=coded_video, offsets=[3, 0, -3]))
    assert [window_in(frame)[1] for frame in clip.read(clip.numbers)] == [
        expected(n, (3, 0, -3), 12) for n in range(12)
    ]
    with pytest.raises(TemporalError, match="exists already"):
        superframes(source=coded_video, out=coded_video)


def test_explain_puts_the_heat_on_the_moving_ball_and_credits_the_other_frames(ball_model):
    scene = Scene(np.random.default_rng(4), 12)
    scene.save(Path("unseen.mp4"))
    single = ball_model.export(format="stock")
    for number, (baseline, temporal) in explain(
        ball_model.ckpt_path, "unseen.mp4", at=[4, 9], baseline=single, conf=0.5
    ).items():
        hottest = np.unravel_index(temporal.heat.argmax(), temporal.heat.shape)[::-1]
        assert np.linalg.norm(hottest - scene.path[number]) < 12
        assert torch.equal(temporal.result.boxes.data, ball_model.predict("unseen.mp4", conf=0.5)[number].boxes.data)
        assert list(temporal.contributions) == [-2, -1, 0]
        assert max(temporal.contributions[-2], temporal.contributions[-1]) > 0.1
        assert not baseline.contributions
        assert cv2.imread(str(next(Path().rglob(f"frame{number}.jpg")))).shape[1] > 1000
    with pytest.raises(SystemExit, match="Use frames from 0 to 11"):
        main(["explain", f"model={ball_model.ckpt_path}", "source=unseen.mp4", "at=12"])


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rfdetr", None)
    with pytest.raises(TemporalError, match="pip install"):
        RFDETR()


def test_rfdetr_trains_on_demo_clips_and_predicts_a_video_through_the_window(coded_video, monkeypatch):
    pytest.importorskip("rfdetr", reason="needs the extra 'rfdetr'")
    small = {"resolution": 64, "num_queries": 10, "num_select": 10, "group_detr": 1, "device": "cpu"}
    training = {
        "epochs": 1,
        "batch_size": 4,
        "num_workers": 0,
        "tensorboard": False,
        "multi_scale": False,
        "use_ema": False,
    }
    weights = RFDETR("nano", pretrain_weights=None, **small).train(
        write_demo_data(Path("data"), 2, 1, 4), step=2, **training
    )

    model, fed = RFDETR(weights, device="cpu"), []
    assert (model.window, model.window.fps) == (Window((-2, 0, 2), "superframe"), 30)
    predict = model.model.predict
    monkeypatch.setattr(
        model.model, "predict", lambda images, *a, **k: (fed.extend(images), predict(images, *a, **k))[1]
    )
    results = list(model.predict(coded_video, conf=0.0, batch=5))
    assert [decode(stack[:, ::2], 3)[1] for stack in fed] == [expected(n, (-2, 0, 2), 12) for n in range(12)]
    assert [result.frame for result in results] == list(range(12))
    assert all(result.plot().shape == (96, 128, 3) and result.names == {0: "ball"} for result in results)
    assert sum(map(len, results)) > 0
