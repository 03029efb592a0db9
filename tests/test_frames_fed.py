"""Training, validation and prediction feed the network exactly the declared frames, in order and in RGB."""

from itertools import accumulate
from unittest.mock import patch

import cv2
import numpy as np
import pytest
import torch
from helpers import (
    CODED_CLIPS,
    PLAIN,
    QUICK,
    TINY,
    coded_frames,
    decode,
    expected,
    label_number,
    model_with,
    number_of,
    record_inputs,
    write_coded_clip,
    write_coded_images,
    write_coded_video,
    write_yaml,
)
from hypothesis import given
from hypothesis import strategies as st

from ultralytics_temporal import YOLO, TemporalDetectionPredictor
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.engine.buffers import InputTape, InterleavedTape
from ultralytics_temporal.engine.stacker import InputLayout, Stacked

WINDOWS = [
    ((-2, -1, 0), "motion", False),
    ((-4, -2, 0), "early", False),
    ((-6, -1, 0, 2), "grouped", False),
    ((-1, 0, 1), "superframe", False),
    ((1, 0, -1), "superframe", False),
    ((0, -3, 1), "motion", True),
]
each_window = pytest.mark.parametrize(("offsets", "fusion", "gray"), WINDOWS)


def all_windows(offsets):
    return sorted(
        (clip, expected(n, offsets, length)) for clip, (length, _) in CODED_CLIPS.items() for n in range(length)
    )


def train_and_record(data, count, **arguments):
    """Each training batch, as the clip and frame numbers of each stack with the frame number of its label."""
    batches = []

    def record(_, args):
        stacks, boxes = args[0]["img"], args[0]["bboxes"]
        batches.append([(*decode(s, count), label_number(box, s)) for s, box in zip(stacks, boxes, strict=True)])

    model = YOLO(TINY)
    model.add_callback("on_train_start", lambda trainer: trainer.model.register_forward_pre_hook(record))
    model.train(data=data, **QUICK | PLAIN | arguments)
    return batches


@each_window
def test_training_feeds_the_declared_frames_with_the_targets_label(coded_data, offsets, fusion, gray):
    batches = train_and_record(coded_data, len(offsets), offsets=list(offsets), fusion=fusion, gray=gray)
    samples = [sample for batch in batches for sample in batch]
    assert sorted((clip, numbers) for clip, numbers, _ in samples) == all_windows(offsets)
    assert all(numbers[offsets.index(0)] == label for _, numbers, label in samples)
    assert any(len({clip for clip, *_ in batch}) == 2 for batch in batches)


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ({"rect": True}, 19),
        ({"fraction": 0.5}, 10),
        ({"cache": "ram"}, 19),
        ({"cache": "disk"}, 19),
        ({"cache_limit": 0}, 19),
        ({"label_step": 3}, 7),
        ({"samples": 10, "epochs": 2}, 10),
        ({"samples": 40, "rect": True}, 40),
    ],
)
def test_no_way_of_choosing_or_storing_samples_disturbs_their_windows(coded_data, arguments, count):
    before = sorted(coded_data.parent.rglob("*"))
    samples = [sample for batch in train_and_record(coded_data, 3, step=2, **arguments) for sample in batch]
    assert len(samples) == count
    assert all(numbers == expected(label, (-4, -2, 0), CODED_CLIPS[clip][0]) for clip, numbers, label in samples)
    assert sorted(coded_data.parent.rglob("*")) == before


@each_window
@pytest.mark.parametrize("rect", [True, False])
def test_validation_feeds_the_declared_frames(coded_data, offsets, fusion, gray, rect):
    model = model_with(offsets, fusion, gray)
    stacks = record_inputs(model, "on_val_batch_start")
    model.val(data=coded_data, batch=5, rect=rect, plots=False)
    assert sorted(decode(stack, len(offsets)) for stack in stacks) == all_windows(offsets)


@each_window
@pytest.mark.parametrize(("batch", "vid_stride"), [(1, 1), (5, 1), (2, 3), (1, 5)])
def test_prediction_feeds_the_declared_frames(coded_data, offsets, fusion, gray, batch, vid_stride):
    model = model_with(offsets, fusion, gray)
    stacks = record_inputs(model)
    results = model.predict(coded_data.parent / "clips", batch=batch, vid_stride=vid_stride)
    kept = [
        (clip, n, length)
        for clip, (length, _) in CODED_CLIPS.items()
        for n in range(vid_stride - 1, length, vid_stride)
    ]
    assert [decode(stack, len(offsets)) for stack in stacks] == [(c, expected(n, offsets, size)) for c, n, size in kept]
    assert [number_of(result.orig_img) for result in results] == [n for _, n, _ in kept]
    assert [result.frame for result in results] == [n for _, n, _ in kept]


@each_window
@pytest.mark.parametrize("format", ["torchscript", "onnx"])  # with and without a thread that works ahead
def test_an_export_is_fed_the_very_same_tensors_as_its_checkpoint(coded_data, offsets, fusion, gray, format):
    model, stacks = model_with(offsets, fusion, gray), []
    exported = YOLO(model.export(format=format, imgsz=64))
    exported.add_callback("on_predict_batch_end", lambda predictor: stacks.extend(predictor.dataset.input.clone()))
    reference = record_inputs(model)
    for each in (model, exported):
        for vid_stride in (1, 2):
            each.predict(coded_data.parent / "clips", vid_stride=vid_stride, rect=False)
        each.predict(coded_frames(5), rect=False)
        feed = each.feed(rect=False)
        for frame in coded_frames(12):
            feed.push(frame)
        feed.flush()
    assert torch.equal(torch.stack(stacks), torch.stack(reference))


@given(st.integers(1, 5), st.lists(st.sampled_from([1, 1, 1, 1, 0, 2]), min_size=2, max_size=60))
def test_the_tape_holds_each_window_until_the_next_is_made(count, moves):
    frames, tape = [torch.full((3, 2, 2), n, dtype=torch.uint8) for n in range(130)], InputTape()
    inputs = []
    for start in accumulate(moves):
        window = frames[start : start + count]
        inputs.append((tape.fill([Stacked(None, window, None)]), torch.cat(window)[None] / 255))
        assert all(torch.equal(*pair) for pair in inputs[-2:])


@given(st.integers(1, 32), st.sampled_from([1, 3]), st.lists(st.sampled_from([1, 1, 1, 1, 1, 0, 2]), max_size=40))
def test_the_interleaved_tape_gives_each_window_past_its_own_end(count, depth, moves):
    pixels = np.random.default_rng(count).integers(0, 256, (120, 4, 5, depth), np.uint8)
    frames, tape = [torch.from_numpy(frame).permute(2, 0, 1) for frame in pixels], InterleavedTape()
    layout = InputLayout(None, torch.device("cpu"), channels_last=True)
    with patch("ultralytics_temporal.engine.buffers._SLIDES_ON_TAPE", 3):
        for start in accumulate(moves):
            window = frames[start : start + count]
            given = tape.fill([Stacked(None, window, layout)])
            assert torch.equal(given, torch.cat(window)[None] / 255)
            assert given.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("format", ["pt", "torchscript"])
def test_a_predictor_that_changes_its_input_in_place_spoils_no_later_window(coded_video, format):
    stacks = []

    class Wiping(TemporalDetectionPredictor):
        def preprocess(self, images):
            stacks.extend((tensor := super().preprocess(images)).clone())
            return tensor.zero_()

    model = model_with((-2, -1, 0))
    (model if format == "pt" else YOLO(model.export(format=format, imgsz=64))).predict(coded_video, predictor=Wiping)
    assert [decode(stack, 3)[1] for stack in stacks] == [expected(n, (-2, -1, 0), 12) for n in range(12)]


def test_two_videos_in_one_prediction_batch_keep_their_own_windows(tmp_path):
    videos = [write_coded_video(tmp_path / f"{name}.mp4", 3, clip) for clip, name in enumerate("ba")]
    model = model_with((-1, 0, 1))
    stacks, sizes = record_inputs(model), []
    model.add_callback("on_predict_batch_end", lambda predictor: sizes.append(len(predictor.results)))
    model.predict(videos, batch=4)
    assert sizes == [4, 2]
    assert [decode(stack, 3) for stack in stacks] == [(c, expected(n, (-1, 0, 1), 3)) for c in (0, 1) for n in range(3)]


@each_window
def test_arrays_images_and_feeds_give_the_same_windows(tmp_path, offsets, fusion, gray):
    write_coded_images(tmp_path / "images", range(12))
    model = model_with(offsets, fusion, gray)
    stacks = record_inputs(model)
    for source in (coded_frames(12), tmp_path / "images", str(tmp_path / "images" / "*.png")):
        model.predict(source, batch=5)
    feed = model.feed()
    results = [result for frame in coded_frames(12) for result in feed.push(frame)] + feed.flush()
    assert [decode(stack, len(offsets))[1] for stack in stacks] == [expected(n, offsets, 12) for n in range(12)] * 4
    assert [number_of(result.orig_img) for result in results] == list(range(12))


@pytest.mark.parametrize(("shape", "imgsz"), [((90, 250), 96), ((202, 114), 128), ((48, 60), 96), ((134, 400), 96)])
@pytest.mark.parametrize("gray", [False, True])
def test_validation_and_prediction_get_the_very_same_tensor(tmp_path, shape, imgsz, gray):
    texture = torch.randint(0, 255, (shape[0], shape[1] + 4, 3), dtype=torch.uint8).numpy()
    write_video(tmp_path / "clips" / "a.mp4", (texture[:, n : n + shape[1]].copy() for n in range(4)))
    (tmp_path / "clips" / "a.csv").write_text("frame,x,y\n" + "".join(f"{n},20,20\n" for n in range(4)))
    validating, predicting = (model_with((-2, 0, 1), gray=gray) for _ in range(2))
    validated, predicted = record_inputs(validating, "on_val_batch_start"), record_inputs(predicting)
    validating.val(data=write_yaml(tmp_path), imgsz=imgsz, plots=False)
    predicting.predict(tmp_path / "clips" / "a.mp4", imgsz=imgsz)
    assert len(validated) == 4
    assert torch.equal(torch.stack(validated), torch.stack(predicted))


def test_a_clip_at_another_rate_keeps_the_windows_duration(tmp_path, log):
    for clip, fps in enumerate((30, 30, 60)):
        write_coded_clip(tmp_path / "clips" / f"clip{clip}.mp4", 8, clip, fps=fps)
    samples = [sample for batch in train_and_record(write_yaml(tmp_path), 3) for sample in batch]
    offsets = [(-2, -1, 0), (-2, -1, 0), (-4, -2, 0)]
    assert all(numbers == expected(label, offsets[clip], 8) for clip, numbers, label in samples)
    assert any("offsets [-2, -1, 0] become [-4, -2, 0]" in line for line in log)

    model = YOLO(next(tmp_path.rglob("best.pt")))
    assert model.window.fps == 30
    stacks = record_inputs(model)
    model.predict(tmp_path / "clips" / "clip2.mp4")
    model.predict(coded_frames(8), fps=60)
    feed = model.feed(fps=60)
    for frame in coded_frames(8):
        feed.push(frame)
    assert [decode(stack, 3)[1] for stack in stacks] == [expected(n, (-4, -2, 0), 8) for n in range(8)] * 3


def test_each_frame_is_resized_once(coded_video, monkeypatch):
    sizes, resize = [], cv2.resize
    monkeypatch.setattr(cv2, "resize", lambda image, *a, **k: (sizes.append(image.shape), resize(image, *a, **k))[1])
    model_with(tuple(range(-6, 1))).predict(coded_video)
    assert sizes == [(96, 128, 3)] * 12
