"""The dataset: Ultralytics' own, with a stack of frames where the image was."""

import math
import random
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from ultralytics.data.dataset import YOLODataset
from ultralytics.data.utils import get_split_fraction
from ultralytics.utils import colorstr
from ultralytics.utils.checks import check_imgsz

from ..clips.cache import CachedFrames
from ..clips.pixels import fitted_shape
from ..keys import Options, refuse_tiles
from ..window import Window
from .albumentations import check_augmentations
from .augment import adapt_to_stacks
from .corpus import Corpus
from .crop import crop_sample
from .samples import Sample, list_samples
from .stack import Stack
from .time_augment import shaken


class TemporalDataset(YOLODataset):
    """The labelled frames of one split, each with its window.

    Args:
        args: The stock training or validation arguments.
        train: Whether to augment. Validation sees whole frames, as prediction does.
        stretch: Stretch the frames to fill `imgsz`, as RT-DETR wants.
        most: Keep at most this many samples, evenly spread.
    """

    def __init__(
        self,
        corpus: Corpus,
        split: str,
        window: Window,
        options: Options,
        args: Any,
        *,
        train: bool,
        rect: bool,
        batch: int | None,
        stride: int,
        stretch: bool = False,
        most: int | None = None,
    ) -> None:
        refuse_tiles(args)
        prefix = colorstr(f"{split}: ")
        self.window = window
        self.points = any(labelled.labels.points for labelled in corpus.clips(split))
        self.crop = check_imgsz(options.crop, stride=stride) if train and options.crop else None
        self._still = options.still if train else 0
        self._shake = options.shake if train else 0
        self.epoch_size = max(options.samples // args.epochs, 1) if train and options.samples else None
        samples = list_samples(corpus, split, window, lambda shape: fitted_shape(shape, args.imgsz, stretch), prefix)
        samples = samples[len(samples) // most // 2 :: math.ceil(len(samples) / most)] if most else samples
        fraction = get_split_fraction(args.fraction, split)
        self.samples = samples[: fraction if isinstance(fraction, int) else max(round(len(samples) * fraction), 1)]
        corpus.cache.fill(_frames_needed(self.samples), prefix)
        super().__init__(
            img_path=corpus.data[split],
            data={**corpus.data, "channels": window.channels},
            task=args.task,
            imgsz=self.crop or args.imgsz,
            augment=train,
            hyp=args,
            rect=rect and not self.crop and not stretch,
            batch_size=batch,
            stride=stride,
            pad=-1e-6,  # the padding of prediction, not stock validation's extra stride; negative against round-off
            single_cls=args.single_cls,
            classes=args.classes,
            prefix=prefix,
        )

    def get_img_files(self, img_path: str | list[str]) -> list[str]:
        return [str(sample.frames.clip.frame_path(sample.target)) for sample in self.samples]

    def get_labels(self) -> list[dict[str, Any]]:
        return [
            {
                "sample": position,  # `rect` reorders the labels, so each names its own sample
                "im_file": file,
                "shape": sample.frames.shape,
                "cls": sample.boxes[:, :1].copy(),
                "bboxes": sample.boxes[:, 1:].copy(),
                "segments": [] if self.use_keypoints else [outline.reshape(-1, 2) for outline in sample.outlines],
                "keypoints": self._keypoints(sample) if self.use_keypoints else None,
                "normalized": True,
                "bbox_format": "xywh",
            }
            for position, (sample, file) in enumerate(zip(self.samples, self.im_files, strict=True))
        ]

    def _keypoints(self, sample: Sample) -> np.ndarray:
        return np.array(sample.outlines, np.float32).reshape(-1, self.data["kpt_shape"][0], 3)

    def load_image(self, i: int, *_: Any, **__: Any) -> tuple[Stack, tuple[int, int], tuple[int, int]]:
        sample = self.samples[self.labels[i]["sample"]]
        shape = sample.frames.shape
        if self._still and random.random() < self._still:
            sample = replace(sample, numbers=[sample.target] * len(self.window))
        shake = self._shake and random.random() < self._shake
        read = (lambda: shaken(sample.read(), self.window)) if shake else sample.read
        return Stack.lazy(read, len(self.window), shape), sample.frames.clip.shape, shape

    def object_sides(self) -> np.ndarray:
        """The size of every labelled object, in pixels at training scale."""
        areas = np.concatenate([s.boxes[:, 3] * s.boxes[:, 4] * math.prod(s.frames.shape) for s in self.samples])
        return np.sqrt(areas)

    def __len__(self) -> int:
        return self.epoch_size or len(self.labels)

    def get_image_and_label(self, index: int) -> dict[str, Any]:
        labels = super().get_image_and_label(self._label_index(index))
        del labels["sample"]
        return crop_sample(labels, self.crop, self.use_obb) if self.crop else labels

    def _label_index(self, index: int) -> int:
        """Under a budget of `samples`, each index of an epoch draws from its own equal share of the labels."""
        if self.epoch_size is None:
            return index
        return (index * len(self.labels) + random.randrange(len(self.labels))) // self.epoch_size

    def set_rectangle(self) -> None:
        super().set_rectangle()
        if self.epoch_size:  # a batch then draws from several of stock's, so all take the shape that fits any
            self.batch_shapes[:] = self.batch_shapes.max(axis=0)

    def build_transforms(self, hyp: Any) -> Any:
        transforms = super().build_transforms(hyp)
        adapt_to_stacks(transforms, self.window, self.points)
        check_augmentations(transforms.tolist(), getattr(hyp, "augmentations", None))
        return transforms

    def collate_fn(self, batch: list[dict[str, Any]]) -> dict[str, Any]:
        """Stock's batch, with the pixels joined by NumPy: it asks for huge pages, which halves the time."""
        collated = YOLODataset.collate_fn([{key: sample[key] for key in sample.keys() - {"img"}} for sample in batch])
        return {**collated, "img": torch.from_numpy(np.stack([sample["img"].numpy() for sample in batch]))}


def _frames_needed(samples: list[Sample]) -> dict[CachedFrames, set[int]]:
    needed: dict[CachedFrames, set[int]] = defaultdict(set)
    for sample in samples:
        needed[sample.frames].update(sample.numbers)
    return needed
