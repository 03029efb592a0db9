"""Stem surgery: giving a model's first layers a window while keeping what they have learnt.

Whatever the two windows, a still clip gives the output that it gave before, as far as the new stem can express it.
"""

from typing import Any

import torch
from torch import nn
from ultralytics.nn.modules import Conv

from ..errors import TemporalError
from ..window import SINGLE_FRAME, Window
from .metadata import KEY, name_of, window_of
from .motion import GAIN, first_conv, stack_weight

_LUMA = torch.tensor([0.299, 0.587, 0.114]).view(1, 3, 1, 1)


@torch.no_grad()
def set_window(model: Any, window: Window, source: Any = None, moving_camera: bool = False) -> None:
    """Rebuild the stem of `model` for `window`, from the stem of `source` if that fits and else from its own.

    Under `motion`, new frames start with random weights, which show the network whatever moves. With a `moving_camera`
    that is everything, and would bury the pretrained features in noise, so they start at zero.
    """
    _check_stem(model, window)
    if source is None or _stem_sizes(source) != _stem_sizes(model):
        source = model
    old = window_of(source) or SINGLE_FRAME
    first, second, stem = first_conv(source), source.model[1], first_conv(model)
    groups = first.conv.groups
    filters = stack_weight(first.conv).cpu()
    matches = _matching_frames(old, window)

    if window.fusion == "grouped":
        picks = [old.target if match is None else match for match in matches] if groups > 1 else [0] * len(window)
        per_group = filters.chunk(groups) if groups > 1 else [_on_still(filters, old)]
        filters = torch.cat([_recolour(per_group[pick], window) for pick in picks])
    else:
        picks = [old.target if groups > 1 else 0]
        if groups > 1:
            filters, old = filters.chunk(groups)[old.target], Window((0,), gray=old.gray)
        filters = _linear_stem(filters, old, window, fresh_scale=0.0 if moving_camera else 1.0)

    if groups > 1 or len(picks) > 1:
        slices = second.conv.weight.float().cpu().chunk(groups, dim=1)
        weight = (
            _carry(slices, old if groups > 1 else SINGLE_FRAME, window)
            if len(picks) > 1
            else torch.stack(slices).sum(dim=0)
        )
        model.model[1].conv = _conv_with(second.conv, weight)
    elif stem.conv.groups > 1:
        model.model[1].conv = _conv_with(second.conv, second.conv.weight)
    stem.bn = _batch_norm_with(first.bn, groups, picks)
    stem.conv = _conv_with(first.conv, filters, groups=len(picks))
    model.to(next(model.model[-1].parameters()).device)
    model.yaml = {**model.yaml, "channels": window.channels, KEY: window.to_metadata()}


@torch.no_grad()
def sum_over_time(model: Any, window: Window) -> None:
    """Make the first Conv take one RGB image, and give what it gave on a window full of that image."""
    stem = first_conv(model)
    filters = stack_weight(stem.conv)
    stem.conv = _conv_with(
        stem.conv, _recolour(filters if stem.conv.groups > 1 else _on_still(filters, window), SINGLE_FRAME)
    )


def _linear_stem(filters: torch.Tensor, old: Window, window: Window, fresh_scale: float) -> torch.Tensor:
    """First-layer weights for `early`, `motion` or `superframe`."""
    if window.fusion == "superframe" and old.channels == 3 and len(old) == 1:
        return filters
    per_frame = [_recolour(frame, window) for frame in filters.chunk(len(old), dim=1)]
    if window.fusion != "motion":
        return _carry(per_frame, old, window)
    weight = _carry(per_frame, old, window, spread=False)
    frames = weight.chunk(len(window), dim=1)
    for position, match in enumerate(_matching_frames(old, window)):
        if match is None:
            difference = GAIN * fresh_scale * _fresh_difference(filters, window)
            frames[position].sub_(difference)
            frames[window.target].add_(difference)
    return weight


def _fresh_difference(filters: torch.Tensor, window: Window) -> torch.Tensor:
    """Starting weights for the difference between the target and a frame that the model has not seen before."""
    shape = (len(filters), window.frame_channels, *filters.shape[2:])
    return torch.empty(shape).uniform_(-1, 1) / (window.channels * filters[0, 0].numel()) ** 0.5


def _carry(per_frame: Any, old: Window, new: Window, spread: bool = True) -> torch.Tensor:
    """Weights for each frame of `new`, side by side, with the same sum as those for the frames of `old`."""
    if len(old) == 1 and spread:
        return torch.cat([per_frame[0] / len(new)] * len(new), dim=1)
    matches = _matching_frames(old, new)
    carried = [torch.zeros_like(per_frame[0]) if match is None else per_frame[match] for match in matches]
    carried[new.target] = carried[new.target] + sum(w for i, w in enumerate(per_frame) if i not in matches)
    return torch.cat(carried, dim=1)


def _matching_frames(old: Window, new: Window) -> list[int | None]:
    """For each frame of `new`, the frame of `old` that is as many places from the target on the same side."""
    old_offset = {0: 0}
    for sign in (-1, 1):
        old_offset |= {sign * n: sign * o for n, o in zip(new.distances(sign), old.distances(sign), strict=False)}
    return [old.offsets.index(old_offset[offset]) if offset in old_offset else None for offset in new.offsets]


def _on_still(filters: torch.Tensor, window: Window) -> torch.Tensor:
    return torch.stack(filters.chunk(len(window), dim=1)).sum(dim=0)


def _recolour(filters: torch.Tensor, window: Window) -> torch.Tensor:
    """One frame's filters for a grey or an RGB frame, with the same response to a grey picture."""
    if filters.shape[1] == window.frame_channels:
        return filters
    return filters.sum(dim=1, keepdim=True) if window.gray else filters * _LUMA


def _conv_with(like: nn.Conv2d, weight: torch.Tensor, groups: int = 1) -> nn.Conv2d:
    geometry: Any = like.kernel_size, like.stride, like.padding, like.dilation
    conv = nn.Conv2d(weight.shape[1] * groups, len(weight), *geometry, groups=groups, bias=False)  # type: ignore[misc]
    conv.weight.copy_(weight)
    return conv


def _batch_norm_with(like: nn.BatchNorm2d, groups: int, picks: list[int]) -> nn.BatchNorm2d:
    norm = nn.BatchNorm2d(like.num_features // groups * len(picks), like.eps, like.momentum)
    state = like.state_dict()
    picked = {
        key: torch.cat([value.chunk(groups)[pick] for pick in picks]) for key, value in state.items() if value.ndim
    }
    norm.load_state_dict(state | picked)
    return norm.train(like.training)


def _check_stem(model: Any, window: Window) -> None:
    first, second = first_conv(model), model.model[1]
    if not hasattr(first, "bn") or first.conv.in_channels != model.yaml.get("channels", 3):
        raise TemporalError(
            f"{name_of(model)} does not start with a Conv and its BatchNorm, so it cannot take a window. "
            "Start from an unfused YOLOv5, v8, 11, 26 or RT-DETR model."
        )
    two_convs = first is model.model[0] and type(second) is Conv and second.conv.groups == 1 and 0 not in model.save
    if window.fusion == "grouped" and not two_convs:
        raise TemporalError(
            f"fusion=grouped needs a second plain Conv as the only reader of the first, which {name_of(model)} "
            "lacks. Use fusion=motion or fusion=early."
        )


def _stem_sizes(model: Any) -> tuple[Any, ...] | None:
    """The sizes of the first two layers, but for the window. None for a stem that cannot be carried over."""
    first, second = first_conv(model), model.model[1]
    if not hasattr(first, "bn") or first.conv.in_channels != (window_of(model) or SINGLE_FRAME).channels:
        return None
    after = second.conv.out_channels if type(second) is Conv else None
    return first.conv.out_channels // first.conv.groups, first.conv.kernel_size, after
