"""Exports of labelling tools, read in place beside their video."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import dataset_of, model_with, windows_of, write_coded_images, write_coded_video, write_yaml

from ultralytics_temporal import TemporalError
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.data.corpus import Corpus, holds_clips
from ultralytics_temporal.labeller.chosen import Chosen
from ultralytics_temporal.labeller.project import Project

HERE = Path()
WIDTH, HEIGHT = 128, 96
# A ball on frames 2 to 4, nothing on frame 5, a net on frame 6: class, left, top, width, height.
BOXES = {2: [(1, 8, 12, 16, 24)], 3: [(1, 16, 12, 16, 24)], 4: [(1, 24, 12, 16, 24)], 5: [], 6: [(0, 32, 48, 64, 24)]}
NAMES = ["net", "ball"]
FLAT = [(number, *box) for number, boxes in BOXES.items() for box in boxes]


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def pixels(labelled):
    height, width = labelled.clip.shape
    scaled = {n: boxes.astype(float) * [1, width, height, width, height] for n, boxes in labelled.labels.frames.items()}
    for boxes in scaled.values():
        boxes[:, 1:3] -= boxes[:, 3:] / 2
    return {number: [tuple(row) for row in boxes.round(2).tolist()] for number, boxes in scaled.items()}


def read(names="[net, ball]", task="detect", **keys):
    return Corpus.load(str(write_yaml(HERE, names=names, **keys)), task=task).clips("train")


def yolo_row(class_id, x, y, w, h):
    return [class_id, (x + w / 2) / WIDTH, (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT]


def text_files(pattern, first=0, swap=False, skip_empty=False):
    for number, boxes in BOXES.items():
        rows = [yolo_row(1 - c if swap else c, *box) for c, *box in boxes]
        if rows or not skip_empty:
            write(pattern.format(number + first), "\n".join(" ".join(map(str, row)) for row in rows))


def cvat_tracks(offset=0, attributes=""):
    box = '<box frame="{}" outside="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'
    return "\n".join(
        f'<track label="{NAMES[c]}" {attributes}>{box.format(n + offset, 0, x, y, x + w, y + h)}'
        + (box.format(n + offset + 1, 1, 0, 0, 9, 9) if n < 6 else "")
        + "</track>"
        for n, c, x, y, w, h in FLAT
    )


def cvat(meta="<task></task>", tracks=None):
    return f'<?xml version="1.0"?>\n<annotations><meta>{meta}</meta>\n{tracks or cvat_tracks()}</annotations>'


def cvat_task(number, source, start=0, step=1, size=10):
    frames = f"<size>{size}</size><start_frame>{start}</start_frame><frame_filter>step={step}</frame_filter>"
    return f"<task><id>{number}</id><subset>a</subset>{frames}<source>{source}</source></task>"


def studio_tracks(rate=30):
    def key(number, enabled, x, y, w, h):
        frame = number * rate // 30 + 1
        box = {"x": x / 1.28, "y": y / 0.96, "width": w / 1.28, "height": h / 0.96}
        return {"frame": frame, "time": frame / rate, "enabled": enabled, **box}

    ball = [key(2, True, *BOXES[2][0][1:]), key(4, False, *BOXES[4][0][1:])]
    return [{"labels": ["ball"], "sequence": ball}, {"labels": ["net"], "sequence": [key(6, False, *BOXES[6][0][1:])]}]


def coco_vid():
    images = [{"id": n, "video_id": 7, "frame_id": n, "file_name": f"a/f{n}.png"} for n in BOXES]
    objects = [{"id": n, "image_id": n, "category_id": 9 - c, "bbox": box} for n, c, *box in FLAT]
    crowd = {"id": 99, "image_id": 5, "category_id": 8, "bbox": [1, 1, 9, 9], "iscrowd": 1}
    categories = [{"id": 8, "name": "ball"}, {"id": 9, "name": "net"}]
    return {
        "videos": [{"id": 7, "name": "a"}],
        "images": images,
        "annotations": [*objects, crowd],
        "categories": categories,
    }


def vaa():
    boxes = {n: {i: yolo_row(c + 3, *box) for i, (c, *box) in enumerate(rows)} for n, rows in BOXES.items()}
    annotations = {"yolo_boxes": boxes, "box_classes": {"3": "net", "4": "ball"}}
    return {"video_path": "C:\\matches\\a.mp4", "annotations": annotations}


def cvat_yolo():
    text_files("clips/obj_train_data/frame_{:06d}.txt", swap=True)
    write("clips/obj.names", "ball\nnet\n")


def cvat_ultralytics():
    text_files("clips/a/labels/train/frame_{:06d}.txt", swap=True, skip_empty=True)
    write("clips/a/data.yaml", "names: {0: ball, 1: net}")
    write("clips/a/train.txt", "\n".join(f"data/images/train/frame_{n:06d}.png" for n in BOXES))


def cvat_project():
    tasks = cvat_task(1, "other.mp4", start=4, step=2, size=8) + cvat_task(2, "a.mp4")
    write("project.xml", cvat(f"<project><tasks>{tasks}</tasks></project>", cvat_tracks(20, 'task_id="2"')))


def cvat_mot():
    write("clips/gt/gt.txt", "\n".join(",".join(map(str, [n + 1, 1, *box, 1, c + 1, 1])) for n, c, *box in FLAT))
    write("clips/gt/labels.txt", "net\nball")


def studio_task(tracks):
    return {
        "data": {"video": "/data/upload/1/450a6346-a.mp4"},
        "annotations": [{"result": [{"value": t} for t in tracks]}],
    }


FORMATS = {
    "csv": lambda: write(
        "clips/a.csv", "\n".join(["frame,class,x,y,w,h", "5", *(",".join(map(str, r)) for r in FLAT)])
    ),
    "save_txt": lambda: text_files("clips/labels/a_{}.txt", first=1),
    "vaa export": lambda: text_files("clips/labels/{:06d}.txt"),
    "vaa project": lambda: write("clips/project.json", vaa()),
    "cvat task": lambda: write("clips/A.XML", cvat()),
    "cvat job": lambda: write("clips/annotations.xml", cvat("<job></job>")),
    "cvat export in a folder": lambda: write("clips/a/annotations.xml", cvat()),
    "cvat project": cvat_project,
    "cvat yolo": cvat_yolo,
    "cvat ultralytics": cvat_ultralytics,
    "cvat mot": cvat_mot,
    "label studio": lambda: write("export.json", "\ufeff" + json.dumps([studio_task(studio_tracks())])),
    "label studio min at 60 fps": lambda: write("clips/x.json", [{"video": "/a.mp4", "box": studio_tracks(60)}]),
    "coco-vid": lambda: write("annotations/train.json", coco_vid()),
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_same_labels_give_the_same_samples_in_every_format(name):
    write_coded_video(Path("clips/a.mp4"), 10)
    FORMATS[name]()
    assert [pixels(clip) for clip in read()] == [BOXES]
    assert windows_of(dataset_of("data.yaml")) == [(0, [n - 2, n - 1, n]) for n in BOXES]


@pytest.mark.parametrize("name", FORMATS)
def test_the_labeller_opens_every_format(name):
    write_coded_video(Path("clips/a.mp4"), 10)
    FORMATS[name]()
    Project(Path("labelled"), Chosen(Path("clips"), apart=Path("labelled")), NAMES, [])
    (copied,) = read(train="labelled", val="labelled")
    assert pixels(copied) == BOXES


def test_coco_vid_labels_images_by_their_file_names():
    write_coded_images(Path("clips/a"), range(10))
    write("annotations/train.json", coco_vid())
    assert [pixels(clip) for clip in read()] == [BOXES]
    assert holds_clips({"train": "clips"}, "train")


def test_cvat_start_frame_and_step_leave_the_frames_between_as_context(log):
    write_coded_video(Path("clips/a.mp4"), 20)
    tracks = """<track label="ball"><box frame="10" outside="0" xtl="10" ytl="5" xbr="30" ybr="15" rotation="90"/>
        <box frame="13" outside="1" xtl="0" ytl="0" xbr="1" ybr="1"/></track>
        <track label="net"><polygon frame="16" outside="0" points="4,4;20,4;12,24"/></track>
        <track label="line"><polyline frame="16" outside="0" points="1,1;5,5;9,1"/></track>"""
    size = "<original_size><width>64</width><height>48</height></original_size>"
    write("clips/a.xml", cvat(cvat_task(1, "a.mp4", start=10, step=3, size=4) + size, tracks))
    assert pixels(read()[0]) == {10: [(1, 30, 0, 20, 40)], 13: [], 16: [(0, 8, 8, 32, 40)]}
    assert any("polyline 'line' (1)" in line for line in log)
    outline = read(task="segment")[0].labels.outlines[16][0]
    assert (outline.reshape(-1, 2) * (64, 48)).round().tolist() == [[4, 4], [20, 4], [12, 24]]


def test_label_studio_is_mapped_by_time_turned_about_its_corner_and_held_while_enabled():
    write_coded_video(Path("clips/a.mp4"), 10)
    key = {"enabled": True, "x": 50, "y": 25, "width": 12.5, "height": -12.5, "rotation": 90}
    write("clips/a.json", studio_task([{"labels": ["net"], "sequence": [{**key, "frame": 5, "time": 5 / 24}]}]))
    assert pixels(read()[0]) == dict.fromkeys(range(5, 10), [(0, 64, 24, 12, 16)])  # noqa: RUF024


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("clips/a/Label.csv", "file name,visibility,x-coordinate,y-coordinate,status\nf3.png,1,40,30,0\nf4.png,0,,,\n"),
        ("clips/a_ball.csv", "Frame,Visibility,X,Y\n3,1,40,30\n4,0,0,0\n"),
        ("csv/a_ball.csv", "Frame,Visibility,X,Y\n3,1,0.3125,0.3125\n4,0,0,0\n"),
        ("clips/a.json", {**vaa(), "ball_data": [[3, 1, 40, 30], [4, 0, 0, 0]]}),
    ],
)
def test_ball_tracks_in_their_common_spellings(file, text):
    write_coded_images(Path("clips/a"), range(6)) if "Label" in file else write_coded_video(Path("clips/a.mp4"), 6)
    write(file, text)
    assert pixels(read("[ball]", point_size=8)[0]) == {3: [(0, 36, 26, 8, 8)], 4: []}


def test_frame_numbers_for_images_that_start_at_one_need_first_frame():
    write_coded_images(Path("clips/a"), range(1, 6))
    write("clips/a.csv", "frame,x,y\n2,40,30")
    with pytest.raises(TemporalError, match="first_frame"):
        read("[ball]")
    assert [list(read("[ball]", first_frame=first)[0].labels.frames) for first in (0, 1)] == [[3], [2]]


def test_what_predict_saves_is_read_back_onto_the_same_frames():
    write_coded_video(Path("clips/a.mp4"), 9)
    options = {"save_txt": True, "save_conf": True, "vid_stride": 3, "max_det": 1, "save_dir": "clips"}
    results = model_with((-1, 0)).track("clips/a.mp4", tracker="bytetrack.yaml", **options)
    frames = read("[ball]")[0].labels.frames
    assert list(frames) == [2, 5, 8]
    assert all(np.allclose(frames[r.frame][:, 1:], r.boxes.xywhn, atol=1e-4) for r in results)


LAUGHS = '<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>\n<annotations>&b;</annotations>'


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.xml", LAUGHS, "line 2.*DOCTYPE"),
        ("a.xml", cvat()[:-30], "not whole XML.*line 6"),
        ("a.xml", cvat().replace('xtl="16"', 'xtl="1e999"'), "line 4.*infs or NaNs"),
        ("a.xml", cvat().replace('frame="6"', f'frame="{10**15}"'), "line 6: frame 1000000000000000 is past the last"),
        ("a.xml", cvat().replace('"net"', '"nett"'), "line 6: class 'nett'"),
        ("a.xml", cvat("<original_size><width>96</width><height>128</height></original_size>"), "96x128"),
        ("a.xml", cvat(tracks="<image/>"), "CVAT for video"),
        ("a.json", json.dumps(vaa(), indent=1)[:-20], r"line \d+: not JSON"),
        ("a.json", {**coco_vid(), "categories": []}, "is missing"),
        ("a.json", "[" * 100_000 + '"sequence"', "Export it again"),
        (
            "a.json",
            studio_task([{"sequence": [{"frame": 10**12, "time": 1e9}], "labels": ["net"]}]),
            "past the last frame",
        ),
        ("a.json", [studio_task(studio_tracks())] * 2, "Keep one"),
        ("b.json", [{"video": "/b.mp4", "box": studio_tracks()}], "missing"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_document_is_refused_by_file_place_and_fix(file, content, message):
    write_coded_video(Path("clips/a.mp4"), 10)
    write(f"clips/{file}", content)
    with pytest.raises(TemporalError, match=f"{file}.*{message}"):
        read()


def test_a_label_file_past_the_limit_is_refused_unread():
    write_coded_video(Path("clips/a.mp4"), 2)
    with Path("clips/a.csv").open("wb") as file:
        file.truncate(3 * 10**9)
    with pytest.raises(TemporalError, match="over 2 GB"):
        read()


def test_labels_that_could_be_for_either_of_two_videos_are_given_to_neither():
    for name in ("one", "two"):
        write_coded_video(Path(f"clips/{name}/a.mp4"), 10)
    write("export.json", [studio_task(studio_tracks())])
    with pytest.raises(TemporalError, match="could label"):
        read()


SAMPLES = {  # size, frames, rate, names; then a frame with one of its boxes, worked out from the file itself
    "cvat-video-job": ((720, 1280), 221, 30, "[person, car]", 1, (0, 732.37, 256.97, 167.37, 425.25)),
    "cvat-video-mixed-shapes": ((40, 50), 20, 30, "[II]", 10, (0, 6, 8, 14, 2)),
    "cvat-yolo-1.1": ((100, 100), 30, 30, "[vehicle]", 10, (0, 27.92, 42.58, 4.58, 2.92)),
    "cvat-ultralytics-pose-step5": ((100, 100), 400, 30, "[Human, Human1]", 10, (0, 34.87, 5.61, 59.13, 75.92)),
    "label-studio/annotation.json": ((100, 100), 150, 24, "[Car, Airplane, Possum]", 2, (0, 39.27, 44.4, 41.33, 22.2)),
    "label-studio/json-min.json": ((100, 100), 250, 50, "[Car_2025_03_30_20_54]", 14, (0, 29.06, 37.84, 24.54, 27.13)),
    "coco-vid/ann.json": ((256, 512), 8, 30, "[car, person]", 1, (0, 44.97, 46.5, 51.31, 4.58)),
    "mot-cvat": ((1080, 1920), 5, 30, "[person, car]", 2, (1, 460, 200, 150, 100)),
    "tracknet/clip_predict_ball.csv": ((720, 1280), 199, 30, "[ball]", 28, (0, 790, 430, 32, 32)),
    "vaa": ((100, 100), 170, 30, "[serve]", 9, (0, 62.92, 51.45, 1.45, 19.35)),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_real_exports(shared, sample):
    shape, length, rate, names, frame, box = SAMPLES[sample]
    source = shared / "data" / "formats" / sample
    write_video(Path("clips/a.mp4"), [np.zeros((*shape, 3), np.uint8)] * length, rate, preset="ultrafast")
    if source.is_file():
        shutil.copyfile(source, f"clips/a{source.suffix}")
    else:
        for file in filter(Path.is_file, source.rglob("*")):
            write(Path("clips" if "mot" in sample else "clips/a", file.relative_to(source)), file.read_text())
    keys = {"kpt_shape": "[15, 3]"} if "pose" in sample else {}
    assert any(np.allclose(row, box, atol=0.011) for row in pixels(read(names, **keys)[0])[frame])


@pytest.mark.parametrize("export", [FORMATS["cvat job"], cvat_yolo, lambda: write("clips/b.xml", cvat("<job></job>"))])
def test_an_export_that_names_no_video_is_not_given_to_one_of_two_even_if_the_split_lists_only_that(export):
    for name in "ab":
        write_coded_video(Path(f"clips/{name}.mp4"), 10)
    export()
    with pytest.raises(TemporalError, match="has no labelled frame"):
        read(train="clips/a.mp4")
