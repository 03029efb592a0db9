import os
import tempfile

# Set before Ultralytics is imported: no network, no telemetry, and nothing read from or left in the user's folders.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", NO_ALBUMENTATIONS_UPDATE="1")
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", HF_HUB_OFFLINE="1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # each worker's PyTorch takes every core, and would spin there
os.environ.setdefault("YOLO_CONFIG_DIR", (_config := tempfile.TemporaryDirectory()).name)

import logging
import shutil
import signal
from pathlib import Path

import pytest
from helpers import LEARN, TINY, write_coded_data
from hypothesis import settings
from ultralytics import settings as ultralytics_settings

from ultralytics_temporal import YOLO
from ultralytics_temporal.tools.demo_clips import write_demo_data

ultralytics_settings.update(sync=False, runs_dir="runs")  # installed within a clone, it would default to the clone's
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YOLO_TEMPORAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("ultralytics.cfg.TESTS_RUNNING", False)  # or stock saves runs inside its own installation


@pytest.fixture(autouse=True)
def _no_leftover_child_handler():
    """Loader workers leave PyTorch's SIGCHLD handler behind. After OpenVINO has run, delivering it can segfault."""
    if hasattr(signal, "SIGCHLD"):
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)


@pytest.fixture
def spare_cores(monkeypatch):
    """More cores than PyTorch takes, so that prediction works ahead on a thread."""
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)


@pytest.fixture(scope="session")
def coded_data(tmp_path_factory):
    return write_coded_data(tmp_path_factory.mktemp("coded"))


@pytest.fixture(scope="session")
def coded_video(coded_data):
    """Clip 0 of the coded data: 12 frames."""
    return coded_data.parent / "clips" / "clip0.mp4"


@pytest.fixture(scope="session")
def decoy_data(tmp_path_factory):
    """Identical balls, of which only the one that moves is labelled."""
    return write_demo_data(tmp_path_factory.mktemp("decoys"), train_clips=24, val_clips=6, length=16)


@pytest.fixture(scope="session")
def _ball_weights(decoy_data, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("ball"), YOLO(TINY)
    model.train(data=decoy_data, project=folder, cache_dir=folder, **LEARN | {"samples": 4000})
    return model.trainer.best


@pytest.fixture
def ball_model(_ball_weights):
    """A model that has learnt to find the moving ball, in a file of its own."""
    return YOLO(shutil.copy(_ball_weights, "ball.pt"))


@pytest.fixture(scope="session")
def shared():
    """Real footage that cannot be shipped with the project."""
    folder = Path(os.environ.get("YOLO_TEMPORAL_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the real data sets are absent; set YOLO_TEMPORAL_SHARED to their folder")
    return folder


@pytest.fixture
def log():
    """The lines that Ultralytics' logger prints."""
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    logging.getLogger("ultralytics").addHandler(handler)
    yield lines
    logging.getLogger("ultralytics").removeHandler(handler)
