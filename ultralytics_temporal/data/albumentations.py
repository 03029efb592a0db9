"""Albumentations on stacks: one draw of each transform's parameters for all the frames."""

from typing import Any

import numpy as np
from ultralytics.data.augment import Albumentations

from ..errors import TemporalError
from .stack import Stack


class StackAlbumentations(Albumentations):
    transform: Any

    def __call__(self, labels: dict[str, Any]) -> dict[str, Any]:
        if self.transform is not None and not isinstance(self.transform, _StackPipeline):
            self.transform = _StackPipeline(self.transform, labels["img"].count)
        return super().__call__(labels)


class _StackPipeline:
    """An `albumentations.Compose` whose `image` is a stack."""

    def __init__(self, compose: Any, count: int) -> None:
        self._compose = compose
        self._names = ["image", *(f"frame{position}" for position in range(1, count))]
        compose.add_targets(dict.fromkeys(self._names[1:], "image"))

    @property
    def seed(self) -> int | None:
        return self._compose.seed

    def set_random_seed(self, seed: int) -> None:
        self._compose.set_random_seed(seed)

    def __call__(self, image: Stack, **targets: Any) -> dict[str, Any]:
        frames = (
            np.require(frame, requirements=["C", "W"]) for frame in image.frames()
        )  # some transforms work in place
        result = self._compose(**dict(zip(self._names, frames, strict=True)), **targets)
        return {**result, "image": Stack.of(result[name] for name in self._names)}


def check_augmentations(pipeline: list[Any], augmentations: Any) -> None:
    """Stock logs a failure to build the user's transforms and trains on without them."""
    if augmentations and any(isinstance(step, Albumentations) and step.transform is None for step in pipeline):
        raise TemporalError(
            "augmentations= could not be built. Correct the transform named above, or install Albumentations "
            "with: pip install 'albumentations>=2.0'"
        )
