import ast
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import torch
import ultralytics
from helpers import QUICK, coded_frames, decode, expected, model_with, write_coded_images
from ultralytics.nn.autobackend import AutoBackend

from ultralytics_temporal import YOLO, TemporalError, Window
from ultralytics_temporal.cli import main
from ultralytics_temporal.engine.exporter import TemporalExporter
from ultralytics_temporal.tools.demo_clips import Scene


@pytest.fixture
def clip():
    Scene(np.random.default_rng(9), 8).save(video := Path("unseen.mp4"))
    return video


def best_boxes(results):
    return torch.stack([result.boxes.data[0] for result in results])


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"format": "torchscript"}, 0.005),
        ({"format": "onnx"}, 0.005),
        ({"format": "onnx", "dynamic": True}, 0.005),
        ({"format": "onnx", "imgsz": [160, 256], "batch": 2}, 0.005),
        ({"format": "onnx", "quantize": 16}, 0.01),
        ({"format": "onnx", "quantize": 8}, 0.03),
        ({"format": "onnx", "quantize": 8, "dynamic": True}, 0.03),
        ({"format": "openvino", "dynamic": True}, 0.02),  # it computes in bfloat16 where the CPU can
        ({"format": "openvino", "quantize": 16}, 0.02),
        ({"format": "openvino", "quantize": 8}, 0.03),
        ({"format": "ncnn"}, 0.02),
    ],
    ids=str,
)
def test_an_export_validates_predicts_and_tracks_with_no_further_keys(ball_model, decoy_data, clip, options, tolerance):
    calibration = {"data": decoy_data} if options.get("quantize") == 8 else {}
    exported = YOLO(ball_model.export(**options, **calibration))
    assert exported.window == Window((-2, -1, 0))
    common = {"data": decoy_data, "plots": False, "imgsz": options.get("imgsz", 256)}
    rect = options.get("dynamic", False) or "imgsz" in options
    reference = ball_model.val(**common | {"imgsz": 256}, rect=rect).box.map50
    assert reference > 0.8
    assert exported.val(**common).box.map50 == pytest.approx(reference, abs=tolerance)
    theirs, ours = (model.predict(clip, conf=0.01, batch=2, rect=rect, imgsz=256) for model in (ball_model, exported))
    assert torch.allclose(best_boxes(ours[1:])[:, :4], best_boxes(theirs[1:])[:, :4], atol=3)
    assert exported.track(clip, tracker="bytetrack.yaml", imgsz=256)[-1].frame == 7


@pytest.mark.parametrize(("format", "name"), [("mnn", "model.mnn"), ("triton", "http://127.0.0.1/model")])
def test_a_window_that_only_the_runtime_can_read_is_validated_with(coded_data, monkeypatch, format, name):
    """ONNX Runtime stands in. A superframe has three channels, so nothing would fail if it were missed."""
    file, backends, validators = (
        model_with((-1, 0, 1), "superframe").export(format="onnx"),
        AutoBackend._BACKEND_MAP,
        [],
    )
    Path("model.mnn").touch()
    monkeypatch.setattr("ultralytics.utils.triton.TritonRemoteModel", lambda _: SimpleNamespace(metadata=None))
    model = YOLO(name, task="detect")  # which needs no runtime yet
    monkeypatch.setitem(backends, format, lambda _, **options: backends["onnx"](file, **options))
    model.add_callback("on_val_end", validators.append)
    model.val(data=coded_data, plots=False)
    assert model.window == validators[0].dataloader.dataset.window == Window((-1, 0, 1), "superframe")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "onnx", "quantize": 8}, "real windows"),
        ({"format": "edgetpu"}, "real windows"),  # which is always INT8
        ({"format": "rknn", "name": "rk3588", "quantize": 8, "data": "clips.yaml"}, "on single images"),
        ({"format": "axera", "data": "clips.yaml"}, "on single images"),
        ({"format": "Apple"}, "cannot hold 6 channels.* dynamic=True"),
    ],
    ids=str,
)
def test_an_export_that_would_not_see_the_window_is_refused(options, message):
    with pytest.raises(TemporalError, match=message):
        model_with((-1, 0)).export(**options)


def test_int8_is_calibrated_on_real_windows_laid_out_as_planes(coded_data, monkeypatch):
    batches = []
    monkeypatch.setattr(
        TemporalExporter, "export_onnx", lambda self: batches.extend(self.get_int8_calibration_dataloader())
    )
    model_with((-3, 0, 1)).export(format="onnx", quantize=8, data=coded_data, imgsz=64)
    assert all(batch["img"].is_contiguous() for batch in batches)
    assert [decode(batch["img"][0], 3) for batch in batches[:12]] == [
        (0, expected(n, (-3, 0, 1), 12)) for n in range(12)
    ]


def test_openvino_does_not_declare_reversed_channels(ball_model):
    import openvino

    xml = next(Path(ball_model.export(format="openvino")).glob("*.xml"))
    assert openvino.Core().read_model(xml).get_rt_info(["model_info", "reverse_input_channels"]).astype(bool) is False


def test_the_onnx_example_needs_neither_torch_nor_ultralytics_and_finds_the_same_boxes(ball_model, clip):
    file, example = ball_model.export(format="onnx"), Path(__file__).parents[1] / "examples" / "onnx_video.py"
    code = f"import runpy, sys; sys.modules.update(torch=None, ultralytics=None); runpy.run_path({str(example)!r})"
    printed = subprocess.run(
        [sys.executable, "-c", code, file, clip], capture_output=True, text=True, check=True
    ).stdout
    results = YOLO(file).predict(clip)
    assert sum(map(len, results)) >= 5
    for line, result in zip(printed.splitlines(), results, strict=True):
        found = ast.literal_eval(line.removeprefix(f"frame {result.frame}: "))
        assert [score for _, score, _ in found] == pytest.approx(result.boxes.conf.tolist(), abs=2e-3)
        assert [box[0] for *_, box in found] == pytest.approx(result.boxes.xyxy[:, 0].tolist(), abs=0.1)


def test_an_export_whose_window_is_missing_newer_or_wrong_is_refused(ball_model, decoy_data, clip):
    file = ball_model.export(format="onnx")
    for change, message in (({"version": 2}, "Upgrade"), ({"offsets": [-1, 0]}, "first Conv takes 9")):
        graph = onnx.load(file)
        entry = next(entry for entry in graph.metadata_props if entry.key == "temporal")
        entry.value = json.dumps(json.loads(entry.value) | change)
        onnx.save(graph, "changed.onnx")
        with pytest.raises(TemporalError, match=f"changed.onnx.*{message}"):
            YOLO("changed.onnx")
    windowless = YOLO(ultralytics.YOLO(ball_model.ckpt_path).export(format="onnx"))
    for run in (lambda: windowless.predict(clip), lambda: windowless.val(data=decoy_data)):
        with pytest.raises(TemporalError, match="its window is missing"):
            run()


@pytest.mark.parametrize("fusion", ["motion", "grouped", "superframe"])
def test_format_stock_is_an_ordinary_checkpoint_that_sees_a_still_clip(coded_data, fusion):
    model = model_with((-1, 0, 1), fusion)
    model.train(data=coded_data, **QUICK)
    main(["export", f"model={model.trainer.best}", "format=stock"])
    single = ultralytics.YOLO(model.trainer.wdir / "best_single_frame.pt")
    assert "temporal" not in single.model.yaml
    assert "Single-frame" in single.ckpt["description"]
    assert not {"train_metrics", "train_results", "best_fitness"} & single.ckpt.keys()
    write_coded_images(Path(), [3])
    still, image = (each.predict("f3.png", conf=1e-6, max_det=1)[0].boxes.conf for each in (model, single))
    assert image.item() == pytest.approx(still.item(), rel=0.02)
    assert len(single.predict(coded_frames(2))) == 2


def test_benchmark_gives_real_scores(ball_model, decoy_data):
    score = ball_model.val(data=decoy_data, rect=False, plots=False).box.map
    for format in ("-", "onnx"):
        row = ball_model.benchmark(data=decoy_data, format=format, verbose=0.1)[0]
        assert (row["Status❔"], float(row["metrics/mAP50-95(B)"])) == ("✅", pytest.approx(score, abs=0.005))
    with pytest.raises(AssertionError, match="under the floor"):
        ball_model.benchmark(data=decoy_data, format="-", verbose=0.999)


def test_benchmark_goes_on_past_a_format_that_cannot_take_the_window(coded_data):
    table = model_with((-1, 0)).benchmark(data=coded_data, format="coreml", imgsz=64, verbose=True)
    assert table["Status❔"] == ["❌"]


def test_info_counts_a_grouped_stem():
    assert model_with((-2, -1, 0), "grouped").info()[3] > model_with((-2, -1, 0)).info()[3] > 0


def test_int8_leaves_the_first_conv_and_the_head_in_float(ball_model, decoy_data):
    import openvino

    options = {"quantize": 8, "data": decoy_data, "label_step": 16}
    graph = onnx.load(ball_model.export(format="onnx", **options)).graph
    floats = {tensor.name for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT}
    convs = [node for node in graph.node if node.op_type == "Conv"]
    assert [set(conv.input[1:]) <= floats for conv in [*convs[:3], convs[-2]]] == [True, False, False, True]
    assert "QuantizeLinear" not in [node.op_type for node in graph.node if "images" in node.input]
    model = openvino.Core().read_model(next(Path(ball_model.export(format="openvino", **options)).glob("*.xml")))
    convs = [node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution"]
    assert [conv.input_value(1).get_node().get_type_name() == "Constant" for conv in convs[:3]] == [True, False, False]
