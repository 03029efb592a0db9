from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ultralytics_temporal import TemporalError
from ultralytics_temporal.labels.annotations import LabelContext
from ultralytics_temporal.labels.csv_file import read_csv
from ultralytics_temporal.labels.mot import read_mot
from ultralytics_temporal.labels.yolo_text import read_video_label_files

CLIP = SimpleNamespace(path=Path("match.mp4"), numbers=range(2000), shape=(100, 200))
TWO = LabelContext({0: "ball", 1: "Net"})
ONE = LabelContext({0: "person"}, point_size=10)


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def pixels(annotations):
    """For each frame, rows of class, left, top, width and height."""
    scaled = {number: boxes.astype(float) * [1, 200, 100, 200, 100] for number, boxes in annotations.frames.items()}
    for boxes in scaled.values():
        boxes[:, 1:3] -= boxes[:, 3:] / 2
    return {number: boxes.round(2).tolist() for number, boxes in scaled.items()}


@pytest.mark.parametrize(
    "text",
    [
        "frame,class,x,y,w,h\n0,ball,10.5,20,30,40\n3,Net,0,0,8,8\n5,,,,,\n",
        "\ufeffframe,class,x,y,w,h\r\n0,ball,10.5,20,30,40\r\n\r\n3,Net,0,0,8,8\r\n,,,,,\r\n5\r\n",
        "Frame;Class;X;Y;W;H\n0;BALL;10,5;20;30;40\n3;net;0;0;8;8\n5;;;;;\n",
        "sep=;\nframe;class;x;y;w;h;\n0;0;10,5;20;30;40;\n3;1;0;0;8;8;\n5;;;;;;\n",
        "Match 3, second set\n\nframe\tclass\tx\ty\tw\th\r0\tball\t10.5\t20\t30\t40\r3\tNet\t0\t0\t8\t8\r5\r",
        '"frame","class","x","y","w","h"\n"0","ball","10,5","20","30","40"\n"3","Net","0","0","8","8"\n"5"\n',
        "height, width, id, y (px), x, label, frame\n8, 8, 4, 0, 0, Net, 3\n40, 30, , 20, 10.5, ball, 0.0\n,,,,,,5",
        ",frame,class,x,y,w,h\n0,0,ball,10.5,20,30,40\n1,0,ball,10.5,20,30,40\n2,3,1.0,-2,-2,10,10\n3,5,,,,,\n",
    ],
)
def test_a_box_csv_reads_the_same_however_it_was_saved(text):
    labels = read_csv(write("a.csv", text), CLIP, TWO)
    assert pixels(labels) == {0: [[0, 10.5, 20, 30, 40]], 3: [[1, 0, 0, 8, 8]], 5: []}
    assert not labels.points


@pytest.mark.parametrize(
    "text",
    [
        "Frame,Ball,x,y\n0,1,0.25,0.5\n1,0,-1,-1\n",
        "Frame,Visibility,X,Y\n0,2,50,50\n1,0,0,0\n",
        "frame;visible;x;y\n0;TRUE;0,25;0,5\n1;FALSE;0,3;0,3\n",
        "frame,x,y\n0,50,50\n1,-1,-1\n",
        "frame,x,y\n0,50,50\n1,,\n",
    ],
)
def test_points_become_boxes_and_unseen_ones_background(text):
    labels = read_csv(write("a.csv", text), CLIP, ONE)
    assert pixels(labels) == {0: [[0, 45, 45, 10, 10]], 1: []}
    assert labels.points


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,class,x,y,w,h\n2000,ball,1,1,5,5", "line 2: frame 2000 is past the last frame of match.mp4"),
        ("frame,class,x,y,w,h\n\n0,bal,1,1,5,5", "line 3: class 'bal' is not in the data YAML.*Did you mean 'ball'"),
        ("frame,class,x,y,w,h\n0,2,1,1,5,5", "class '2'"),
        ("frame,class,x,y,w,h\n0,ball,1,one,5,5", "line 2: y is 'one'"),
        ("frame,class,x,y,w,h\n0,ball,1,nan,5,5", "line 2: y is 'nan'"),
        ("frame,class,x,y,w,h\n0,ball,1,5,1,5,5,5", "8 values under 6"),
        ("frame,class,x,y,w,h\n0,ball,500,1,5,5", "outside the 200x100 frame"),
        ("frame,class,x,y,w,h\n0,ball,10,10,-5,5", "negative size"),
        ("frame,class,x,y,w,h\n0,ball,.5,.5,.1,.1", "fractions"),
        ("frame;class;x;y;w;h\n1.000;ball;1;1;5;5", "plain digits"),
        ("frame;class;x;y;w;h\n1;ball;1.234;1,5;5;5", "one decimal mark"),
        ("frame,x,y,w,h\n0,1,1,5,5", "Add a 'class' column"),
        ("0,ball,1,1,5,5", "no header"),
        ("frame,class,x,y,w,h\n0,ball,1,1,5,5".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_csv_is_refused_by_file_line_and_cause(text, message):
    with pytest.raises(TemporalError, match=f"a.csv.*{message}"):
        read_csv(write("a.csv", text), CLIP, TWO)


box = st.tuples(st.integers(0, 1), *(st.integers(8, 190).map(lambda quarter: quarter / 4) for _ in range(4)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(st.integers(0, 1999), st.lists(box, min_size=1, max_size=3, unique=True), min_size=1, max_size=4),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ".")]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_the_same_boxes_read_alike_from_every_format(boxes, marks, newline, bom):
    def save(name, rows, separator=marks[0]):
        return write(name, bom + newline.join(separator.join(str(v).replace(".", marks[1]) for v in r) for r in rows))

    flat = [(number, *row) for number, rows in boxes.items() for row in rows]
    write("labels.txt", "ball\nNet\n")
    files = [
        save(
            f"frame_{number:06d}.txt",
            [(c, (x + w / 2) / 200, (y + h / 2) / 100, w / 200, h / 100) for c, x, y, w, h in rows],
        )
        for number, rows in boxes.items()
    ]
    truth = {number: [list(row) for row in rows] for number, rows in boxes.items()}
    assert pixels(read_video_label_files(files, CLIP, TWO)) == truth
    assert pixels(read_csv(save("a.csv", [("frame", "class", *"xywh"), *flat]), CLIP, TWO)) == truth
    mot = pixels(read_mot(save("gt.txt", [(n + 1, 7, *ltwh, 1, c + 1, 1.0) for n, c, *ltwh in flat]), CLIP, TWO))
    assert mot == {number: truth.get(number, []) for number in range(min(boxes), max(boxes) + 1)}


@pytest.mark.parametrize(
    ("name", "first_frame", "number"),
    [("frame_000123.txt", None, 123), ("000123.txt", None, 123), ("match_124.txt", None, 123), ("img124.txt", 1, 123)],
)
def test_the_name_of_a_label_file_says_how_it_counts(name, first_frame, number):
    context = LabelContext({0: "ball"}, first_frame)
    assert list(read_video_label_files([write(name, "")], CLIP, context).frames) == [number]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("img124.txt", "", "first_frame"),
        ("match_0.txt", "", "before the first frame"),
        ("2000.txt", "", "past the last frame"),
        ("1.txt", "5 .5 .5 .1 .1", "class '5'"),
        ("1.txt", "0 50 50 10 10", "outside 0 to 1"),
        ("1.txt", "0 .5 .5 .1", "has 4 values"),
    ],
)
def test_a_bad_label_file_is_refused(name, text, message):
    with pytest.raises(TemporalError, match=f"{name}.*{message}"):
        read_video_label_files([write(name, text)], CLIP, TWO)


def test_a_polygon_gives_its_box():
    labels = read_video_label_files([write("1.txt", "1 .1 .2 .3 .2 .3 .6 .1 .5")], CLIP, TWO)
    assert pixels(labels) == {1: [[1, 20, 20, 40, 40]]}


def test_mot15_columns_8_to_10_are_no_class_or_visibility():
    text = "2,1,10,20,30,40,1,7.0,0.0,0\n4,1,10,20,30,40,1,-1,-1,-1\n4,2,50,20,30,40,0,-1,-1,-1\n"
    assert pixels(read_mot(write("gt.txt", text), CLIP, ONE)) == {
        1: [[0, 10, 20, 30, 40]],
        2: [],
        3: [[0, 10, 20, 30, 40]],
    }


def test_mot17_drops_ignored_and_distractor_rows():
    text = "1,1,10,20,30,40,1,1,0.0\n1,2,50,20,30,40,0,1,1\n1,3,90,20,30,40,1,8,1\n2,4,10,20,30,40,0,7,1\n"
    assert pixels(read_mot(write("gt.txt", text), CLIP, ONE)) == {0: [[0, 10, 20, 30, 40]], 1: []}


@pytest.mark.parametrize(
    ("text", "context", "message"),
    [
        ("0,1,10,20,30,40,1,1,1", ONE, "frame 0 is before the first frame.*numbered 1 to 2000"),
        ("2001,1,10,20,30,40,1,1,1", ONE, "frame 2001 is past the last frame of match.mp4"),
        ("1,1,10,20,30,40,1,3,1", ONE, "every row is ignored"),
        ("1,1,10,20,30,40,1,4.48,5.5,", ONE, "all ten columns"),
        ("1,1,10,20,30,40,1,2,1", TWO, "labels.txt"),
        ("1,1,10,20,30,40,1,1,1\n2,1,10,5,20,30,40,1,1,1", ONE, "line 2 has 10 values"),
    ],
)
def test_bad_mot_rows_are_refused(text, context, message):
    with pytest.raises(TemporalError, match=f"gt.txt.*{message}"):
        read_mot(write("gt.txt", text), CLIP, context)


def test_a_real_mot17_file_keeps_exactly_its_flagged_pedestrians(shared):
    path = shared / "data" / "formats" / "mot17" / "MOT17-02" / "gt" / "gt.txt"
    rows = np.loadtxt(path, delimiter=",")
    clip = SimpleNamespace(path=path, numbers=[1, 2, 3, 4], shape=(1080, 1920))
    counts = {number: len(boxes) for number, boxes in read_mot(path, clip, ONE).frames.items()}
    assert counts == {n: int(((rows[:, 0] == n) & (rows[:, 6] == 1) & (rows[:, 7] == 1)).sum()) for n in clip.numbers}
