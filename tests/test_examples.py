import re
import runpy
import sys
from pathlib import Path

import pytest
from helpers import TINY, model_with

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def frames_printed_by(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return [int(number) for number in re.findall(r"frame (\d+): ", capsys.readouterr().out)]

    return run


def test_train_and_predict(frames_printed_by, coded_data, coded_video):
    assert frames_printed_by("train_and_predict.py", TINY, coded_data, coded_video, "--epochs=1", "--imgsz=64") == [
        *range(12)
    ]


def test_opencv_loop(frames_printed_by, coded_video):
    model_with((-2, -1, 0)).save("model.pt")
    assert frames_printed_by("opencv_loop.py", "model.pt", coded_video) == [*range(12)]


def test_several_cameras(frames_printed_by, coded_video):
    model_with((-1, 0, 1)).save("model.pt")
    printed = frames_printed_by("several_cameras.py", "model.pt", coded_video, coded_video.with_name("clip1.mp4"))
    assert sorted(printed) == sorted([*range(12), *range(7)])
