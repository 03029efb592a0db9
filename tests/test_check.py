import os
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import write_yaml

from ultralytics_temporal import check
from ultralytics_temporal.cli import main
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.clips.video import VideoClip


def write_rally(path, seed, shift=0, repeat_every=None, pan=0, name="ball"):
    """A small, fast ball over a textured ground. With `shift`, each label is that of a later frame."""
    rng = np.random.default_rng(seed)
    ground = cv2.resize(rng.integers(40, 120, (20, 32, 3), np.uint8), (320, 200), interpolation=cv2.INTER_CUBIC)
    moments = [n - n // repeat_every if repeat_every else n for n in range(62)]
    centres = [(int(160 + 120 * np.cos(0.1 * t + seed)), int(100 + 80 * np.sin(0.13 * t))) for t in moments]
    frames = [
        cv2.circle(np.roll(ground, pan * t, 1), c, 3, (255,) * 3, -1) for t, c in zip(moments, centres, strict=True)
    ]
    write_video(Path(path), frames, crf="14")
    rows = [f"{n},{name},{centres[n + shift][0]},{centres[n + shift][1]}" for n in range(2, 60)]
    Path(path).with_suffix(".csv").write_text("\n".join(["frame,class,x,y", *rows]))


@pytest.fixture
def data():
    write_rally("train/a.mp4", 0)
    write_rally("train/b.mp4", 1, repeat_every=6)
    write_rally("val/c.mp4", 2)
    return write_yaml(Path(), "train", "val", point_size=12)


def test_clean_data_has_no_fault_and_is_described(data):
    write_rally("val/pan.mp4", 3, pan=2)
    report = check(data)
    assert report.faults == []
    assert [row.repeats for row in report.rows] == [[], list(range(6, 61, 6)), [], []]
    assert [row.label_lag for row in report.rows][:3] == [0, 0, 0]
    assert [round(row.camera_motion * 320) for row in report.rows] == [0, 0, 0, 2]
    assert {(row.labelled, row.context, round(row.object_side), row.fps) for row in report.rows} == {(58, 4, 12, 30)}
    assert {"step=1", "imgsz=320", "cfg=small-fast.yaml"} <= set(shlex.split(report.command))


@pytest.mark.parametrize(("shift", "advice"), [(1, "Add 1 to"), (-1, "Subtract 1 from"), (2, "Add 2 to")])
def test_labels_shifted_in_time_are_a_fault_with_the_correction(data, shift, advice, log):
    write_rally("train/b.mp4", 1, shift, repeat_every=6)
    with pytest.raises(SystemExit, match="1"):
        main(["check", f"data={data}"])
    assert log[-1].count("Fault:") == 1
    assert "b.mp4: the labels look shifted" in log[-1] and advice in log[-1]


def test_a_reencoded_part_of_a_training_clip_and_a_shared_clip_are_leaks(data):
    write_video(Path("val/copy.mp4"), VideoClip(Path("train/a.mp4")).read(range(40)), crf="23")
    Path("val/copy.csv").write_text("\n".join(Path("train/a.csv").read_text().splitlines()[:30]))
    (fault,) = check(data).faults
    assert "copy.mp4 (val) is nearly the same picture" in fault and "a.mp4 (train)" in fault
    assert len(check(write_yaml(Path(), "train", "train")).faults) == 2
    assert check(write_yaml(Path(), "train", None, val_fraction=0.3, split_by="time")).faults == []


def test_a_split_that_cannot_be_read_is_a_fault_on_the_page(data):
    Path("val/c.csv").write_text("frame,x,y\n500,1,1")
    report = check(data)
    assert "past the last frame" in report.faults[0]
    assert "past the last frame" in report.page.read_text(encoding="utf-8")


def test_names_stay_text_in_a_real_browser():
    browser = shutil.which("chromium") or pytest.skip("needs Chromium on PATH")
    name = "<img src=x onerror=document.write(7*191)>"
    write_rally(f"clips/{name}.mp4", 0, name=name)
    page = check(write_yaml(Path(), names=f"['{name}']")).page
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        f"--user-data-dir={Path('profile').absolute()}",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dom = subprocess.run(
        [browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=90
    ).stdout
    assert dom.count("&lt;img src=x") >= 3 and "1337<" not in dom
    assert dom.count("<img") == dom.count('src="data:image/jpeg') == 2


def test_a_planted_shift_in_real_badminton_is_found_with_its_repeated_frames(shared):
    for split, clip, shift in (("train", "a00009", 1), ("val", "a00014", 0)):
        Path(split).mkdir()
        source = shared / "data" / "badminton" / "train" / clip
        shutil.copyfile(f"{source}.mp4", f"{split}/{clip}.mp4")
        header, *rows = Path(f"{source}.csv").read_text().splitlines()
        rows = [f"{number},{row.partition(',')[2]}" for number, row in enumerate(rows[shift:])]
        Path(f"{split}/{clip}.csv").write_text("\n".join([header, *rows]))
    report = check(write_yaml(Path(), "train", "val"))
    assert [row.label_lag for row in report.rows] == [1, 0]
    assert len(report.faults) == 1
    assert all(np.median(np.diff(row.repeats)) == 6 for row in report.rows)
