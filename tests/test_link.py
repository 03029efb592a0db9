import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import write_yaml

from ultralytics_temporal import TemporalError, link
from ultralytics_temporal.cli import main
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.clips.video import VideoClip
from ultralytics_temporal.data.corpus import Corpus
from ultralytics_temporal.tools.demo_clips import Scene

BOX = "0 0.5 0.5 0.25 0.25"


@pytest.fixture
def frames():
    """Two videos of one name, by folder and frame number."""
    rng = np.random.default_rng(0)
    for folder in ("monday", "tuesday"):
        write_video(Path(f"videos/{folder}/cam.mp4"), Scene(rng, 80).frames())
    return {f: list(VideoClip(Path(f"videos/{f}/cam.mp4")).read(range(80))) for f in ("monday", "tuesday")}


def save_still(name, image, split="train", label=BOX, letterbox=False):
    image = cv2.resize(image, (320, 200) if letterbox else (320, 320))
    image = cv2.copyMakeBorder(image, 60, 60, 0, 0, cv2.BORDER_CONSTANT) if letterbox else image
    for kind in ("images", "labels"):
        Path(split, kind).mkdir(parents=True, exist_ok=True)
    cv2.imwrite(f"{split}/images/{name}.jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 70))
    if label is not None:
        Path(f"{split}/labels/{name}.txt").write_text(label)


def labels_in(data, split):
    clips = Corpus.load(str(data)).clips(split)
    return {
        (c.clip.path.resolve().parent.name, n): b.round(3).tolist() for c in clips for n, b in c.labels.frames.items()
    }


def test_stills_get_their_frames_and_boxes_back_and_the_rest_are_listed(frames, log):
    save_still("stretched.rf.1", frames["monday"][7])
    save_still("stretched.rf.2", cv2.flip(frames["monday"][7], 1))
    save_still("brighter", cv2.add(cv2.GaussianBlur(frames["monday"][7], (3, 3), 0.5), (9, 9, 9)))
    save_still("letterboxed", frames["tuesday"][70], letterbox=True)
    save_still("background", frames["tuesday"][0], label=None)
    save_still("foreign", next(Scene(np.random.default_rng(5), 1).frames()))
    save_still("retouched", cv2.circle(frames["monday"][30].copy(), (100, 100), 3, (0, 0, 0), -1))
    save_still("validation", frames["monday"][79], split="valid")
    data = write_yaml(Path(), "train/images", "valid/images")
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}

    main(["link", f"data={data}", "videos=videos"])
    box = [[0, 0.5, 0.5, 0.25, 0.25]]
    expected = {("monday", 7): box, ("tuesday", 70): [[0, 0.5, 0.5, 0.25, pytest.approx(0.4)]], ("tuesday", 0): []}
    assert labels_in("linked/data.yaml", "train") == expected
    assert labels_in("linked/data.yaml", "val") == {("monday", 79): box}
    report = json.loads(Path("linked/links.json").read_text())
    assert {Path(still).stem for still in report["unlinked"]} == {"foreign", "retouched"}
    assert {Path(still).stem for still in report["copies"]} == {"stretched.rf.2", "brighter"}
    assert any("split_by=video" in line for line in log)
    assert all(file.read_bytes() == content for file, content in before.items())

    by_video = link(data, "videos", out="by video", split_by="video").data
    train, val = ({folder for folder, _ in labels_in(by_video, split)} for split in ("train", "val"))
    assert (len(train), len(val), train & val) == (1, 1, set())
    with pytest.raises(TemporalError, match="exists already"):
        link(data, "videos")


def test_a_still_that_fits_two_visibly_different_frames_is_not_guessed():
    ground = next(Scene(np.random.default_rng(0), 1).frames())
    spotted = [ground.copy() for _ in range(3)]
    spotted[1][40:52, 40:52] += 26
    spotted[2][100:130, 100:130] = 0
    write_video(Path("videos/a.mp4"), spotted, crf="2")
    first, second, third = VideoClip(Path("videos/a.mp4")).read(range(3))
    save_still("halfway", cv2.addWeighted(first, 0.5, second, 0.5, 0))
    save_still("clear", third)
    links = link(write_yaml(Path(), "train/images", "train/images"), "videos")
    assert [number for _, number in links.linked.values()] == [2]
    assert "fits both" in next(iter(links.unlinked.values()))


def test_the_videos_are_copied_where_links_are_not_allowed(frames, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "symlink_to", refuse)
    save_still("a", frames["monday"][7])
    video = next(link(write_yaml(Path(), "train/images", "train/images"), "videos").data.parent.rglob("cam.mp4"))
    assert not video.is_symlink() and video.read_bytes() == Path("videos/monday/cam.mp4").read_bytes()
