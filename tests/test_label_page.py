"""The labeller's page in real Chromium, against the real command."""

import json
import random
import shutil
import signal
import threading
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from helpers import LEARN, TINY, dataset_of, write_coded_clip, write_coded_images, write_coded_video
from labelling import Labeller, Page, chromium

from ultralytics_temporal.tools.demo_clips import HEIGHT, WIDTH, Scene


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def start(browser):
    """Starts a labeller with some keys and returns its page. No script on the page may fail."""
    pages = []

    def started(**keys):
        labeller = Labeller(**{"source": "clips", "names": "[ball,hit]", **keys})
        pages.append(page := Page(browser, labeller.url))
        page.labeller = labeller
        return page

    yield started
    for page in pages:
        page.tab.close()
        page.labeller.kill()
        assert not page.errors


@pytest.fixture
def page(start):
    write_coded_video(Path("clips/a.mp4"), 40)
    return start()


def stored(name="a", key="frames"):
    return json.loads(Path(f"labelled/train/{name}.labels.json").read_text())[key]


def boxes(page, name="a"):
    """What is on disk once the page says so: for each frame, its labels as whole pixels."""
    page.saved()
    frames = stored(name).items()
    return {int(n): [tuple(round(label[k]) for k in "xywh" if k in label) for label in labels] for n, labels in frames}


def trained_on(name):
    """The left, top, width and height in pixels of each box that training and validation are given of a clip."""
    samples = [s for split in ("train", "val") for s in dataset_of("labelled/data.yaml", split).samples]
    return {
        s.target: np.hstack([s.boxes[:, 1:3] - s.boxes[:, 3:] / 2, s.boxes[:, 3:]]) * [WIDTH, HEIGHT, WIDTH, HEIGHT]
        for s in samples
        if s.frames.clip.path.stem == name
    }


def test_the_whole_loop_puts_exactly_the_accepted_boxes_in_the_training_set(start, decoy_data):
    shutil.copytree(decoy_data.parent / "train", "clips")  # labelled earlier, in another format
    scene = Scene(np.random.default_rng(11), 24)
    scene.save(Path("clips/a.mp4"))
    Path("clips/a.csv").unlink()
    truth = np.hstack([scene.path + 0.5 - 8, np.full((24, 2), 16)])
    keys = {key: value for key, value in LEARN.items() if key != "augmentations"} | {"samples": 4000, "step": 1}
    page = start(names="[ball]", model=TINY, **keys)

    page.press("v")
    for frame in (2, 6):
        page.go(frame)
        page.drag(*truth[frame, :2], *truth[frame, :2] + 16)
    page.press("i")
    page.go(9)
    page.drag(100, 100, 130, 130)
    page.press("Control+z")
    page.saved()
    page.reload()
    assert page.text("state") == "Frame 9: not labelled"
    assert page.tab.get_by_role("button", name="superframe", pressed=True).is_visible()

    page.tab.click("#train")
    page.wait_for("model", "%", seconds=120)
    page.wait_for("model", "Trained", seconds=300)
    page.press("Shift+P")
    page.go(23)
    page.wait_for("state", "proposed")
    assert sorted(trained_on("a")) == [2, 3, 4, 5, 6], "a proposal was trained on"

    page.press("u")
    assert "not labelled" in page.text("state")
    page.go(12)
    page.press("Enter")
    page.go(16)
    page.press("[", "d", "d", "]", "Shift+Enter")
    page.saved()
    clip_id = page.tab.input_value("#clip")
    proposer = page.tab.request.get(f"{page.labeller.url}/api/status").json()["proposer"]["id"]
    proposed = dict(
        page.tab.request.get(f"{page.labeller.url}/api/clips/{clip_id}/proposals?proposer={proposer}").json()
    )
    found = trained_on("a")
    assert sorted(found) == [2, 3, 4, 5, 6, 12, 16, 17, 18]
    for frame in (12, 16, 17, 18):
        shown = [[each["label"][key] for key in "xywh"] for each in proposed[frame] if each["score"] >= 0.25]
        assert found[frame] == pytest.approx(np.array(shown), abs=0.02)
    for frame, rows in found.items():  # the ball moves at least 3 pixels a frame
        assert rows[0, :2] + rows[0, 2:] / 2 == pytest.approx(truth[frame, :2] + 8, abs=2), frame

    page.labeller.kill()
    page.labeller.start()
    page.reload()
    page.wait_for("model", "best.pt proposes")


def test_each_view_shows_the_frames_that_it_should(page):
    capture = cv2.VideoCapture("clips/a.mp4")
    decoded = [capture.read()[1][24, 64, ::-1] for _ in range(40)]

    def grey(number):
        return decoded[number] @ [0.299, 0.587, 0.114]

    page.go(20)
    assert page.colour_at(64, 24) == pytest.approx(decoded[20].tolist(), abs=2)
    page.press("v", ".", ".", "ArrowLeft")
    assert page.colour_at(64, 24) == pytest.approx([grey(16), grey(19), grey(22)], abs=2)
    page.press("End")
    assert page.colour_at(64, 24) == pytest.approx([grey(36), grey(39), grey(39)], abs=2)
    page.press("v", ",")
    assert page.colour_at(64, 24) == pytest.approx([128 + 4 * 10] * 3, abs=7)
    page.press("v", "Home", "Space")
    page.wait_for("state", "Frame 39")


def test_keys_that_outrun_the_pictures_act_on_the_frame_that_they_lead_to(page):
    page.press("d", "d", "d", "e", "Shift+D", "e", "a", "e")
    assert boxes(page) == {3: [], 12: [], 13: []}
    page.press("ArrowUp")
    assert page.text("state") == "Frame 3: empty"


def test_boxes_are_drawn_moved_resized_copied_and_deleted_at_any_zoom(page):
    page.drag(60, 50, 40, 30)
    page.drag(50, 40, 55, 42)
    assert boxes(page) == {0: [(45, 32, 20, 20)]}
    before = page.on_screen(0, 0)
    page.press("+")
    page.drag(20, 30, 25, 33, button="right")
    assert page.on_screen(0, 0) != before
    page.drag(65, 52, 75, 57)
    page.drag(45, 40, 42, 44)
    page.press("c", "Shift+Digit2")
    assert boxes(page) == {0: [(42, 32, 33, 25)], 1: [(42, 32, 33, 25)]}
    assert [labels[0]["class"] for labels in stored().values()] == ["ball", "hit"]
    page.press("a", "x")
    assert list(boxes(page)) == [1]
    page.press("Control+z", "Control+z", "Control+z", "Control+y")
    assert boxes(page) == {0: [(42, 32, 33, 25)], 1: [(42, 32, 33, 25)]}
    assert page.text("state") == "Frame 1: 1 label"


def test_interpolation_follows_its_keys_and_stops_where_the_object_leaves(page):
    def lefts():
        return {frame: [box[0] for box in found] for frame, found in boxes(page).items()}

    for frame, left in ((0, 10), (8, 90)):
        page.go(frame)
        page.drag(left, 10, left + 20, 30)
    page.press("i")
    assert lefts() == {n: [10 + 10 * n] for n in range(9)}
    page.go(2)
    page.drag(40, 20, 70, 20)
    assert lefts() == {0: [10], 1: [35], **{n: [50 + 5 * n] for n in range(2, 9)}}
    page.press("x")
    assert lefts() == {n: [10 + 10 * n] for n in range(9)}
    page.go(4)
    page.press("o")
    assert lefts() == {0: [10], 1: [20], 2: [30], 3: [40], 4: [], 8: [90]}
    page.go(8)
    page.press("i")
    assert "Frame 4 is empty" in page.text("message")
    assert list(lefts()) == [0, 1, 2, 3, 4, 8]


def test_two_objects_are_interpolated_apart(page):
    for frame, left in ((0, 10), (4, 50)):
        page.go(frame)
        page.drag(left, 10, left + 10, 20)
        page.drag(left + 8, 60, left + 18, 70)
    for place in ((55, 15), (63, 65)):
        page.click(*place)
        page.press("i")
    assert boxes(page) == {n: [(10 + 10 * n, 10, 10, 10), (18 + 10 * n, 60, 10, 10)] for n in range(5)}


def test_points_actions_and_segments_are_stored(page):
    page.tab.check("#advance")
    page.press("b")
    page.click(30, 40)
    page.click(34, 41)
    page.go(10)
    page.press("2")
    page.tab.mouse.move(*page.on_screen(70, 20))
    page.press("k")
    page.go(7)
    page.tab.fill("#segment-name", "rally")
    page.press("Enter", "[", *"dddddd", "]", "Shift+E", "s")
    action = {n: [(70, 20)] for n in (9, 10, 11)}
    assert boxes(page) == {0: [(30, 40)], 1: [(34, 41)], **action, **{n: [] for n in (7, 8, 12, 13)}}
    assert [(n, labels[0]["class"]) for n, labels in stored().items() if labels and "action" in labels[0]] == [
        ("10", "hit")
    ]
    assert stored(key="segments") == [{"name": "rally", "first": 7, "last": 13}]
    page.press("Shift+S")
    page.saved()
    assert stored(key="segments") == []


def test_numbered_images_are_labelled_by_their_own_numbers(start):
    write_coded_images(Path("clips"), range(5, 40, 5))
    page = start()
    page.drag(10, 10, 30, 30)
    page.press("d", "d", "v")
    assert page.colour_at(64, 24) == pytest.approx([70, 95, 120], abs=2)
    page.drag(50, 10, 70, 30)
    page.press("i")
    assert boxes(page, "f5") == {5: [(10, 10, 20, 20)], 10: [(30, 10, 20, 20)], 15: [(50, 10, 20, 20)]}


def test_a_second_tab_cannot_write_over_the_first(page, browser):
    other = Page(browser, page.labeller.url)
    page.drag(10, 10, 30, 30)
    page.saved()
    other.press("d", "e")
    other.saved()
    other.press("a")
    other.drag(50, 50, 70, 70)
    other.wait_for("problem", "Frame 0 was changed in another tab")
    assert other.text("saved") == "Not saved"
    assert boxes(page) == {0: [(10, 10, 20, 20)], 1: []}
    other.reload()
    assert other.text("state") == "Frame 0: 1 label"


def test_a_failed_save_is_shown_at_once_and_made_good(page):
    Path("labelled/train").rename("elsewhere")
    page.drag(10, 10, 30, 30)
    page.wait_for("problem", "Not saved", seconds=2)
    Path("elsewhere").rename("labelled/train")
    assert boxes(page) == {0: [(10, 10, 20, 20)]}
    assert page.tab.locator("#problem").is_hidden()


def test_twenty_kills_lose_no_edit_that_was_shown_as_saved(page):
    page.press("b")
    places, rng = iter([(x, y) for y in range(3, 96, 5) for x in range(3, 128, 5)]), random.Random(0)
    made = []
    for _ in range(20):
        killer = threading.Timer(rng.uniform(0.05, 0.4), page.labeller.process.kill)
        killer.start()
        shown_as_saved = len(made)
        while page.text("saved") != "Not saved":
            made.append(next(places))
            page.click(*made[-1])
            shown_as_saved = len(made) if page.text("saved") == "Saved" else shown_as_saved
        killer.join()
        page.labeller.kill()
        on_disk = [(round(label["x"]), round(label["y"])) for label in stored().get("0", [])]
        assert on_disk[:shown_as_saved] == made[:shown_as_saved]
        page.labeller.start()
        assert boxes(page) == {0: made}  # the page kept the rest, and has sent it now
    assert len(made) > 40
    assert [file.name for file in Path("labelled/train").iterdir()] == ["a.labels.json"]


def test_training_can_be_stopped_and_ends_with_the_server(start):
    write_coded_clip(Path("clips/a.mp4"), 12)
    page = start(model=TINY, samples=10**6, device="cpu")
    server = psutil.Process(page.labeller.process.pid)
    for end in (lambda: page.tab.get_by_role("button", name="Stop").click(), page.labeller.kill):
        page.tab.get_by_role("button", name="Train").click()
        page.wait_for("model", "%", seconds=120)
        (training,) = server.children()
        end()
        if psutil.wait_procs([training], timeout=10)[1]:  # in a container, nothing may collect an orphan
            assert training.status() == psutil.STATUS_ZOMBIE
    assert not Path("labelled/best.pt").exists()


def test_a_training_that_fails_says_why_and_ctrl_c_ends_the_server(start):
    write_coded_clip(Path("clips/a.mp4"), 12)
    page = start(model=TINY, distill_model=TINY, device="cpu")
    page.tab.click("#train")
    page.wait_for("model", "distill_model cannot be combined", seconds=120)
    page.labeller.process.send_signal(signal.SIGINT)
    assert page.labeller.process.wait(20) == 0


def test_names_stay_text(start):
    name = "<img src=x onerror=document.title=7*191>"
    write_coded_clip(Path(f"clips/{name}.mp4"), 5)
    page = start(names=f"[ball,{name.replace('=', ':')}]")
    page.tab.fill("#segment-name", name)
    page.press("Enter", "[", "]", "s", "2", "k", "?")
    assert name in page.text("clip")
    assert "<img src:x" in page.text("classes")
    assert page.tab.locator("#help").is_visible()
    assert page.tab.locator("img").count() == 0
