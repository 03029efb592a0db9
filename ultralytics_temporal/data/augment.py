"""Ultralytics' transforms on stacks. Stock draws the parameters, once a stack, and moves the labels; these
subclasses only move the pixels, alike in every frame."""

import random
from typing import Any

import cv2
import numpy as np
import torch
from ultralytics.data import augment

from ..clips.pixels import planar
from ..window import Window
from .albumentations import StackAlbumentations
from .stack import Rect, Stack

type Labels = dict[str, Any]
_LUMA = np.array([0.114, 0.587, 0.299])  # of B, G and R


class StackMosaic(augment.Mosaic):
    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        mosaic = Stack((2 * self.imgsz, 2 * self.imgsz, 3), labels["img"].count)
        for tile in params["layout"]:
            part = tile["labels_patch"]["img"].cut((tile["x1b"], tile["y1b"], tile["x2b"], tile["y2b"]))
            mosaic = mosaic.paste(part, tile["x1a"], tile["y1a"])
        labels["img"] = mosaic
        return labels


class StackPerspective(augment.RandomPerspective):
    points: bool

    def apply_instances(self, labels: Labels, params: Labels) -> Labels:
        if self.points:  # the box around a point has a set size, which zooming would teach the model to guess at
            labels["instances"].convert_bbox("xywh")
            labels["instances"].bboxes[:, 2:] /= params["scale"]
        return super().apply_instances(labels, params)

    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        rect = _source_rect(params["M"], params["size"], labels["img"].shape)
        shifted = {**params, "M": params["M"] @ np.array([[1, 0, rect[0]], [0, 1, rect[1]], [0, 0, 1]])}
        warp = super().apply_image
        labels["img"] = labels["img"].cut(rect).map(lambda frame: warp({"img": frame}, shifted)["img"])
        labels["resized_shape"] = labels["img"].shape[:2]
        return labels


class StackMixUp(augment.MixUp):
    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        pairs = zip(labels["img"].frames(), labels["mix_labels"][0]["img"].frames(), strict=True)
        labels["img"] = Stack.of(cv2.addWeighted(a, params["r"], b, 1 - params["r"], 0) for a, b in pairs)
        return labels


class StackCutMix(augment.CutMix):
    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        if not params.get("skip"):
            rect = tuple(params["area"].astype(int).tolist())
            labels["img"] = labels["img"].paste(labels["mix_labels"][0]["img"].cut(rect), *rect[:2])
        return labels


class StackCopyPaste(augment.CopyPaste):
    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        stack, paste = labels["img"], super().apply_image
        donors = [None] * stack.count if params["labels2_img"] is None else params["labels2_img"].frames()
        pairs = zip(stack.frames(), donors, strict=True)
        labels["img"] = Stack.of(
            paste({"img": frame}, {**params, "labels2_img": donor})["img"] for frame, donor in pairs
        )
        return labels


class StackHSV(augment.RandomHSV):
    """Stock's ranges of hue, saturation and value as one colour matrix, which takes a tenth of the time of a round
    trip through HSV and adds no rounding noise to the differences between frames."""

    def apply_image(self, labels: Labels, params: Labels | None = None) -> Labels:
        if self.hgain or self.sgain or self.vgain:
            hue, saturation, value = np.random.uniform(-1, 1, 3) * [self.hgain, self.sgain, self.vgain]
            turn = cv2.Rodrigues(np.full(3, -2 * np.pi * hue / np.sqrt(3)))[0]  # about the grey axis
            matrix = (1 + value) * ((1 + saturation) * np.eye(3) - saturation * _LUMA) @ turn
            labels["img"] = labels["img"].map(lambda frame: cv2.transform(frame, matrix))
        return labels


class StackFlip(augment.RandomFlip):
    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        if params["flip"]:
            labels["img"] = labels["img"].map(lambda frame: cv2.flip(frame, int(self.direction == "horizontal")))
        return labels


class StackLetterBox(augment.LetterBox):
    def apply_image(self, labels: Labels, params: Labels) -> Labels:
        letterbox = super().apply_image
        labels["img"] = labels["img"].map(lambda frame: letterbox({"img": frame}, params)["img"])
        labels["resized_shape"] = params["new_shape"]
        return labels


class StackFormat(augment.Format):
    window: Window

    def _format_img(self, stack: Stack) -> torch.Tensor:
        if random.random() < self.bgr:  # swaps the colours of each frame, never the frames
            stack = stack.map(lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        return torch.from_numpy(planar(stack.frames(), self.window))


_ON_STACKS = {
    augment.Mosaic: StackMosaic,
    augment.RandomPerspective: StackPerspective,
    augment.MixUp: StackMixUp,
    augment.CutMix: StackCutMix,
    augment.CopyPaste: StackCopyPaste,
    augment.Albumentations: StackAlbumentations,
    augment.RandomHSV: StackHSV,
    augment.RandomFlip: StackFlip,
    augment.LetterBox: StackLetterBox,
    augment.Format: StackFormat,
}


def adapt_to_stacks(transform: Any, window: Window, points: bool) -> None:
    """Turn each transform of a stock pipeline into its subclass above, keeping stock's order and settings."""
    if isinstance(transform, augment.Compose):
        for step in transform.transforms:
            adapt_to_stacks(step, window, points)
        return
    if type(transform) not in _ON_STACKS.values():
        if type(transform) not in _ON_STACKS:
            raise NotImplementedError(f"{type(transform).__name__} has no version for stacks of frames.")
        transform.__class__ = _ON_STACKS[type(transform)]
    if isinstance(transform, StackFormat):
        transform.window = window
    if isinstance(transform, StackPerspective):
        transform.points = points
    if isinstance(transform, StackMosaic):
        transform.buffer_enabled = False  # every frame is quick to read, so draw from them all
    if getattr(transform, "pre_transform", None):
        adapt_to_stacks(transform.pre_transform, window, points)


def _source_rect(matrix: np.ndarray, size: tuple[int, int], shape: tuple[int, ...]) -> Rect:
    """The part of an image of `shape` that a warp to `size` reads, with a margin for interpolation."""
    width, height = size
    corners = np.linalg.inv(matrix) @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    if (corners[2] <= 0).any():  # the horizon is in view
        return 0, 0, shape[1], shape[0]
    points, limit = corners[:2] / corners[2], np.array([shape[1], shape[0]])
    low = (points.min(axis=1) - 2).clip(0, limit - 1).astype(int)
    high = (points.max(axis=1) + 3).clip(low + 1, limit).astype(int)
    return int(low[0]), int(low[1]), int(high[0]), int(high[1])
