"""INT8 that keeps a window's signal. It is faint and rare, and stock's quantisation loses it in two places:

- The first Conv's weights cancel between frames, which rounding them undoes. So that Conv stays in float.
- OpenVINO sets each activation's range by typical frames, which clips the few strong responses to a small mover.
  So ranges cover everything that calibration saw, as they do in ONNX Runtime.
"""

from collections.abc import Callable, Iterable
from typing import Any

from torch import nn


def restore_first_conv(onnx_file: str, conv: nn.Conv2d) -> None:
    """With its input and its bias in float too, ONNX Runtime gives it a kernel that is several times faster."""
    import onnx

    model = onnx.load(onnx_file)
    stem = next(node for node in model.graph.node if node.op_type == "Conv")
    floats = {f"first_conv_float_{name}": value.detach().cpu().numpy() for name, value in conv.named_parameters()}
    stem.input[1:] = floats
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in floats.items())
    maker = {node.output[0]: node for node in model.graph.node}
    dequantize = maker[stem.input[0]]
    quantize = maker[dequantize.input[0]]
    dequantize.CopyFrom(onnx.helper.make_node("Identity", quantize.input[:1], dequantize.output))
    model.graph.node.remove(quantize)
    onnx.save(model, onnx_file)


def quantize_openvino(model: Any, batches: Iterable[Any], to_input: Callable[[Any], Any], transformer: bool) -> Any:
    """As in stock, the head and the sigmoids stay in float too."""
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    nodes = [(node.get_type_name(), node.get_friendly_name()) for node in model.get_ordered_ops()]
    head = [name for kind, name in nodes if kind == "Sigmoid"][-1].partition("/")[0]
    kept = [name for kind, name in nodes if kind == "Sigmoid" or name.startswith((f"{head}/", f"{head}.dfl"))]
    kept.append(next(name for kind, name in nodes if kind.endswith("Convolution")))
    data = nncf.Dataset(batches, to_input)
    return nncf.quantize(
        model,
        data,
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=data.get_length(),
        model_type=nncf.ModelType.TRANSFORMER if transformer else None,
        ignored_scope=nncf.IgnoredScope(names=kept),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX
        ),
    )
