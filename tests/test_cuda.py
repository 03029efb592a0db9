"""Mixed-precision training, and prediction with the history on the device. These need a GPU."""

import pytest
import torch
import ultralytics
from helpers import LEARN, TINY, decode, expected, model_with, record_inputs

from ultralytics_temporal import YOLO

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(autouse=True)
def _nothing_to_download(tmp_path, monkeypatch):
    """Stock tries mixed precision out on yolo26n.pt."""
    ultralytics.YOLO("yolo26n.yaml").save(tmp_path / "yolo26n.pt")
    monkeypatch.setattr("ultralytics.utils.WEIGHTS_DIR", tmp_path)


def test_mixed_precision_learns_motion_and_the_cpu_agrees(decoy_data):
    model = YOLO(TINY)
    on_gpu = model.train(data=decoy_data, **LEARN | {"samples": 4000, "device": 0, "workers": 3}).box.map50
    assert model.trainer.amp
    assert (model.trainer.train_loader.num_workers, model.trainer.test_loader.num_workers) == (3, 2)
    assert on_gpu > 0.8
    validation = {"data": decoy_data, "plots": False, "workers": 0}
    assert YOLO(model.trainer.best).val(device=0, quantize=16, **validation).box.map50 == pytest.approx(
        on_gpu, abs=0.02
    )
    exported = YOLO(YOLO(model.trainer.best).export(format="torchscript", device=0, quantize=16))
    assert exported.val(device=0, quantize=16, **validation).box.map50 == pytest.approx(on_gpu, abs=0.03)
    assert YOLO(model.trainer.best).val(device="cpu", **validation).box.map50 == pytest.approx(on_gpu, abs=0.02)


@pytest.mark.parametrize("quantize", [None, 16])
@pytest.mark.parametrize("fusion", ["motion", "grouped", "superframe"])
def test_prediction_feeds_the_declared_frames(coded_video, fusion, quantize):
    model = model_with((-3, 0, 1), fusion)
    stacks = record_inputs(model)
    model.predict(coded_video, device=0, quantize=quantize, batch=2)
    stacks.clear()  # stock warms a GPU up by running the first batch twice
    model.predict(coded_video, device=0, quantize=quantize, batch=2)
    assert {(stack.device.type, stack.dtype) for stack in stacks} == {("cuda", torch.half if quantize else torch.float)}
    assert [decode(stack.cpu(), 3)[1] for stack in stacks] == [expected(n, (-3, 0, 1), 12) for n in range(12)]
