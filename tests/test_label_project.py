"""The labeller without its page: projects, their format, the frames that it serves, and whom it answers."""

import json
import random
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from helpers import (
    dataset_of,
    number_of,
    threads_named,
    windows_of,
    write_coded_clip,
    write_coded_images,
    write_coded_video,
    write_labels,
    write_yaml,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ultralytics_temporal import TemporalError, check, label
from ultralytics_temporal.clips.video import VideoClip
from ultralytics_temporal.data.corpus import Corpus
from ultralytics_temporal.labeller import launch
from ultralytics_temporal.labeller.scrubber import Scrubber
from ultralytics_temporal.labeller.server import create_app
from ultralytics_temporal.labels.clip_file import ClipFile

BOX = {"class": "ball", "x": 32, "y": 24, "w": 64, "h": 12}
FILE = Path("labelled/train/a.labels.json")
# As the first release of the format wrote it. It must open in every later one.
VERSION_1 = """{
 "version": 1,
 "source": "../../clips/a.mp4",
 "frame_count": 12,
 "width": 128,
 "height": 96,
 "bytes": 20000,
 "segments": [{"name": "rally", "first": 2, "last": 9}],
 "frames": {
  "2": [{"class": "ball", "x": 32, "y": 24, "w": 64, "h": 12, "track": 1}],
  "3": [{"class": "ball", "x": 32, "y": 36, "w": 64, "h": 12, "track": 1, "interpolated": true}],
  "4": [{"class": "ball", "x": 32, "y": 48, "w": 64, "h": 12, "track": 1}],
  "7": [],
  "9": [{"class": "hit", "x": 64, "y": 48, "action": true}]
 }
}
"""


class Client(TestClient):
    def clip(self, index=0):
        return f"/api/clips/{self.get('/api/project').json()['clips'][index]['id']}"

    def put_labels(self, frames, index=0):
        return self.post(f"{self.clip(index)}/edits", json={"before": {"frames": {}}, "after": {"frames": frames}})


@pytest.fixture
def start(monkeypatch):
    """Runs `label` up to where it would wait for Ctrl+C, and returns a client of its server."""

    def started(source="clips", names="[ball,hit]", **keys):
        apps = []
        monkeypatch.setattr(
            launch, "_serve", lambda project, assistant, *_: apps.append(create_app(project, assistant))
        )
        label(source, names, **{"port": 0, **keys})
        return Client(apps[0], base_url="http://127.0.0.1:8760")

    return started


@pytest.fixture
def version_1():
    video = write_coded_video(Path("clips/a.mp4"), 12)
    room = 20000 - video.stat().st_size  # encoders differ, so an MP4 "free" box brings it to the stated size
    video.write_bytes(video.read_bytes() + room.to_bytes(4, "big") + b"free" + bytes(room - 8))
    FILE.parent.mkdir(parents=True)
    FILE.write_text(VERSION_1)
    return write_yaml(Path("labelled"), "train", "train", "[hit, ball]", point_size=16)


def labels_of(data):
    """Each clip's labels over all splits."""
    corpus, found = Corpus.load(str(data)), {}
    for labelled in (clip for split in ("train", "val") for clip in corpus.clips(split)):
        found.setdefault(labelled.clip.path.resolve(), {}).update(labelled.labels.frames)
    return found


def snapshot(folder):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in Path(folder).rglob("*") if file.is_file()}


def test_version_1_trains_on_the_right_frames_and_is_written_back_whole(version_1):
    dataset = dataset_of(version_1)
    assert windows_of(dataset) == [(0, [n - 2, n - 1, n]) for n in (2, 3, 4, 7, 9)]
    expected = [[1, 0.5, top / 96, 0.5, 0.125] for top in (30, 42, 54)] + [[0, 0.5, 0.5, 0.125, 1 / 6]]
    assert np.vstack([sample.boxes for sample in dataset.samples]) == pytest.approx(np.array(expected))
    ClipFile.load(FILE).save()
    assert FILE.read_text() == VERSION_1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade"),
        ('"frame_count": 12', '"frame_count": 13', "made for 13 frames of 128x96 .* has 12 frames"),
        ("20000", "20001", "in 20001 bytes, but .* in 20000 bytes"),
        ('"7": []', '"12": []', "frame 12, which .* lacks"),
        ('"7": []', '"2": []', "'2' is there twice"),
        ('"7": []', '"02": []', "2 is there twice"),
        ('"x": 64', '"x": "64"', "frame 9: .* without quotes"),
        ('"x": 64', '"x": NaN', "frame 9"),
        ('"hit"', '"hti"', "frame 9: class 'hti'"),
        ('"last": 9', '"last": 1', "not a segment"),
        ("a.mp4", "gone.mp4", "gone.mp4, which does not exist"),
        ("\n }\n}", "", "not JSON"),
        ('"version": 1', '"version": "1"', "number in quotes"),
        ('"version": 1', '"version": 1, "notes": "mine"', "'notes', which saving would lose"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_by_name(version_1, old, new, message):
    FILE.write_text(VERSION_1.replace(old, new))
    with pytest.raises(TemporalError, match=rf"(?s)a\.labels\.json.*{message}"):
        dataset_of(version_1)


_NUMBERS = st.floats(0.01, 4000).map(lambda value: round(value, 2))
_POINTS = {"class": st.text(max_size=8), "x": _NUMBERS, "y": _NUMBERS}
_LABELS = st.lists(
    st.fixed_dictionaries(_POINTS) | st.fixed_dictionaries(_POINTS | {"w": _NUMBERS, "h": _NUMBERS}), max_size=2
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(st.integers(0, 12), st.none() | _LABELS, max_size=3), max_size=4))
def test_any_run_of_edits_reads_back_as_it_was_made(edits):
    file, expected = ClipFile(FILE, Path("a.mp4").resolve(), (13, 128, 96, 1), {}), {}
    for edit in edits:
        (file := file.changed(edit)).save()
        expected |= edit
        assert ClipFile.load(FILE).frames == {n: labels for n, labels in expected.items() if labels is not None}


def test_existing_labels_open_as_they_are_and_their_files_are_left_alone(start):
    write_coded_clip(Path("clips/boxes.mp4"), 6)
    write_coded_video(Path("clips/points.mp4"), 6)
    Path("clips/points.csv").write_text("Frame,Visibility,X,Y\n1,1,50,60\n2,0,0,0\n4,1,52,61\n")
    write_coded_images(Path("clips/images"), range(3, 8))
    write_labels(Path("clips/labels"), (4, 6))
    write_coded_images(Path("clips/mot/img1"), range(1, 5))
    write_labels(Path("clips/mot/gt"), [""], "gt{}.txt", "1,1,10,10,20,20,1,1,1\n4,1,12,10,20,20,1,1,1\n")
    write_coded_video(Path("clips/unlabelled.mp4"), 6)
    before, original = snapshot("clips"), labels_of(write_yaml(Path()))
    client = start(names="ball")
    copied = labels_of("labelled/data.yaml")
    assert {clip: sorted(frames) for clip, frames in copied.items()} == {c: sorted(f) for c, f in original.items()}
    for clip, frames in original.items():
        assert all(copied[clip][number] == pytest.approx(rows, abs=1e-4) for number, rows in frames.items())
    assert client.get(client.clip(1)).json()["frames"]["1"] == [{"class": "ball", "x": 50, "y": 60}]
    assert client.put_labels({0: [BOX]}, index=1).status_code == 200
    assert snapshot("clips") == before

    client = start(names="[hit,Ball]")  # the CSV has no class column, and is not read again
    assert client.get("/api/project").json()["names"] == ["ball", "hit"]
    assert client.get(client.clip(1)).json()["frames"]["0"] == [BOX]


@pytest.mark.parametrize("name", ["badminton", "drones", "pedestrians"])
def test_real_data_sets_open_with_their_splits(start, shared, name):
    start(data := shared / "data" / name / "data.yaml", names=None)
    for split in ("train", "val"):
        original, copied = (
            {clip.clip.path.resolve(): clip.labels for clip in Corpus.load(str(file)).clips(split)}
            for file in (data, "labelled/data.yaml")
        )
        assert copied.keys() == original.keys()
        for clip, labels in original.items():
            assert (copied[clip].points, list(copied[clip].frames)) == (labels.points, list(labels.frames))
            assert np.allclose(*(np.vstack(list(each.frames.values())) for each in (copied[clip], labels)), atol=1e-4)


def test_a_few_labels_at_the_start_of_one_clip_are_ready_to_train_on(start):
    write_coded_video(Path("clips/a.mp4"), 40)
    start().put_labels({n: [BOX] for n in (1, 2, 3, 4, 9)})
    assert [numbers for _, numbers in windows_of(dataset_of("labelled/data.yaml"))][-1] == [2, 3, 4]
    assert windows_of(dataset_of("labelled/data.yaml", "val")) == [(0, [7, 8, 9])]
    assert not check("labelled/data.yaml").faults


def test_from_five_clips_on_whole_ones_are_held_out(start):
    for number in range(5):
        write_coded_clip(Path(f"clips/{number}.mp4"), 4)
    start()
    corpus = Corpus.load("labelled/data.yaml")
    assert [[len(clip.labels.frames) for clip in corpus.clips(split)] for split in ("train", "val")] == [[4] * 4, [4]]


def test_labels_follow_a_clip_that_moved_and_never_go_to_its_namesake(start):
    write_coded_video(Path("clips/a.mp4"), 12)
    start().put_labels({3: [BOX]})
    shutil.copytree("clips", "others")
    client = start("others")
    assert client.get(client.clip()).json()["frames"] == {}
    shutil.move("clips", "moved")
    write_coded_video(Path("camera2/a.mp4"), 12, crf="30")  # as long and as large, but other footage
    client = start("camera2")
    assert client.get(client.clip()).json()["frames"] == {}
    client = start("moved")
    assert client.get(client.clip()).json()["frames"] == {"3": [BOX]}
    assert json.loads(FILE.read_text())["source"] == "../../moved/a.mp4"


def test_linked_frames_keep_the_numbers_of_their_links(start):
    write_coded_images(Path("originals"), range(6))
    Path("clips").mkdir()
    for number in range(6):
        Path(f"clips/f{number + 1}.png").symlink_to(Path(f"originals/f{number}.png").absolute())
    start().put_labels({4: [BOX], 6: []})
    assert windows_of(dataset_of("labelled/data.yaml")) == [(0, [1, 2, 3])]


def test_a_project_inside_the_clips_folder_never_doubles_a_clip(start):
    write_coded_video(Path("clips/a.mp4"), 6)
    start(out="clips/labelled").put_labels({3: [BOX]})
    assert len(dataset_of(write_yaml(Path()))) == 1
    Path("clips/a.csv").write_text("frame,x,y\n1,5,5\n")
    with pytest.raises(TemporalError, match="two sets of labels"):
        dataset_of("data.yaml")


def test_an_edit_by_hand_is_not_written_over(start, version_1):
    client = start()
    FILE.write_text(VERSION_1.replace('"7": []', '"7": [], "8": []'))
    assert client.put_labels({8: [BOX]}).status_code == 409
    assert client.put_labels({0: [BOX]}).status_code == client.put_labels({0: [BOX]}).status_code == 200
    assert list(ClipFile.load(FILE).frames) == [0, 2, 3, 4, 7, 8, 9]


@pytest.mark.parametrize(
    "frames", [{12: [BOX]}, {-1: []}, {0: [BOX | {"class": "cat"}]}, {0: [BOX | {"w": 0}]}, {0: [1]}]
)
def test_a_bad_edit_changes_nothing(start, version_1, frames):
    assert start().put_labels({1: [BOX], **frames}).status_code in (400, 422)
    assert FILE.read_text() == VERSION_1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "other.test:8760"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
        ({"Host": "localhost:80@other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_labellers_own_page_is_answered(start, version_1, headers, status):
    client = start()
    assert {client.get(path, headers=headers).status_code for path in ("/", f"{client.clip()}/frames/0")} == {status}
    assert client.delete("/api/training", headers=headers).status_code == status


def test_a_server_that_stops_leaves_no_thread_behind(start):
    write_coded_video(Path("clips/a.mp4"), 45)
    kinds = "decode", "read-behind"
    others = threads_named(*kinds)
    with start() as client:
        for number in (40, 39):
            assert client.get(f"{client.clip()}/frames/{number}").status_code == 200
        assert len(threads_named(*kinds) - others) == 2
    assert threads_named(*kinds) <= others


def test_only_the_chosen_clips_are_served_and_only_on_loopback(start):
    for name in "ab":
        write_coded_video(Path(f"clips/{name}.mp4"), 4)
    other = start().clip(1)
    client = start("clips/a.mp4")
    paths = (other, f"{other}/frames/0", "/clips/b.mp4", "/%2e%2e/server.py", "/docs")
    assert {client.get(path).status_code for path in paths} == {404}
    with launch._listener(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_the_model_says_what_it_lacks(start):
    write_coded_video(Path("clips/a.mp4"), 4)
    client = start()
    assert "needs labels" in client.post("/api/training").json()["detail"]
    assert "then train" in client.post(f"{client.clip()}/proposals", json={"first": 0, "last": 1}).json()["detail"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"names": None}, "needs the classes"),
        ({"source": "absent.mp4"}, "absent.mp4 is not a video"),
        ({"out": "clips/notes"}, "is not a label project"),
        ({"epochs": "many"}, "epochs"),
        ({"port": 70000}, "port=70000"),
    ],
)
def test_bad_input_is_refused(start, keys, message):
    write_coded_video(Path("clips/a.mp4"), 4)
    write_labels(Path("clips/notes"), ["odo"], "t{}.md")
    with pytest.raises(TemporalError, match=message):
        start(**keys)


def test_a_port_or_a_project_in_use_is_refused(start):
    write_coded_video(Path("clips/a.mp4"), 4)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(TemporalError, match="Give another"):
        start(port=taken.getsockname()[1])
    with launch._held(Path("labelled")), pytest.raises(TemporalError, match="Another labeller"):
        start()


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(launch, "find_spec", lambda _: None)
    with pytest.raises(TemporalError, match=r"pip install .*\[label\]"):
        label("clips", "ball")


@pytest.mark.parametrize("seed", range(4))
def test_any_walk_through_a_clip_gets_the_right_frames_in_bounded_memory(monkeypatch, seed):
    monkeypatch.setattr("ultralytics_temporal.labeller.scrubber._HELD_FRAMES", (9, 9))
    scrubber, rng, position = Scrubber(VideoClip(write_coded_video(Path("a.mp4"), 45))), random.Random(seed), 0
    for _ in range(40):
        stride, step = rng.choice([-1, -1, 1, -10, 20]), rng.randrange(4)
        for _ in range(rng.randrange(1, 8)):
            position = (position + stride) % 45
            wanted = np.clip([position - step, position, position + step], 0, 44).tolist()
            assert list(map(number_of, scrubber.read(wanted))) == wanted
            assert len(scrubber._held) <= 9
