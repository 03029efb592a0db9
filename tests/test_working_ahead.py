"""The thread that prepares a file's next batch leaves the model's threads, and its results, as they are."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch
from helpers import coded_frames, model_with

from ultralytics_temporal import TemporalDetectionPredictor, Window
from ultralytics_temporal.engine.buffers import InputBuffer, InputTape
from ultralytics_temporal.engine.stacker import InputLayout, Stacker, Target


@pytest.fixture(autouse=True)
def _same_torch_threads_afterwards(spare_cores):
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


@pytest.mark.parametrize(("tape", "channels_last"), [(False, True), (False, False), (True, False)])
def test_making_an_input_starts_no_second_set_of_torch_threads(tape, channels_last):
    buffer = InputTape() if tape else InputBuffer(ahead=True)
    stacker = Stacker(Window((-1, 0)), InputLayout(lambda image: image, torch.device("cpu"), channels_last))

    def make_inputs():
        for number, frame in enumerate(coded_frames(3, shape=(384, 640))):
            buffer.fill(stacker.push(frame, Target(frame, number, "clip", "clip")))

    torch.set_num_threads(4)
    if not threads_started_by(lambda: torch.ones(10**6).div_(255)):
        pytest.skip("this PyTorch shares one pool among threads")
    assert threads_started_by(make_inputs) == 0


def first_layer_outputs(video, threads, fusion="motion", prepare=lambda model: None, **keys):
    """What the first layer gives throughout `video`, and whether its Conv was run ahead."""
    model, outputs, ahead = model_with((-2, -1, 0), fusion), [], set()
    prepare(model)
    model.model.model[0].register_forward_hook(lambda *call: outputs.append(call[2].clone()))
    model.add_callback("on_predict_batch_start", lambda predictor: ahead.add(predictor.dataset.convolved is not None))
    model.predict(coded_frames(1), **keys)  # setting up resets the threads
    outputs.clear()
    ahead.clear()
    torch.set_num_threads(threads)
    model.predict(video, **keys)
    return outputs, ahead


def run_twice(model):
    def rehearse(layer, args):
        layer.forward(*args)

    model.model.model[0].act = torch.nn.SiLU(inplace=True)  # as in a loaded checkpoint
    model.model.model[0].register_forward_pre_hook(rehearse)


def mirror(model):
    model.model.model[0].conv.register_forward_pre_hook(lambda _, args: args[0].flip(2))


@pytest.mark.parametrize(
    "keys",
    [
        pytest.param({}, id="plain"),
        pytest.param({"batch": 5}, id="batches"),
        pytest.param({"augment": True}, id="augmented"),
        pytest.param({"visualize": True}, id="visualized"),
        pytest.param({"fusion": "grouped"}, id="grouped"),
        pytest.param({"prepare": run_twice}, id="run twice"),
        pytest.param({"prepare": mirror}, id="input replaced"),
    ],
)
def test_one_torch_thread_runs_the_first_conv_ahead_to_the_same_outputs(coded_video, keys):
    (early, was_ahead), (usual, was_ahead_with_two) = (first_layer_outputs(coded_video, n, **keys) for n in (1, 2))
    assert (was_ahead, was_ahead_with_two) == ({True}, {False})
    assert len({row.sum().item() for output in usual for row in output}) >= 12, "the frames cannot be told apart"
    torch.testing.assert_close(early, usual)


@pytest.mark.parametrize("keys", [{}, {"batch": 5}, {"vid_stride": 2}, {"fusion": "superframe"}], ids=str)
def test_with_no_core_to_spare_nothing_works_ahead_and_the_outputs_are_the_same(coded_video, monkeypatch, keys):
    ahead, _ = first_layer_outputs(coded_video, 2, **keys)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    monkeypatch.delattr("ultralytics_temporal.engine.loader.read_ahead")
    torch.testing.assert_close(first_layer_outputs(coded_video, 2, **keys)[0], ahead)


@pytest.mark.parametrize("step", ["preprocess", "inference"])
def test_an_input_that_a_subclass_changes_in_place_is_convolved_as_changed(coded_video, step):
    wipe = {
        "preprocess": lambda self, images: TemporalDetectionPredictor.preprocess(self, images).zero_(),
        "inference": lambda self, stack: TemporalDetectionPredictor.inference(self, stack.zero_()),
    }
    wiping = type("Wiping", (TemporalDetectionPredictor,), {step: wipe[step]})
    outputs, _ = first_layer_outputs(coded_video, 1, predictor=wiping)
    assert len(outputs) == 12
    assert all(torch.equal(output, outputs[0]) for output in outputs)
