"""The thread that prepares a file's next batch leaves the model's threads, and its results, as they are."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch
from helpers import coded_frames

from ultralytics_temporal import Window
from ultralytics_temporal.engine.buffers import InputBuffer, InputTape
from ultralytics_temporal.engine.stacker import InputLayout, Stacker, Target


@pytest.fixture(autouse=True)
def _same_torch_threads_afterwards():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def threads_started_by(work):
    """How many threads `work` starts and keeps, when it is run on a new one."""

    def count():
        before = {thread.id for thread in psutil.Process().threads()}
        work()
        return len({thread.id for thread in psutil.Process().threads()} - before)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(count).result()


@pytest.mark.parametrize(("buffer", "channels_last"), [(InputBuffer, True), (InputBuffer, False), (InputTape, False)])
def test_making_an_input_starts_no_second_set_of_torch_threads(buffer, channels_last):
    stacker = Stacker(Window((-1, 0)), InputLayout(lambda image: image, torch.device("cpu"), channels_last))

    def make_inputs():
        for number, frame in enumerate(coded_frames(3, shape=(384, 640))):
            buffer().fill(stacker.push(frame, Target(frame, number, "clip", "clip")))

    torch.set_num_threads(4)
    if not threads_started_by(lambda: torch.ones(10**6).div_(255)):
        pytest.skip("this PyTorch shares one pool among threads")
    assert threads_started_by(make_inputs) == 0
