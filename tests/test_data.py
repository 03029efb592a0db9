"""Finding clips and their labels under a data YAML."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import (
    dataset_of,
    windows_of,
    write_coded_clip,
    write_coded_images,
    write_coded_video,
    write_labels,
    write_yaml,
)

from ultralytics_temporal import TemporalError
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.data.auto_step import choose_step
from ultralytics_temporal.data.corpus import Corpus, holds_clips

HERE = Path()


def test_numbered_images_are_in_natural_order_with_sparse_labels(log):
    write_coded_images(Path("images/cam1"), range(8, 13))
    write_coded_images(Path("images"), range(3), name="b_{:04d}_left.png", clip=1)
    write_coded_images(Path("images"), range(3), name="c_{:04d}_left.png", clip=2)
    write_labels(Path("labels/cam1"), [8, 10])
    write_labels(Path("labels/cam1"), [12], text="")
    write_labels(Path("labels"), [1], name="c_{:04d}_left.txt")
    dataset = dataset_of(write_yaml(HERE, "images", "images"))
    assert sorted(windows_of(dataset)) == [(0, [8, 8, 8]), (0, [8, 9, 10]), (0, [10, 11, 12]), (2, [0, 0, 1])]
    assert any("2 clips with 3 labelled, 1 background and 4 context frames" in line for line in log)


def test_a_list_file_names_targets_whose_unlisted_neighbours_are_context():
    write_coded_images(Path("images"), range(10))
    write_labels(Path("labels"), [4, 9])
    Path("list.txt").write_text("\ufeff./images/f4.png\r\n\r\n.\\images\\f7.png\r\n", encoding="utf-8")
    dataset = dataset_of(write_yaml(HERE, "list.txt", "list.txt"))
    assert windows_of(dataset) == [(0, [2, 3, 4]), (0, [5, 6, 7])]
    assert [len(label["cls"]) for label in dataset.labels] == [1, 0]


@pytest.mark.parametrize("folder", ["videos/a", "videos/a/labels", "videos/labels/a", "labels/a"])
def test_a_video_takes_text_labels_from_a_folder_of_its_name(folder):
    write_coded_video(Path("videos/a.mp4"), 10)
    write_labels(Path(folder), [0, 6], name="frame_{:06d}.txt")
    Path(folder, "classes.txt").write_text("ball")
    assert windows_of(dataset_of(write_yaml(HERE, "videos", "videos"))) == [(0, [0, 0, 0]), (0, [4, 5, 6])]


def test_labels_that_lie_with_extracted_images_belong_to_the_images_not_the_video():
    write_coded_video(Path("clips/a.mp4"), 10, clip=1)
    write_coded_images(Path("clips/a"), range(1, 11), name="{:06d}.png")
    write_labels(Path("clips/a"), [5], name="{:06d}.txt")
    assert windows_of(dataset_of(write_yaml(HERE))) == [(0, [3, 4, 5])]


def test_mot_frames_count_from_one_in_videos_and_in_images():
    write_coded_video(Path("clips/one/video.mp4"), 6)
    write_coded_images(Path("clips/two/img1"), range(1, 7), name="{:06d}.png", clip=1)
    for name in ("one", "two"):
        write_labels(Path("clips", name, "gt"), ["gt"], "{}.txt", "4,1,10,10,20,20,1,-1,-1,-1\n")
    assert windows_of(dataset_of(write_yaml(HERE))) == [(0, [1, 2, 3]), (1, [2, 3, 4])]


def test_unlabeled_background_makes_every_frame_a_sample():
    write_coded_video(Path("clips/a.mp4"), 5)
    write_coded_video(Path("clips/empty.mp4"), 2)
    Path("clips/A.CSV").write_text("frame,x,y\n3,40,40\n")
    dataset = dataset_of(write_yaml(HERE, unlabeled="background"))
    assert [len(label["cls"]) for label in dataset.labels] == [0, 0, 0, 1, 0, 0, 0]


def test_val_fraction_holds_out_whole_clips():
    for clip in range(5):
        write_coded_clip(Path(f"clips/{clip}.mp4"), 3, clip)
    data = write_yaml(HERE, val=None, val_fraction=0.4)
    train, val = ({clip for clip, _ in windows_of(dataset_of(data, split))} for split in ("train", "val"))
    assert (len(val), train | val, train & val) == (2, set(range(5)), set())


def test_no_window_crosses_a_cut_in_time():
    write_coded_clip(Path("clips/a.mp4"), 10)
    data = write_yaml(HERE, val=None, val_fraction=0.3, split_by="time")
    assert windows_of(dataset_of(data, "train", offsets=[-2, 0, 2]))[-1] == (0, [4, 6, 6])
    assert windows_of(dataset_of(data, "val", offsets=[-2, 0, 2])) == [(0, [7, 7, 9]), (0, [7, 8, 9]), (0, [7, 9, 9])]


def test_spaced_images_name_the_step_that_works():
    write_coded_images(Path("images/cam2"), range(0, 20, 5))
    write_labels(Path("labels/cam2"), [10])
    data = write_yaml(HERE, "images", "images")
    with pytest.raises(TemporalError, match=r"cam2 are numbered 0, 5, 10\. Use step=5"):
        dataset_of(data)
    assert windows_of(dataset_of(data, step=5)) == [(0, [0, 5, 10])]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["f1", "f2", "f3", "f7", "f8"], "needs frame 5"),
        (["cat", "dog"], "no consecutive frames"),
        (["clip_mp4-0009_jpg.rf.10d39a", "clip_mp4-0016_jpg.rf.f19245"], "Roboflow"),
        (["f1", "f2", "f3", "f4"], "too unlike"),
    ],
)
def test_stills_that_are_not_consecutive_frames_stop_a_window_but_not_one_frame(names, message):
    write_labels(Path("images"), names, "{}.txt")
    rng = np.random.default_rng(0)
    for name in names:
        cv2.imwrite(f"images/{name}.png", cv2.resize(rng.integers(0, 255, (8, 8, 3), np.uint8), (64, 64)))
    Path("images").rename("stills")
    data = write_yaml(HERE, "stills", "stills")
    with pytest.raises(TemporalError, match=f"stills.*{message}"):
        dataset_of(data)
    assert len(dataset_of(data, frames=1)) == len(names)


@pytest.mark.parametrize("orphan", ["clips/lost.csv", "clips/lost/frame_000001.txt"])
def test_labels_whose_video_is_missing_stop_training(orphan):
    write_coded_clip(Path("clips/a.mp4"), 3)
    Path(orphan).parent.mkdir(exist_ok=True)
    Path(orphan).write_text("frame,x,y\n0,5,5\n" if orphan.endswith("csv") else "0 0.5 0.5 0.1 0.1")
    with pytest.raises(TemporalError, match=r"lost.*missing"):
        dataset_of(write_yaml(HERE))


def test_a_label_past_the_last_image_stops_training():
    write_coded_images(Path("images/train"), range(4))
    write_labels(Path("labels/train"), [3, 4])
    with pytest.raises(TemporalError, match=r"f4\.txt.*past the last frame"):
        dataset_of(write_yaml(HERE, "images/train", "images/train"))


def test_files_that_are_no_labels_are_passed_over():
    write_coded_clip(Path("clips/a.mp4"), 3)
    Path("clips/summary.csv").write_text("clip,venue\na,Tokyo\n")
    Path("clips/notes2.txt").write_text("filmed from the stand on day 2")
    Path("clips/._a.mp4").write_bytes(b"\0\5\26\7")
    assert len(dataset_of(write_yaml(HERE))) == 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pointsize": 8}, "Did you mean 'point_size'"),
        ({"frames": 5}, "Give it to train"),
        ({"label_step": 0}, "at least 1"),
        ({"point_size": '"12.5"'}, "without quotes"),
        ({"train": None}, "'train:' key missing"),
        ({"unlabeled": "empty"}, "context, background"),
        ({"val": None, "val_fraction": 0.2}, "split_by: time"),
    ],
)
def test_a_bad_data_key_is_refused(keys, message):
    write_coded_clip(Path("clips/a.mp4"), 3)
    with pytest.raises(TemporalError, match=f"data.yaml.*{message}"):
        dataset_of(write_yaml(HERE, **keys))


@pytest.mark.parametrize(("label_every", "evidence"), [(1, "labels"), (12, "pixels")])
@pytest.mark.parametrize(("speed", "steps"), [(0, {4}), (0.3, {2, 3, 4}), (6, {1})])
def test_step_auto_follows_how_fast_objects_move_for_their_size(label_every, evidence, speed, steps, log):
    lefts = [10 + speed * number for number in range(60)]
    picture = np.full((64, 400, 3), 60, np.uint8)
    picture[20:40, 1:21] = np.repeat([220, 60, 220], [7, 6, 7])[:, None]  # textured, as real objects are
    frames = [
        cv2.warpAffine(picture, np.float32([[1, 0, x - 1], [0, 1, 0]]), (400, 64), borderValue=(60,) * 3) for x in lefts
    ]
    write_video(Path("clips/a.mp4"), frames)
    rows = [f"{number},{left},20,20,20" for number, left in enumerate(lefts)][::label_every]
    Path("clips/a.csv").write_text("\n".join(["frame,x,y,w,h", *rows]))
    step = choose_step(Corpus.load(str(write_yaml(HERE))))
    assert step in steps
    assert any(f"by the {evidence}" in line and f"step={step}" in line for line in log)


@pytest.mark.parametrize(
    ("name", "clips", "frames"), [("badminton", 5, 1263), ("drones", 28, None), ("pedestrians", 2, 425)]
)
def test_the_real_data_sets_are_read_as_they_stand(shared, name, clips, frames):
    corpus = Corpus.load(str(shared / "data" / name / "data.yaml"))
    assert corpus.clips("train")
    assert len(corpus.clips("val")) == clips
    assert frames in (None, sum(len(clip.labels.frames) for clip in corpus.clips("val")))


def test_a_video_that_a_list_file_names_must_exist():
    Path("list.txt").write_text("./gone.mp4")
    with pytest.raises(TemporalError, match=r"list\.txt names .*gone\.mp4, which does not exist"):
        dataset_of(write_yaml(HERE, "list.txt", "list.txt"))


def test_an_image_data_set_with_a_stray_video_or_a_lost_image_is_left_to_stock():
    write_coded_images(Path("images"), range(2))
    write_coded_video(Path("images/source.mp4"), 2)
    Path("list.txt").write_text("./images/f0.png\n./images/gone.png")
    assert not holds_clips({"train": ["images", "list.txt"]}, "train")
    Path("images/source.csv").write_text("frame,x,y\n0,9,9")
    assert holds_clips({"train": ["images", "list.txt"]}, "train")
