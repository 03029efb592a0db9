"""Detections of an action become one event each."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from bounces import FPS, write_bounce_clip
from helpers import LEARN, TINY, model_with, number_of, write_coded_images, write_coded_video, write_yaml
from hypothesis import given
from hypothesis import strategies as st

from ultralytics_temporal import YOLO, TemporalError, events
from ultralytics_temporal.cli import main
from ultralytics_temporal.clips.video import VideoClip
from ultralytics_temporal.data.sources import clips_in
from ultralytics_temporal.tools.detections import detections
from ultralytics_temporal.tools.events import merge

RUN = Path("runs/detect/events")


def frames_with(*found):
    """Detections from tuples of frame, left edge, score and class. Each box is 10 pixels square."""
    last = max((frame for frame, *_ in found), default=0)
    for number in range(last + 1):
        yield number, np.array([[x, 0, x + 10, 10, *rest] for n, x, *rest in found if n == number]).reshape(-1, 6)


@pytest.fixture
def finds(monkeypatch):
    """Stands scripted detections in for a model's, and returns the model."""

    def script(*found, names=("hit", "serve")):
        monkeypatch.setattr("ultralytics_temporal.tools.events.detections", lambda *_, **__: frames_with(*found))
        model = model_with((-1, 0))
        model.model.names = dict(enumerate(names))
        return model

    return script


def test_at_least_95_in_100_bounces_are_reported_once_and_within_a_frame():
    rng = np.random.default_rng(0)
    for number in range(32):
        write_bounce_clip(Path(f"{'val' if number < 2 else 'train'}/{number}.mp4"), rng, 60)
    model = YOLO(TINY)
    keys = {"offsets": [-3, -1, 0, 1, 3], "gray": True, "imgsz": 128, "crop": 96, "samples": 9600, "cos_lr": True}
    model.train(data=write_yaml(Path(), "train", "val", "[bounce]"), **LEARN | keys)

    truth = {str(Path(f"new/{n}.mp4").absolute()): write_bounce_clip(Path(f"new/{n}.mp4"), rng, 120) for n in range(16)}
    main(["events", f"model={model.trainer.best}", "source=new", "classes=[bounce]"])
    found = json.loads((RUN / "events.json").read_text())
    near = [
        [event for event in found if event["source"] == source and abs(event["peak"] - frame) <= 4]
        for source, frames in truth.items()
        for frame in frames
    ]
    bounces = [frame for frames in truth.values() for frame in frames]
    right = sum(len(each) == 1 and abs(each[0]["peak"] - frame) <= 1 for each, frame in zip(near, bounces, strict=True))
    print(f"{right} of {len(bounces)} bounces, {len(found)} events")
    assert len(bounces) >= 100
    assert right >= 0.95 * len(bounces)
    assert len(found) <= 1.05 * len(bounces)
    assert all(event["time"] == pytest.approx(event["peak"] / FPS, abs=0.001) for event in found)


@pytest.mark.parametrize(
    ("found", "gap", "runs"),
    [
        ([(1, 0, 0.9, 0), (2, 3, 0.9, 0), (5, 6, 0.9, 0)], 2, [[1, 2, 5]]),
        ([(1, 0, 0.9, 0), (2, 3, 0.9, 0), (5, 6, 0.9, 0)], 1, [[1, 2], [5]]),
        ([(1, 0, 0.9, 0), (2, 50, 0.9, 0), (3, 0, 0.9, 0), (3, 50, 0.8, 0)], 2, [[1, 3], [2, 3]]),
        ([(1, 0, 0.9, 0), (2, 0, 0.9, 1)], 2, [[1], [2]]),
        ([(1, 0, 0.5, 0), (1, 4, 0.9, 0), (2, 0, 0.9, 0), (2, 4, 0.5, 0)], 0, [[1, 2]]),
    ],
    ids=["within the gap", "past the gap", "two places", "two classes", "double boxes"],
)
def test_detections_merge_by_time_place_and_class(found, gap, runs):
    assert [list(run) for run in merge(frames_with(*found), gap, 0.1)] == runs


@given(st.sets(st.integers(0, 60)), st.integers(0, 4))
def test_events_at_one_place_part_exactly_where_the_gap_is_too_long(frames, gap):
    runs = [list(run) for run in merge(frames_with(*((n, 0, 0.9, 0) for n in frames)), gap, 0.1)]
    assert [n for run in runs for n in run] == sorted(frames)
    assert {run[0] for run in runs} == {n for n in frames if frames.isdisjoint(range(n - gap - 1, n))}


def test_tables_and_clips_hold_each_event(finds):
    write_coded_video(Path("a.mp4"), 40, fps=20)
    hit = [(9, 0, 0.3, 0), (10, 1, 0.8, 0), (11, 2, 0.7, 0), (12, 3, 0.9, 0)]
    model = finds(*hit, (20, 0, 0.9, 0), (38, 5, 0.6, 1), (39, 5, 0.5, 1), names=("=1+1", "serve, high"))
    found = events(model, "a.mp4", save_clips=True, margin=0.1)
    assert [(e.name, e.first, e.peak, e.last, e.time, e.score, e.x) for e in found] == [
        ("=1+1", 9, 11, 12, 0.55, 0.7, 2),
        ("serve, high", 38, 38, 39, 1.9, 0.6, 5),
    ]
    rows = list(csv.DictReader((RUN / "events.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["class"], row["peak"], row["time"]) for row in rows] == [
        ("'=1+1", "11", "0.55"),
        ("serve, high", "38", "1.9"),
    ]
    assert [event["class"] for event in json.loads((RUN / "events.json").read_text())] == ["=1+1", "serve, high"]
    cut = [VideoClip(file) for file in sorted((RUN / "clips").iterdir())]
    assert [len(clip.numbers) for clip in cut] == [8, 4]
    assert [number_of(next(clip.read([0]))) for clip in cut] == pytest.approx([7, 36], abs=0)
    assert len(events(model, "a.mp4", min_frames=1)) == 3


@pytest.mark.parametrize("offsets", [(-4, -2, 0), (-2, 0, 4), (0,)])
@pytest.mark.parametrize("source", ["a.mp4", "images"])
def test_a_stretch_gets_the_detections_of_a_pass_over_the_whole_clip(offsets, source):
    write_coded_video(Path("a.mp4"), 20)
    write_coded_images(Path("images"), range(4, 44, 2))
    (clip,), model = clips_in(source), model_with(offsets)
    whole = dict(detections(model, clip, clip.numbers))
    assert list(whole) == list(clip.numbers)
    assert not np.array_equal(whole[clip.numbers[8]], whole[clip.numbers[9]])
    for numbers in (clip.numbers[:2], clip.numbers[8:11], clip.numbers[-1:]):
        part = dict(detections(model, clip, numbers))
        assert list(part) == list(numbers)
        assert all(np.array_equal(rows, whole[number]) for number, rows in part.items())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"classes": "[hti]"}, "Did you mean 'hit'"),
        ({"gap": -1}, "gap=-1"),
        ({"overlap": 2}, "overlap=2"),
        ({"vid_stride": 2}, "vid_stride"),
        ({"source": "absent.mp4"}, "does not exist"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(finds, keys, message):
    write_coded_video(Path("a.mp4"), 4)
    with pytest.raises(TemporalError, match=message):
        events(**{"model": finds(), "source": "a.mp4", **keys})
    assert not RUN.exists()


def test_a_misspelt_key_gets_a_suggestion():
    with pytest.raises(SystemExit, match="Did you mean 'min_frames'"):
        main(["events", "model=best.pt", "source=a.mp4", "min_frame=3"])
