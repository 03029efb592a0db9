"""Training on windows. The loop, the loss and the optimizer are stock's."""

import math
from copy import deepcopy
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import torch
from ultralytics.engine.trainer import BaseTrainer
from ultralytics.nn.autobackend import check_class_names
from ultralytics.nn.tasks import yaml_model_load
from ultralytics.utils import DEFAULT_CFG, LOGGER, RANK, YAML
from ultralytics.utils.torch_utils import unwrap_model

from ..data.auto_step import choose_step
from ..data.corpus import Corpus, holds_clips, uses_clip_keys
from ..data.dataset import TemporalDataset
from ..data.samples import list_samples
from ..data.spec import DataYamlError, stock_readable
from ..errors import TemporalError
from ..files import atomic, find_cfg
from ..keys import Options, split_keys, window_keys
from ..nn.head_start import silence_coarsest_level, start_boxes_at
from ..nn.metadata import KEY, metadata_of, window_of, window_to_run
from ..nn.motion import unfold
from ..nn.stem import set_window
from ..window import SINGLE_FRAME, Window
from .overlay import overlaid
from .plots import plot_windows, with_target_frames
from .validator import TemporalValidator

_Base: Any = BaseTrainer if TYPE_CHECKING else object
_START_EVENTS = ("on_pretrain_routine_start", "on_pretrain_routine_end", "on_train_start")
_CHANGEABLE_ON_RESUME = ("cache_dir", "cache_limit")


class TemporalTrainer(_Base):
    """A mixin for a task's Trainer. With no temporal key, an ordinary model and stock data, it changes nothing.

    The window and the options ride in `model.yaml`, the one place that survives EMA, checkpoints, resume and DDP.
    """

    validator_class: type[TemporalValidator]

    def __init__(self, cfg: Any = DEFAULT_CFG, overrides: dict[str, Any] | None = None, _callbacks: Any = None) -> None:
        self.keys, overrides = split_keys(overrides)
        self.options = Options.from_keys(self.keys)
        self.window: Window | None = None
        for key, folder in (("data", "datasets"), ("model", "models")):
            if key in overrides:
                overrides[key] = find_cfg(overrides[key], folder)
        super().__init__(cfg, overrides, _callbacks)

    def run_callbacks(self, event: str) -> None:
        """Loggers record `args` as a run starts, so the temporal keys stand there for that moment."""
        resolved = self.window.to_keys() | self.options.to_keys() if self.window else {}
        with overlaid(self.args, **self.keys | resolved if event in _START_EVENTS else {}):
            super().run_callbacks(event)

    def get_dataset(self) -> dict[str, Any]:
        try:
            with stock_readable(self.args):
                return super().get_dataset()
        except RuntimeError as error:
            raise DataYamlError(str(error)) from error

    @cached_property
    def corpus(self) -> Corpus:
        data = self.data
        if self.args.single_cls:  # stock has replaced the names, by which labels still give their class
            data = {**data, "names": check_class_names(YAML.load(self.args.data).get("names") or data["names"])}
        return Corpus(data, str(self.args.data), self.options, self.args.single_cls, self.args.task)

    def train(self) -> None:
        if self.ddp and self.keys and not self.resume:
            self.setup_model()  # the other processes get the model but not the keys
        super().train()

    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        cfg = deepcopy(cfg) if isinstance(cfg, dict) else yaml_model_load(cfg)
        stored = cfg.pop(KEY, None) or metadata_of(weights)
        if self.resume:
            fixed_keys = {key: value for key, value in self.keys.items() if value != "auto"}
            window = window_to_run(weights, fixed_keys) if stored else None
            self._resume_options(stored.get("options", {}) if stored else {})
        else:
            window = self._choose_window(Window.from_metadata(stored, self.args.model) if stored else None)
        if window is None:
            return super().get_model(cfg, weights, verbose)
        self._check_can_take(window)
        model = super().get_model(cfg, weights, verbose)
        set_window(model, window, weights, moving_camera=bool(self.options.shake))
        model.yaml[KEY]["options"] = self.options.to_keys()
        return model

    def setup_model(self) -> Any:
        checkpoint = super().setup_model()
        self.window = window_of(self.model)
        if self.window is None:
            return checkpoint
        self.options = Options.from_keys(metadata_of(self.model).get("options", {}))
        unfold(self.model, self.window)
        if RANK in (-1, 0):
            rate = f" at {self.window.fps:.3g} fps" if self.window.fps else ""
            LOGGER.info(f"Window: {self.window}{rate}, {self.window.channels} channels")
            with atomic(self.save_dir / "args.yaml") as scratch:  # so that `cfg=args.yaml` repeats the run
                YAML.save(scratch, {**vars(self.args), **self.window.to_keys(), **self.options.to_keys()})
        return checkpoint

    def auto_imgsz(self) -> int:
        """Stock reads the size of the source from a dataset's labels, but ours hold that of the cached frames."""
        if self.window is None:
            return super().auto_imgsz()
        samples = list_samples(self.corpus, "train", self.window, lambda shape: shape)
        labels = [{"bboxes": sample.boxes[:, 1:], "shape": sample.frames.shape} for sample in samples]
        with overlaid(self, build_dataset=lambda *_, **__: SimpleNamespace(labels=labels)):
            return super().auto_imgsz()

    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> Any:
        if self.window is None:
            return super().build_dataset(img_path, mode, batch)
        train = mode == "train"
        stride = max(int(unwrap_model(self.model).stride.max()), 32)
        layout: dict[str, Any] = {"train": train, "rect": self.args.rect or not train, "batch": batch, "stride": stride}
        split = "train" if train else self.args.split
        layout["stretch"] = self.validator_class.stretch
        return TemporalDataset(self.corpus, split, self.window, self.options, self.args, **layout)

    def get_dataloader(self, dataset_path: str, batch_size: int = 16, rank: int = 0, mode: str = "train") -> Any:
        """Each validation worker holds two batches of whole windows, so there are fewer, to take stock's memory."""
        frames = self.window.channels / 3 if self.window and mode == "val" else 1
        with overlaid(self.args, workers=math.ceil(self.args.workers / max(frames, 1))):
            return super().get_dataloader(dataset_path, batch_size, rank, mode)

    def _model_train(self) -> None:
        if self.window and self.epoch == 0 and len(sides := self.train_loader.dataset.object_sides()):
            start_boxes_at(unwrap_model(self.model), sides)
            if self.options.crop:
                silence_coarsest_level(unwrap_model(self.model), sides)
        super()._model_train()

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        if self.window and self.device.type == "cpu":  # where this layout is quicker to convolve
            batch["img"] = batch["img"].contiguous(memory_format=torch.channels_last)
        crop = getattr(self.train_loader.dataset, "crop", None) if self.args.multi_scale else None
        with overlaid(self.args, **{"imgsz": crop} if crop else {}):  # `multi_scale` varies the crop's size
            return super().preprocess_batch(batch)

    def save_model(self) -> Any:
        """Stock writes over last.pt in place, so a kill at that moment would take the run with it."""
        last, best = (file.with_name(f".{file.name}.part") for file in (self.last, self.best))
        best.unlink(missing_ok=True)  # a killed run may have left part of one
        with overlaid(self, last=last, best=best):
            saved = super().save_model()
        for scratch, file in ((best, self.best), (last, self.last)):  # last.pt marks the epoch as done
            if scratch.exists():
                scratch.replace(file)
        return saved

    def get_validator(self) -> Any:
        if self.window is None:
            return super().get_validator()
        args = {**vars(self.args), **self.options.to_keys()}
        return self.validator_class(self.test_loader, save_dir=self.save_dir, args=args, _callbacks=self.callbacks)

    def plot_training_samples(self, batch: dict[str, Any], ni: int) -> None:
        if self.window and len(self.window) > 1 and ni == self.plot_idx[0]:
            plot_windows(batch, self.window, file := self.save_dir / "train_windows.jpg")
            self.on_plot(file)
        super().plot_training_samples(with_target_frames(batch, self.window), ni)

    def _choose_window(self, stored: Window | None) -> Window | None:
        """The keys laid over the starting model's window, at the rate of the training clips; None to train as stock."""
        keys = window_keys(self.keys)
        if not keys and not stored and not holds_clips(self.data, "train"):
            return SINGLE_FRAME if self.keys or uses_clip_keys(self.data) else None
        rate = self.corpus.training_rate
        base = stored.at_rate(rate) if stored and (len(stored) > 1 or not keys) else None
        if keys.get("step") == "auto":
            keys["step"] = choose_step(self.corpus)
        return Window.from_keys(keys, base).counted_at(rate)

    def _resume_options(self, stored: dict[str, Any]) -> None:
        given = self.options.to_keys()
        changed = {key: given.pop(key) for key in _CHANGEABLE_ON_RESUME if key in given}
        if ignored := [key for key, value in given.items() if value != stored.get(key)]:
            LOGGER.warning(f"Resume ignores {ignored}, using checkpoint values. Start a new run to change them.")
        self.options = Options.from_keys(stored | changed)

    def _check_can_take(self, window: Window) -> None:
        if self.args.distill_model:
            raise TemporalError(f"distill_model cannot be combined with a window ({window}). Leave distill_model out.")
        if self.options.crop and self.validator_class.stretch:
            raise TemporalError("RT-DETR learns boxes as shares of its input, which crops distort. Leave crop out.")
        if self.data["channels"] != 3:
            raise TemporalError(
                f"{self.args.data} sets 'channels: {self.data['channels']}', but the window decides the channels. "
                "Remove the key; gray=True gives one channel a frame."
            )
