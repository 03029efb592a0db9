"""Exports that carry their window, and are calibrated on real windows."""

import json
from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from torch.utils.data import DataLoader
from ultralytics.engine.exporter import Exporter
from ultralytics.utils import LOGGER
from ultralytics.utils.checks import check_requirements

from ..data.corpus import Corpus
from ..data.dataset import TemporalDataset
from ..errors import TemporalError
from ..keys import Options, split_keys
from ..nn.metadata import KEY, window_to_run
from ..nn.motion import refold
from ..window import Window
from .int8 import quantize_onnx, quantize_openvino
from .overlay import overlaid

_CALIBRATION_WINDOWS = 300  # what Ultralytics recommends; more of one clip's frames add little


class UnfitFormatError(TemporalError):
    """A format that cannot take this window, though others can."""


class TemporalExporter(Exporter):
    """Every format gets the window by one route: as JSON in the metadata that stock writes."""

    file: Path
    window: Window

    def __init__(self, overrides: dict[str, Any], _callbacks: Any = None, stretch: bool = False) -> None:
        self.keys, stock = split_keys(overrides)
        self._stretch = stretch
        super().__init__(overrides=stock, _callbacks=_callbacks)
        self._has_data = bool(self.args.data)  # where a format calibrates, stock fills in a set of still photographs

    def __call__(self, model: Any) -> str:
        window = window_to_run(model, self.keys)
        assert window is not None
        self.window = window
        return super().__call__(refold(model))

    def run_callbacks(self, event: str) -> None:
        if event == "on_export_start":  # stock has now settled the format and the precision
            self._check_can_take_window()
            self.metadata[KEY] = json.dumps(self.window.to_metadata())
        super().run_callbacks(event)

    def get_int8_calibration_dataloader(self, prefix: str = "") -> Any:
        options, args = Options.from_keys(self.keys), copy(self.args)
        corpus = Corpus.load(str(args.data), options, args.single_cls)
        split = args.split or "val"
        args.task, args.imgsz = "detect", self.imgsz  # only the pixels count
        layout = {"train": False, "rect": False, "batch": args.batch, "stride": 32, "stretch": self._stretch}
        dataset = TemporalDataset(corpus, split, self.window, options, args, most=_CALIBRATION_WINDOWS, **layout)
        LOGGER.info(f"{prefix} calibrating INT8 on {len(dataset)} windows of {args.data}")
        order = [index % len(dataset) for index in range(max(len(dataset), args.batch))]  # whole batches only

        def collate(samples: list[dict[str, Any]]) -> dict[str, Any]:
            return {"img": dataset.collate_fn(samples)["img"] / 255}

        return DataLoader(dataset, args.batch, sampler=order, collate_fn=collate, drop_last=True)

    def export_onnx(self, *args: Any, **kwargs: Any) -> str:
        export = partial(super().export_onnx, *args, **kwargs)
        if self.args.format != "onnx" or self.args.quantize != 8 or self.qat or len(self.window) == 1:
            return export()
        file, batches = self._export_for_int8(export)
        quantize_onnx(Path(file), batches, len(self.model.model) - 1)
        return file

    def export_openvino(self, *args: Any, **kwargs: Any) -> str:
        export = partial(super().export_openvino, *args, **kwargs)
        if len(self.window) == 1:
            return export()
        if int8 := self.args.quantize == 8:
            check_requirements("nncf>=2.14.0")
        folder, batches = self._export_for_int8(export) if int8 else (export(), ())
        import openvino

        core, xml = openvino.Core(), Path(folder, self.file.stem + ".xml")
        core.set_property({"ENABLE_MMAP": False})  # the files are about to be replaced
        model = core.read_model(xml)
        if int8:
            model = quantize_openvino(model, batches, self.metadata["head"] == "RTDETRDecoder")
        model.set_rt_info(False, ["model_info", "reverse_input_channels"])  # on a stack, that would reverse time
        openvino.save_model(model, xml, compress_to_fp16=False)
        return folder

    def _export_for_int8(self, export: Callable[[], str]) -> tuple[str, Any]:
        """The float model, written under the INT8 name, and the batches to calibrate it on."""
        batches = self.get_int8_calibration_dataloader()  # first, so that bad data leaves an earlier export as it was
        self.file = self.file.with_stem(f"{self.file.stem}_int8")
        with overlaid(self.args, quantize=None):
            return export(), batches

    def _check_can_take_window(self) -> None:
        args, window = self.args, self.window
        calibrated = args.quantize in (8, "w8a16") and args.data
        if calibrated and args.format in ("axera", "deepx", "rknn") and len(window) > 1:
            raise UnfitFormatError(
                f"Ultralytics calibrates INT8 for format={args.format} on single images, which cannot show a window "
                f"({window}). Export format=onnx, and convert that with the vendor's own tools."
            )
        if calibrated and not self._has_data:
            raise TemporalError("INT8 must be calibrated on real windows. Give data=clips.yaml.")
        if args.format in ("coreml", "mlmodel") and window.channels > 3 and not args.dynamic:
            raise UnfitFormatError(
                f"A static Core ML model takes an image, which cannot hold {window.channels} channels ({window}). "
                "Give dynamic=True, or train with fusion=superframe."
            )
