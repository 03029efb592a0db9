from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from helpers import (
    TINY,
    coded_frame,
    coded_frames,
    decode,
    model_with,
    number_of,
    record_inputs,
    threads_named,
    write_coded_images,
    write_coded_video,
)
from PIL import Image
from ultralytics.trackers.ultralytics_tracker import UltralyticsTracker

from ultralytics_temporal import YOLO, TemporalError


def numbers(stacks, count=3):
    return [decode(stack, count)[1] for stack in stacks]


def scene(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (8, 8, 3), np.uint8), (128, 96))


def test_the_usual_loop_continues_one_clip_even_through_one_reused_buffer():
    model = model_with((-2, -1, 0))
    stacks, buffer, results = record_inputs(model), coded_frame(0), []
    for frame in coded_frames(4):
        buffer[:] = frame
        results += model(buffer)
    assert numbers(stacks) == [[0, 0, 0], [0, 0, 1], [0, 1, 2], [1, 2, 3]]
    assert [number_of(result.orig_img) for result in results] == [0, 1, 2, 3]


def test_reset_or_a_new_frame_size_starts_another_clip():
    model = model_with((-2, -1, 0))
    stacks = record_inputs(model)
    model(coded_frame(1))
    model.reset()
    model(coded_frame(2))
    model(coded_frame(3, shape=(192, 256)))
    model(coded_frame(4, shape=(192, 256)))
    assert numbers(stacks) == [[1, 1, 1], [2, 2, 2], [3, 3, 3], [3, 3, 4]]


def test_a_lone_image_is_a_still_clip():
    write_coded_images(Path("images"), [1, 2, 3])
    model = model_with((-2, -1, 0))
    stacks = record_inputs(model)
    for source in ("images/f1.png", Path("images/f2.png"), Image.open("images/f3.png")):
        model(source)
    assert numbers(stacks) == [[1, 1, 1], [2, 2, 2], [3, 3, 3]]


def test_tensors_and_pil_frames_are_rgb_frames_of_the_clip():
    model = model_with((-1, 0))
    stacks = record_inputs(model)
    model(torch.from_numpy(coded_frame(1)).flip(2).permute(2, 0, 1)[None] / 255)
    model(Image.fromarray(coded_frame(2)[..., ::-1]))
    assert numbers(stacks, 2) == [[1, 1], [1, 2]]


@pytest.mark.parametrize(
    "cameras",
    [
        [scene(0), scene(1)],
        [scene(0), cv2.addWeighted(scene(0), 0.6, scene(1), 0.4, 0)],
        [scene(0), cv2.resize(scene(0), (256, 192))],
        [scene(seed) for seed in range(20)],
    ],
    ids=["two scenes", "two similar scenes", "two sizes", "photos"],
)
def test_unrelated_arrays_through_one_model_raise_and_point_to_feed(cameras):
    model = model_with((-1, 0))
    with pytest.raises(TemporalError, match=r"model\.feed\(\)"):
        for number in range(20):
            model(cameras[number % len(cameras)])


def test_cuts_and_pans_do_not_raise():
    model = model_with((-1, 0))
    frames = [np.roll(scene(number // 10), 4 * number, axis=1) for number in range(30)]
    assert [model(frame)[0].frame for frame in frames] == list(range(30))


def test_each_feed_has_its_own_history():
    model = model_with((-1, 0))
    stacks, feeds = record_inputs(model), [model.feed(), model.feed()]
    for number in range(3):
        for clip, feed in enumerate(feeds):
            assert len(feed.push(coded_frame(number, clip))) == 1
    assert [decode(stack, 2) for stack in stacks] == [(c, w) for w in ([0, 0], [0, 1], [1, 2]) for c in (0, 1)]


def test_a_look_ahead_model_needs_a_feed_which_returns_results_late():
    model = model_with((-1, 0, 2))
    with pytest.raises(TemporalError, match=r"looks ahead.*model\.feed\(\)"):
        model(coded_frame(0))
    feed = model.feed()
    assert feed.flush() == []
    for _ in range(2):
        assert [[result.frame for result in feed.push(frame)] for frame in coded_frames(4)] == [[], [], [0], [1]]
        assert [result.frame for result in feed.flush()] == [2, 3]


def test_saved_files_show_the_target_frame_under_its_source_number(coded_video):
    saving = {"save": True, "save_txt": True, "save_crop": True, "show_boxes": False, "max_det": 1}
    folder = Path(model_with((-1, 0, 2)).predict(coded_video, vid_stride=3, batch=3, **saving)[0].save_dir)
    assert {file.name for file in (folder / "labels").iterdir()} == {f"clip0_{n}.txt" for n in (3, 6, 9, 12)}
    assert {file.name for file in (folder / "crops").rglob("*.jpg")} == {f"clip0_{n}.jpg" for n in (3, 6, 9, 12)}
    capture = cv2.VideoCapture(str(next(folder.glob("clip0.*"))))
    assert capture.get(cv2.CAP_PROP_FPS) == 10
    assert [number_of(capture.read()[1]) for _ in range(4)] == [2, 5, 8, 11]


@pytest.mark.parametrize("tracker", ["bytetrack.yaml", "botsort.yaml", "tracktrack.yaml"])
def test_tracks_last_through_a_video_an_image_folder_a_list_and_a_feed(coded_video, tracker):
    write_coded_images(Path("images"), range(12))
    model = model_with((-1, 0, 1))
    for source in (coded_video, "images", coded_frames(12)):
        results = model.track(source, tracker=tracker, max_det=1, batch=2)
        assert [result.frame for result in results] == list(range(12))
        assert all(result.boxes.is_track for result in results[3:])
        assert model.predictor.trackers[0].frame_id == 12
    assert Path(model.track("images", tracker=tracker)[10].path).name == "f10.png"
    ages = []
    model.add_callback("on_predict_batch_end", lambda predictor: ages.append(predictor.trackers[0].frame_id))
    feed = model.feed(track=True, tracker=tracker, max_det=1)
    for _clip in range(2):
        results = [result for frame in coded_frames(8) for result in feed.push(frame)] + feed.flush()
        assert results[-1].boxes.is_track
    assert ages == [*range(1, 9)] * 2
    assert model.predictor.trackers[0].frame_id == 12


@pytest.fixture
def seconds_tracked(monkeypatch):
    """The time between frames that the default tracker is told, for each frame."""
    told, update = [], UltralyticsTracker.update
    monkeypatch.setattr(UltralyticsTracker, "update", lambda *a, **k: told.append(k["dt"]) or update(*a, **k))
    return told


def test_the_default_tracker_is_told_the_time_between_results(seconds_tracked):
    model = model_with((-1, 0))
    model.track(write_coded_video(Path("slow.mp4"), 12, fps=10), vid_stride=3, batch=2)
    assert seconds_tracked[1:] == pytest.approx([0.3] * 3)
    seconds_tracked.clear()
    write_coded_images(Path("images"), range(0, 20, 5))
    model_with((-5, 0)).track("images", fps=25)
    assert seconds_tracked[1:] == pytest.approx([0.2] * 3)
    seconds_tracked.clear()
    model.track(coded_frames(4), fps=50)
    assert seconds_tracked[1:] == pytest.approx([0.02] * 3)


def test_spaced_images_need_their_step_and_a_gap_starts_a_new_clip(log):
    write_coded_images(Path("images"), [0, 5, 10, 30, 35])
    with pytest.raises(TemporalError, match="Use step=5"):
        model_with((-1, 0)).predict("images")
    model = model_with((-5, 0))
    stacks = record_inputs(model)
    model.predict("images")
    assert numbers(stacks, 2) == [[0, 0], [0, 5], [5, 10], [30, 30], [30, 35]]
    assert any("f30.png" in line and "new clip" in line for line in log)


def test_a_list_of_images_out_of_order_is_refused():
    write_coded_images(Path("images"), [1, 2, 10])
    with pytest.raises(TemporalError, match="in order"):
        model_with((-1, 0)).predict(["images/f1.png", "images/f10.png", "images/f2.png"])


def test_a_stream_that_is_left_early_leaves_no_thread_behind(coded_video, spare_cores):
    model, others = model_with((-1, 0)), threads_named("decode")
    results = model.predict(coded_video, stream=True)
    next(results)
    assert threads_named("decode") - others
    results.close()
    assert threads_named("decode") <= others
    assert len(model.predict(coded_video)) == 12


@pytest.mark.parametrize("keys", [{"frames": 5}, {"step": 2}, {"fusion": "early"}, {"gray": True}, {"frames": 1}])
def test_a_window_that_contradicts_the_model_is_refused(coded_data, coded_video, keys):
    model = model_with((-2, -1, 0))
    assert len(model.predict(coded_video, frames=3, step=1)) == 12
    with pytest.raises(TemporalError, match="contradicts"):
        model.predict(coded_video, stream=True, **keys)
    with pytest.raises(TemporalError, match="contradicts"):
        model.val(data=coded_data, **keys)


def test_a_plain_model_takes_a_superframe_and_no_other_window(coded_video):
    model = YOLO(TINY)
    stacks = record_inputs(model)
    model.predict(coded_video, imgsz=64, fusion="superframe", offsets=[1, 0, -1])
    assert numbers(stacks)[:2] == [[1, 0, 0], [2, 1, 0]]
    model.predict(coded_video, imgsz=64)
    assert numbers(stacks[12:14], 1) == [[0], [1]]
    with pytest.raises(TemporalError, match="trained on single frames"):
        model.predict(coded_video, frames=3)


def test_a_stack_built_by_hand_is_refused():
    with pytest.raises(TemporalError, match="plain frames"):
        model_with((-2, -1, 0))(np.concatenate(coded_frames(3), axis=2))
