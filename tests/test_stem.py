import io
from copy import deepcopy

import numpy as np
import pytest
import torch
from helpers import TINY
from ultralytics.nn.tasks import DetectionModel

from ultralytics_temporal import YOLO, TemporalError, Window
from ultralytics_temporal.nn.cost import parameters_and_gflops
from ultralytics_temporal.nn.head_start import start_boxes_at
from ultralytics_temporal.nn.motion import GAIN, MotionConv, unfold
from ultralytics_temporal.nn.stem import set_window


def pretrained(cfg=TINY, seed=0):
    """A model whose BatchNorms have seen data, so that its output depends on its input as a trained one's does."""
    torch.manual_seed(seed)
    model = DetectionModel(cfg, nc=1, verbose=False)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum, module.eps = 1.0, 0.01
            module.weight.data.uniform_(0.2, 0.5)
    model(torch.rand(8, 3, 64, 64))
    return model.eval()


def with_window(source, window):
    model = deepcopy(source)
    set_window(model, window)
    return model.eval()


def output(model, stack):
    with torch.no_grad():
        raw = model(stack)[1]
    raw = raw.get("one2many", raw)
    return torch.cat([raw["boxes"], raw["scores"]], dim=1)


def still(image, window):
    return (image[:, :1] if window.gray else image).repeat(1, len(window), 1, 1)


@pytest.mark.parametrize("cfg", ["yolov5n.yaml", "yolov8n.yaml", "yolo11n.yaml", "yolo26n.yaml"])
def test_a_freshly_widened_model_equals_its_source_on_a_still_clip(cfg):
    source, image = pretrained(cfg), torch.rand(2, 3, 64, 64)
    assert (output(source, image) - output(source, image.flip(0))).abs().max() > 0.01
    for window in [Window((-2, -1, 0), fusion) for fusion in ("early", "grouped", "motion")] + [Window((0, -3, 5, 1))]:
        assert (output(with_window(source, window), still(image, window)) - output(source, image)).abs().max() < 1e-4


@pytest.mark.parametrize("fusion", ["early", "grouped", "motion"])
def test_real_pretrained_weights_survive_widening(shared, fusion):
    source, image = YOLO(shared / "weights" / "coco-body-v5n.pt").model, torch.rand(1, 3, 64, 64)
    window = Window(tuple(range(-6, 1)), fusion)
    assert (output(with_window(source, window), still(image, window)) - output(source, image)).abs().max() < 1e-4


def test_the_starts_are_the_papers_and_the_articles():
    source = pretrained()
    first, second = (source.model[layer].conv.weight for layer in (0, 1))
    early, grouped = (with_window(source, Window((-2, -1, 0), fusion)).model for fusion in ("early", "grouped"))
    assert torch.equal(early[0].conv.weight, first.repeat(1, 3, 1, 1) / 3)
    assert torch.equal(grouped[0].conv.weight, first.repeat(3, 1, 1, 1))
    assert torch.equal(grouped[1].conv.weight, second.repeat(1, 3, 1, 1) / 3)
    assert torch.equal(with_window(source, Window((-1, 0, 1), "superframe")).model[0].conv.weight, first)


KINDS = [
    Window((0,)),
    Window((-2, -1, 0)),
    Window((-3, 0, 1, 2), gray=True),
    Window((-1, 0), "early"),
    Window((-2, -1, 0), "grouped"),
    Window((0, 1), "grouped", gray=True),
    Window((-1, 0, 1), "superframe"),
]


@pytest.mark.parametrize("old", KINDS, ids=str)
def test_any_window_becomes_any_other_with_the_same_output_on_a_grey_still(old):
    source, image = pretrained(), torch.rand(2, 1, 64, 64).repeat(1, 3, 1, 1)
    for new in KINDS:
        model = pretrained(seed=1)
        model.load(before := with_window(source, old), verbose=False)
        set_window(model, new, before)
        assert (output(model.eval(), still(image, new)) - output(source, image)).abs().max() < 1e-4, new


@pytest.mark.parametrize("fusion", ["motion", "early", "grouped"])
def test_a_wider_step_keeps_what_was_learnt_about_each_neighbour(fusion):
    trained = with_window(pretrained(), Window((-2, -1, 0), fusion))
    trained.model[0].conv.weight.data.normal_(0, 0.1)
    stack = torch.rand(1, 9, 64, 64)
    reordered = torch.cat(stack.chunk(3, dim=1)[::-1], dim=1)
    moved = with_window(trained, Window((0, -3, -6), fusion))
    assert torch.allclose(output(moved, reordered), output(trained, stack), atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])  # folding the weights, and subtracting the frames
def test_motion_trains_on_the_target_and_amplified_differences(dtype):
    conv = MotionConv(torch.nn.Conv2d(9, 4, 3, bias=False), Window((-1, 0, 1))).to(dtype)
    before, target, after = (stack := torch.rand(1, 9, 8, 8, dtype=dtype)).chunk(3, dim=1)
    seen = torch.cat([GAIN * (target - before), target, GAIN * (target - after)], dim=1)
    assert torch.allclose(conv(stack), torch.nn.functional.conv2d(seen, conv.weight), atol=1e-5)


def test_pickling_folds_motion_into_a_stock_conv_and_loading_unfolds_it():
    window = Window((-2, -1, 0))
    model = with_window(pretrained(), window)
    unfold(model, window)
    weight = model.model[0].conv.weight.data.normal_(0, 0.05).clone()
    assert type(deepcopy(model).model[0].conv) is MotionConv

    torch.save(model, file := io.BytesIO())
    assert b"ultralytics_temporal" not in file.getvalue()
    folded, stack = torch.load(io.BytesIO(file.getvalue()), weights_only=False), torch.rand(2, 9, 64, 64)
    assert type(folded.model[0].conv) is torch.nn.Conv2d
    assert (output(folded, stack) - output(model, stack)).abs().max() < 1e-4

    model.model[0].conv.weight.data.zero_()
    model.load_state_dict(folded.state_dict())
    assert torch.allclose(model.model[0].conv.weight, weight, atol=1e-6)


def test_a_grouped_stem_of_32_frames_is_built_whole_and_costed():
    source = pretrained("yolo11n.yaml")
    grouped = with_window(source, Window(tuple(range(-31, 1)), "grouped"))
    (parameters, gflops), (base_parameters, base_gflops) = (parameters_and_gflops(m, 64) for m in (grouped, source))
    assert parameters - base_parameters == 31 * (16 * 27 + 16 + 32 * 16 * 9)
    assert gflops - base_gflops == pytest.approx(31 * 2 * (16 * 27 * 32**2 + 32 * 16 * 9 * 16**2) / 1e9, rel=0.02)


def test_a_fused_model_is_refused():
    with pytest.raises(TemporalError, match="unfused"):
        set_window(pretrained().fuse(verbose=False), Window((-1, 0)))


@pytest.mark.parametrize(("cfg", "width", "thousands"), [("yolov7-tiny.yaml", 896, 6006), ("yolov7.yaml", 1792, 36479)])
def test_the_yolov7_bodies_have_the_papers_parameter_count(cfg, width, thousands):
    layers = YOLO(cfg).model.fuse(verbose=False).model
    anchor_head = 3 * 6 * (width + 3)  # three anchors with six outputs, on three levels
    assert (sum(p.numel() for p in layers[:-1].parameters()) + anchor_head) // 1000 == thousands


def test_only_an_untrained_head_is_started_at_the_size_of_small_objects():
    model = DetectionModel("yolov8n.yaml", nc=1, verbose=False).eval()

    def side():
        return model(torch.zeros(1, 3, 64, 64))[0][0, 2:4].mean().item()

    stock = side()
    start_boxes_at(model, np.array([200]))
    assert side() == stock > 100
    start_boxes_at(model, np.array([16]))
    assert side() == pytest.approx(16, abs=0.5)
    start_boxes_at(model, np.array([30]))
    assert side() == pytest.approx(16, abs=0.5)
