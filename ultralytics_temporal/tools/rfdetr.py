"""RF-DETR on superframes: trained from the same data YAML, and run on video through the same window."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from ultralytics.cfg import get_save_dir
from ultralytics.engine.results import Results

from ..clips.ahead import read_ahead
from ..data.corpus import Corpus
from ..engine.file_reader import FileReader, found_files, listed_files
from ..engine.loader import batched
from ..engine.stacker import InputLayout, Stacker
from ..errors import TemporalError, one_of
from ..keys import Options, split_keys
from ..nn.metadata import KEY
from ..window import Window
from .superframes import write_data_set

SIZES = ("nano", "small", "medium", "large")


class RFDETR:
    """Roboflow's RF-DETR with three grey frames as its R, G and B.

    Args:
        model: A size from `SIZES`, or a checkpoint that `train` wrote.
        **config: RF-DETR's own model settings, such as `resolution`, or `pretrain_weights=None`.
    """

    def __init__(self, model: str | Path = "nano", **config: Any) -> None:
        try:
            import rfdetr
        except ImportError as error:
            raise _missing_extra() from error
        self.window: Window | None = None
        if Path(model).suffix:
            notes = torch.load(model, map_location="cpu", weights_only=True).get("args", {}).get("notes")
            if not isinstance(notes, dict) or KEY not in notes:
                raise TemporalError(f"The window of {model} is missing. Use a checkpoint that RFDETR.train wrote.")
            self.window = Window.from_metadata(json.loads(notes[KEY]), str(model))
            self.model = rfdetr.RFDETR.from_checkpoint(model, **config)
        else:
            self.model = getattr(rfdetr, f"RFDETR{one_of('model', model, SIZES).title()}")(**config)

    def train(self, data: str | Path, project: str | Path | None = None, name: str = "rfdetr", **kwargs: Any) -> Path:
        """Write `data` as superframes, train on them, and return the best checkpoint.

        Takes `step` or `offsets`, `label_step` and `fps`, and RF-DETR's own arguments such as `epochs` and `lr`.
        """
        keys: dict[str, Any] = {
            key: kwargs.pop(key) for key in ("step", "offsets", "label_step", "fps") if key in kwargs
        }
        corpus = Corpus.load(str(data), Options.from_keys(split_keys(keys)[0]))
        base = self.window and self.window.at_rate(corpus.training_rate)
        window = Window.from_keys({**keys, "fusion": "superframe"}, base).counted_at(corpus.training_rate)
        folder = get_save_dir(SimpleNamespace(project=project, name=name, task="detect", mode="", exist_ok=False))
        write_data_set(corpus, window, folder / "superframes", "coco", "png")
        notes = {KEY: json.dumps(window.to_metadata())}
        try:
            self.model.train(dataset_dir=str(folder / "superframes"), output_dir=str(folder), notes=notes, **kwargs)
        except ModuleNotFoundError as error:
            raise _missing_extra() from error
        self.window = window
        return folder / "checkpoint_best_total.pth"

    def predict(
        self, source: str | Path | Sequence[str | Path], conf: float = 0.25, batch: int = 1, vid_stride: int = 1
    ) -> Iterator[Results]:
        """Yield a result for each frame of videos or numbered images, with the plain frame as `orig_img`."""
        if self.window is None:
            raise TemporalError("This RF-DETR has not been trained on superframes. Call train, or load its checkpoint.")
        layout = InputLayout(lambda image: image, torch.device("cpu"), channels_last=True)  # RF-DETR resizes by itself
        reader = FileReader(self.window, lambda window: Stacker(window, layout), vid_stride, None)
        files = found_files(source) if isinstance(source, (str, Path)) else listed_files(source)
        names = dict(enumerate(self.model.class_names))
        with closing(read_ahead(batched(reader.stacks(files), batch))) as batches:
            for stacks in batches:
                found = self.model.predict([s.pixels / 255 for s in stacks], conf, include_source_image=False)
                for stack, detections in zip(stacks, found if isinstance(found, list) else [found], strict=True):
                    rows = np.column_stack([detections.xyxy, detections.confidence, detections.class_id])
                    boxes = torch.from_numpy(rows[detections.class_id < len(names)]).float()  # less "no object"
                    result = Results(stack.target.image, stack.target.path, names, boxes)
                    result.frame = stack.target.number
                    yield result


def _missing_extra() -> TemporalError:
    return TemporalError("RF-DETR needs the extra 'rfdetr'. Install it with: pip install 'rfdetr[train]>=1.11.2,<2'")
