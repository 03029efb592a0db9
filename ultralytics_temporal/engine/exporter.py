"""Exports that carry their window, and are calibrated on real windows."""

import json
import re
from copy import copy
from pathlib import Path
from typing import Any

from ultralytics.data import build_dataloader
from ultralytics.engine.exporter import Exporter
from ultralytics.utils import LOGGER

from ..data.corpus import Corpus
from ..data.dataset import TemporalDataset
from ..errors import TemporalError
from ..files import write_text
from ..keys import Options, split_keys
from ..nn.metadata import KEY, window_to_run
from ..nn.motion import refold
from ..window import Window

_CALIBRATION_WINDOWS = 300  # what Ultralytics recommends; more of one clip's frames add little


class TemporalExporter(Exporter):
    """Every format gets the window by one route: as JSON in the metadata that stock writes."""

    window: Window

    def __init__(self, overrides: dict[str, Any], _callbacks: Any = None, stretch: bool = False) -> None:
        self.keys, stock = split_keys(overrides)
        self._stretch = stretch
        super().__init__(overrides=stock, _callbacks=_callbacks)

    def __call__(self, model: Any) -> str:
        window = window_to_run(model, self.keys)
        assert window is not None
        self.window = window
        if self.args.quantize in (8, "w8a16") and not self.args.data:
            raise TemporalError("INT8 must be calibrated on real windows. Give data=clips.yaml.")
        return super().__call__(refold(model))

    def run_callbacks(self, event: str) -> None:
        if event == "on_export_start":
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
        dataset.channels_last = False  # calibrators hand the memory to their runtime as it is
        return build_dataloader(dataset, batch=min(args.batch, len(dataset)), workers=0, shuffle=False, drop_last=True)

    def export_openvino(self, *args: Any, **kwargs: Any) -> str:
        """Stock tells OpenVINO's Model API to reverse the channels, which on a stack would reverse time."""
        folder = super().export_openvino(*args, **kwargs)
        for xml in Path(folder).glob("*.xml") if len(self.window) > 1 else ():
            text = xml.read_text(encoding="utf-8")
            write_text(xml, re.sub(r'(<reverse_input_channels value=")\w+', r"\1NO", text))
        return folder
