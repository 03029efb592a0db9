"""Validation on windows. The metrics are stock's."""

from typing import TYPE_CHECKING, Any

from ultralytics.engine.validator import BaseValidator

from ..data.corpus import Corpus, holds_clips, uses_clip_keys
from ..data.dataset import TemporalDataset
from ..data.spec import stock_readable
from ..files import find_cfg
from ..keys import Options, split_keys
from ..nn.metadata import check_needs_no_window, window_to_run
from ..window import SINGLE_FRAME, Window
from .plots import with_target_frames

_Base: Any = BaseValidator if TYPE_CHECKING else object


class TemporalValidator(_Base):
    """A mixin for a task's Validator. With an ordinary model and data that stock reads, it changes nothing."""

    stretch = False  # whether the model takes frames stretched to a square

    def __init__(self, dataloader: Any = None, save_dir: Any = None, args: Any = None, _callbacks: Any = None) -> None:
        self.keys, stock = split_keys(None if args is None else dict(args))
        self._model: Any = None
        self.options = Options.from_keys(self.keys)
        self.window: Window | None = getattr(getattr(dataloader, "dataset", None), "window", None)
        super().__init__(dataloader, save_dir, stock, _callbacks)
        self.args.data = self._data_file = find_cfg(self.args.data, "datasets")

    def __call__(self, trainer: Any = None, model: Any = None, **kwargs: Any) -> Any:
        if self.dataloader is None:
            self._model = model or self.args.model
            self.window = window_to_run(self._model, self.keys)
        with stock_readable(self.args):
            return super().__call__(trainer, model, **kwargs)

    @property
    def data(self) -> Any:
        return self._data

    @data.setter
    def data(self, data: Any) -> None:
        """Stock warms the model up with the `channels` of the data YAML, which it reads anew on every call."""
        self._data = {**data, "channels": self.window.channels} if data and self.window else data

    def build_dataset(self, img_path: str, mode: str = "val", batch: int | None = None) -> Any:
        split = self.args.split or "val"
        if self.window is None:
            if not (self.keys or uses_clip_keys(self.data) or holds_clips(self.data, split)):
                return super().build_dataset(img_path, mode, batch)
            check_needs_no_window(self._model)
            self.window = SINGLE_FRAME
        corpus = Corpus(self.data, str(self._data_file), self.options, self.args.single_cls, self.args.task)
        layout = {"rect": self.args.rect, "batch": batch, "stride": self.stride, "stretch": self.stretch}
        return TemporalDataset(corpus, split, self.window, self.options, self.args, train=False, **layout)

    def update_metrics(self, preds: Any, batch: dict[str, Any]) -> None:
        super().update_metrics(preds, with_target_frames(batch, self.window) if self.args.visualize else batch)

    def plot_val_samples(self, batch: dict[str, Any], ni: int) -> None:
        super().plot_val_samples(with_target_frames(batch, self.window), ni)

    def plot_predictions(self, batch: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        super().plot_predictions(with_target_frames(batch, self.window), *args, **kwargs)
