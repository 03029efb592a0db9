"""The labelled clips of a data YAML, split by split."""

import hashlib
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from types import SimpleNamespace
from typing import Any, Self

from ultralytics.data.utils import check_det_dataset

from ..clips.cache import FrameCache
from ..errors import TemporalError
from ..files import find_cfg
from ..keys import Options
from ..labels.annotations import LabelContext
from .labelled import LabelledClip, LabelledClipReader
from .pairing import Pairing
from .sources import Sources
from .spec import DataSpec, DataYamlError, stock_readable

SPLITS = ("train", "val", "test")
_CLIPS_TO_HOLD_ONE_OUT = 5


class Corpus:
    """A data YAML as `check_det_dataset` returns it, read as clips."""

    def __init__(
        self, data: Mapping[str, Any], file: str, options: Options, single_cls: bool = False, task: str = "detect"
    ) -> None:
        self.data = data
        self.file = file
        stated = {key: value for key in ("label_step", "fps") if (value := getattr(options, key)) is not None}
        self.spec = replace(DataSpec.from_data(data, file), **stated)
        self.cache = FrameCache(options.cache_dir, options.cache_limit)
        self.context = LabelContext(
            names=data["names"],
            first_frame=self.spec.first_frame,
            point_size=self.spec.point_size,
            task=task,
            keypoint_shape=data.get("kpt_shape") or (0, 0),
            single_cls=single_cls,
            unlabeled_is_background=self.spec.unlabeled == "background",
        )
        self._read: dict[str, list[LabelledClip]] = {}

    @classmethod
    def load(cls, file: str, options: Options | None = None, single_cls: bool = False, task: str = "detect") -> Self:
        """Read a data YAML outside training and validation, where stock does it."""
        return cls(_checked(file), file, options or Options(), single_cls, task)

    def clips(self, split: str) -> list[LabelledClip]:
        clips = self._all_clips(self.data[split])
        if split in ("train", "val") and self.spec.val_fraction and self.data["val"] == self.data["train"]:
            clips = self._held_out(clips, self.spec.val_fraction)[split == "val"]
        clips = [clip for clip in clips if clip.labels.frames]
        if not clips:
            raise TemporalError(
                f"{self.file}: '{split}' ({self.data[split]}) has no labelled frame. Put a CSV or a folder of YOLO "
                "text files beside each video under the same name, or the labels of images in the matching labels/."
            )
        return clips

    @property
    def training_rate(self) -> float | None:
        """The median frame rate of the training clips; the lower one of two, so that it is a rate that occurs."""
        rates = [labelled.clip.fps for labelled in self.clips("train") if labelled.clip.fps]
        return median_low(rates) if rates else None

    @property
    def class_keys(self) -> dict[str, Any]:
        """What a data YAML made from this one must say about the classes."""
        return {key: self.data[key] for key in ("names", "kpt_shape", "flip_idx") if key in self.data}

    def _all_clips(self, entries: str | list[str]) -> list[LabelledClip]:
        if str(entries) not in self._read:
            clips = LabelledClipReader(Sources.find(entries), self.context, self.cache, self.spec.fps).read()
            if self.context.unlabeled_is_background:
                clips = [clip.with_background(clip.numbers) for clip in clips]
            self._read[str(entries)] = clips
        return self._read[str(entries)]

    def _held_out(self, clips: list[LabelledClip], share: float) -> tuple[list[LabelledClip], list[LabelledClip]]:
        clips = [clip for clip in clips if clip.labels.frames]
        if self.spec.split_by == "time" or (self.spec.split_by == "auto" and len(clips) < _CLIPS_TO_HOLD_ONE_OUT):
            cut_of = _cut_by_time if self.spec.split_by == "time" else _cut_by_labels
            cuts = [(clip, cut_of(clip, share)) for clip in clips]
            return [c.part(c.numbers[:cut]) for c, cut in cuts], [c.part(c.numbers[cut:]) for c, cut in cuts]
        if len(clips) < 2:
            raise TemporalError(
                f"{self.file}: val_fraction holds out whole clips, and 'train' has {len(clips)}. "
                "Add clips, or put 'split_by: time' in the file to hold out the end of the clip."
            )
        # Ranked by a hash of the name, so that adding a clip or moving the data does not reshuffle the rest.
        ranked = sorted(clips, key=lambda c: hashlib.sha256(self.name_of(c).encode(errors="replace")).digest())
        held = {id(clip) for clip in ranked[: min(max(round(len(clips) * share), 1), len(clips) - 1)]}
        return [clip for clip in clips if id(clip) not in held], [clip for clip in clips if id(clip) in held]

    def name_of(self, labelled: LabelledClip) -> str:
        path, root = labelled.clip.path, self.data["path"].resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name


def _cut_by_time(clip: LabelledClip, share: float) -> int:
    return round(len(clip.numbers) * (1 - share))


def _cut_by_labels(clip: LabelledClip, share: float) -> int:
    """The position before the last `share` of the labelled frames, halfway between two so that both have context."""
    labelled = list(clip.labels.frames)
    if len(labelled) == 1:
        return len(clip.numbers)
    kept = min(max(round(len(labelled) * (1 - share)), 1), len(labelled) - 1)
    return bisect_right(clip.numbers, (labelled[kept - 1] + labelled[kept]) // 2)


def holds_clips(data: Mapping[str, Any], split: str) -> bool:
    """Whether a split is video or MOT data, which stock cannot read."""
    return Pairing(Sources.find(data[split])).holds_clips


def uses_clip_keys(data: Mapping[str, Any]) -> bool:
    """Whether the YAML chooses frames in a way that stock would pass over in silence."""
    return bool(data.get("val_fraction") or data.get("label_step"))


def names_clips(file: Any) -> bool:
    """Whether `file` is a local data YAML that needs this package."""
    if not isinstance(file, (str, Path)) or not Path(find_cfg(file, "datasets")).is_file():
        return False
    data = _checked(file)
    return uses_clip_keys(data) or holds_clips(data, "val")


def _checked(file: str | Path) -> dict[str, Any]:
    args = SimpleNamespace(data=find_cfg(file, "datasets"))
    with stock_readable(args):
        try:
            return check_det_dataset(args.data)
        except (TypeError, KeyError, AssertionError, SyntaxError) as error:
            raise DataYamlError(f"{file}: {error}") from error
