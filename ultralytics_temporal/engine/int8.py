"""INT8 that keeps a window's signal. It is faint and rare, and stock's quantisation loses it in three places:

- The first Conv's weights cancel between frames, which rounding them undoes. So that Conv stays in float.
- In ONNX the head's scores and boxes are rounded to 256 levels. So the head stays in float, as it does in OpenVINO.
- OpenVINO sets each activation's range by typical frames, which clips the few strong responses to a small mover.
  So ranges cover everything that calibration saw, as they do in ONNX Runtime.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ultralytics.utils.export.onnx import onnx_calibration_reader

from ..files import atomic

_WEIGHTED = ("Conv", "Gemm", "MatMul")  # all that stock quantises in ONNX


def quantize_onnx(file: Path, batches: Iterable[Any], head_layer: int) -> None:
    import onnx
    from onnxruntime.quantization import quantize_static

    nodes = onnx.load(file).graph.node
    kept = [node.name for node in nodes if node.op_type not in _WEIGHTED or f"/model.{head_layer}/" in node.name]
    kept.append(next(node.name for node in nodes if node.op_type == "Conv"))
    with atomic(file) as scratch:
        quantize_static(file, scratch, onnx_calibration_reader(batches), nodes_to_exclude=kept)


def quantize_openvino(model: Any, batches: Iterable[Any], transformer: bool) -> Any:
    """As in stock, the sigmoids stay in float too."""
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    nodes = [(node.get_type_name(), node.get_friendly_name()) for node in model.get_ordered_ops()]
    head = [name for kind, name in nodes if kind == "Sigmoid"][-1].partition("/")[0]
    kept = [name for kind, name in nodes if kind == "Sigmoid" or name.startswith((f"{head}/", f"{head}.dfl"))]
    kept.append(next(name for kind, name in nodes if kind.endswith("Convolution")))
    data = nncf.Dataset(batches, lambda batch: batch["img"].numpy())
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
