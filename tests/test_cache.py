import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from helpers import dataset_of, decode, expected, windows_of, write_coded_clip, write_yaml

from ultralytics_temporal import cache
from ultralytics_temporal.clips import cache as cache_module

ALL_WINDOWS = [(0, expected(number, (-2, -1, 0), 12)) for number in range(12)]
FRAME_BYTES = 48 * 64 * 3


@pytest.fixture
def data(tmp_path):
    write_coded_clip(tmp_path / "clips" / "a.mp4", 12)
    return write_yaml(tmp_path)


def stored():
    return {int(file.stem): file for file in Path("cache").rglob("[0-9]*.bgr") if not file.name.startswith(".")}


def test_only_needed_frames_are_stored_once_at_training_size_and_shared_between_windows(data, log):
    Path("clips/a.csv").write_text("frame,x,y\n6,30,30\n")
    dataset_of(data, frames=3, step=2)
    first = {number: file.stat().st_ino for number, file in stored().items()}
    assert sorted(first) == [2, 4, 6]
    assert any("caching 3 frames needs 0.00 GB" in line for line in log)
    assert windows_of(dataset_of(data, fusion="superframe", step=2)) == [(0, [4, 6, 8])]
    assert sorted(stored()) == [2, 4, 6, 8]
    assert all(stored()[number].stat().st_ino == inode for number, inode in first.items())
    assert cache() == 4 * FRAME_BYTES


def test_frames_are_never_stored_above_source_size(data):
    assert dataset_of(data, imgsz=256)[0]["img"].shape == (9, 256, 256)
    assert cache() == 12 * 96 * 128 * 3


def test_a_second_start_does_not_even_open_the_video(data, monkeypatch):
    dataset_of(data)
    monkeypatch.delattr("av.open")
    assert windows_of(dataset_of(data)) == ALL_WINDOWS


def test_a_changed_video_is_noticed_even_with_its_old_date(data):
    dataset_of(data)
    before = Path("clips/a.mp4").stat()
    write_coded_clip(Path("clips/a.mp4"), 12, clip=2)
    os.utime("clips/a.mp4", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert {clip for clip, _ in windows_of(dataset_of(data))} == {2}
    assert cache() == 12 * FRAME_BYTES


def test_frames_that_another_pyav_decoded_are_replaced(data, monkeypatch):
    dataset_of(data)
    for file in stored().values():
        file.write_bytes(bytes(FRAME_BYTES))
    monkeypatch.setattr("ultralytics_temporal.clips.video.PYAV_MAJOR", 99)
    assert windows_of(dataset_of(data)) == ALL_WINDOWS
    assert cache() == 12 * FRAME_BYTES


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_in_the_middle_of_a_write_leaves_nothing_wrong(data):
    code = f"""
import os, pathlib, helpers
write = pathlib.Path.write_bytes
def die_on_the_fifth(path, data, count=[0]):
    count[0] += 1
    write(path, bytes(data)[: 100 if count[0] == 5 else None])
    if count[0] == 5:
        os.kill(os.getpid(), 9)
pathlib.Path.write_bytes = die_on_the_fifth
helpers.dataset_of({str(data)!r})
"""
    killed = subprocess.run([sys.executable, "-c", code], env={**os.environ, "PYTHONPATH": str(Path(__file__).parent)})
    assert killed.returncode == -signal.SIGKILL
    assert sorted(stored()) == [0, 1, 2, 3]
    assert windows_of(dataset_of(data)) == ALL_WINDOWS
    assert len(stored()) == 12


def test_files_cut_short_by_a_power_failure_are_never_used(data):
    dataset = dataset_of(data)
    stored()[3].write_bytes(b"")
    stored()[4].write_bytes(b"\0" * 100)
    next(Path("cache").rglob("index.npz")).write_bytes(b"PK")
    assert windows_of(dataset) == ALL_WINDOWS
    assert windows_of(dataset_of(data)) == ALL_WINDOWS
    assert {file.stat().st_size for file in stored().values()} == {FRAME_BYTES}


def test_past_the_limit_frames_are_decoded_on_demand(data, log):
    dataset = dataset_of(data, cache_limit=5.5 * FRAME_BYTES / 1e9)
    assert len(stored()) == 5
    assert any("7 frames fit neither" in line for line in log)
    on_demand = [dataset[index]["img"] for index in range(12)]
    cached = dataset_of(data)
    assert all(torch.equal(stack, cached[index]["img"]) for index, stack in enumerate(on_demand))


@pytest.mark.parametrize(
    ("room", "reserve", "taken_by_others", "fitting"),
    [(30, 1000, 0, 12), (10, 1000, 0, 5), (1, 1000, 0, 0), (10, 2, 0, 8), (10, 2, 1, 4)],
    ids=["a small job", "half of a small disk", "a full disk", "up to the reserve", "while others write"],
)
def test_the_disk_is_never_filled_however_often_one_trains(data, monkeypatch, room, reserve, taken_by_others, fitting):
    def disk_usage(_):  # the parameters count frames, and others take theirs with each one that we store
        return SimpleNamespace(free=(room - (1 + taken_by_others) * len(stored())) * FRAME_BYTES)

    monkeypatch.setattr(cache_module, "DISK_RESERVE_GB", reserve * FRAME_BYTES / 1e9)
    monkeypatch.setattr("shutil.disk_usage", disk_usage)
    for _ in range(2):
        assert windows_of(dataset_of(data)) == ALL_WINDOWS
        assert len(stored()) == fitting


def test_a_cache_folder_that_cannot_be_written_only_slows_training(data, log):
    Path("file").touch()
    assert windows_of(dataset_of(data, cache_dir="file/cache")) == ALL_WINDOWS
    assert any("cannot write" in line for line in log)


def test_clearing_spares_the_users_files_and_a_running_dataset(data):
    dataset = dataset_of(data, cache_dir="clips")
    assert cache(cache_dir="clips") == 12 * FRAME_BYTES
    cache(clear=True, cache_dir="clips")
    assert sorted(os.listdir("clips")) == ["a.csv", "a.mp4"]  # noqa: PTH208
    assert windows_of(dataset) == ALL_WINDOWS


def test_worker_processes_read_the_same_windows(data):
    dataset = dataset_of(data)
    options = {"num_workers": 1, "multiprocessing_context": "spawn", "collate_fn": dataset.collate_fn}
    batches = torch.utils.data.DataLoader(dataset, batch_size=4, **options)
    assert [decode(stack / 255, 3) for batch in batches for stack in batch["img"]] == ALL_WINDOWS
