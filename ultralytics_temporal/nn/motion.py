"""`fusion=motion`: a first Conv that is trained on the target frame and its differences to the others."""

import pickle
from copy import deepcopy
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from ..window import Window

GAIN = 4.0  # differences between frames are faint beside the frames themselves


def motion_basis(window: Window) -> torch.Tensor:
    """The matrix that keeps a stack's target frame and turns each other frame into GAIN x (target - that frame)."""
    frames = -GAIN * torch.eye(len(window))
    frames[:, window.target] = GAIN
    frames[window.target, window.target] = 1
    return torch.kron(frames, torch.eye(window.frame_channels))


def fold(weight: torch.Tensor, basis: torch.Tensor) -> torch.Tensor:
    """The weights that give on a stack what `weight` gives on `basis` times the stack."""
    return torch.einsum("oikl,ij->ojkl", weight.float(), basis.float().to(weight.device)).contiguous()


class MotionConv(nn.Conv2d):
    """A Conv whose weights are held in the motion basis, which is what makes differences quick to learn.

    It exists in memory only. It is pickled as the stock Conv that computes the same, and takes that Conv's state, so
    no route to a file stores this class and every route back from one unfolds.
    """

    basis: torch.Tensor

    def __init__(self, conv: nn.Conv2d, window: Window) -> None:
        super().__init__(*_arguments(conv))
        self.register_buffer("basis", motion_basis(window))
        self.to(conv.weight.device).load_state_dict(conv.state_dict())

    def forward(self, stack: torch.Tensor) -> torch.Tensor:
        if stack.device.type == "cpu" and stack.dtype == torch.float32:  # exact enough there, and spares a pass
            return self._conv_forward(stack, fold(self.weight, self.basis), self.bias)
        # In half precision the gradients of nearly equal frames would cancel to noise, so subtract the frames first.
        return super().forward(functional.conv2d(stack, self.basis[..., None, None]))

    def __reduce_ex__(self, protocol: Any) -> Any:
        stock = nn.utils.skip_init(nn.Conv2d, *_arguments(self)).train(self.training)
        weight = fold(self.weight.detach(), self.basis).to(self.weight.dtype)
        stock.weight, stock.bias = nn.Parameter(weight, self.weight.requires_grad), self.bias
        return stock.__reduce_ex__(protocol)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Safe loading calls no constructor, and without one pickle only writes an object as its `__class__`."""
        return nn.Conv2d

    def __deepcopy__(self, memo: dict[int, Any]) -> MotionConv:
        clone = memo[id(self)] = object.__new__(MotionConv)  # the default would fold, through `__reduce_ex__`
        clone.__dict__.update(deepcopy(self.__dict__, memo))
        return clone

    def _load_from_state_dict(
        self, state_dict: dict[str, torch.Tensor], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        if f"{prefix}basis" not in state_dict and f"{prefix}weight" in state_dict:
            state_dict[f"{prefix}weight"] = fold(state_dict[f"{prefix}weight"], self.basis.double().cpu().inverse())
            state_dict[f"{prefix}basis"] = self.basis
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


def stack_weight(conv: nn.Conv2d) -> torch.Tensor:
    """The weights of a first Conv as they apply to the plain stack."""
    return (fold(conv.weight, conv.basis) if isinstance(conv, MotionConv) else conv.weight.float()).detach()


def unfold(model: Any, window: Window) -> None:
    """Prepare the first Conv of a `motion` model for training."""
    stem = first_conv(model)
    if window.fusion == "motion" and len(window) > 1 and not isinstance(stem.conv, MotionConv):
        stem.conv = MotionConv(stem.conv, window)


def refold(model: Any) -> Any:
    """`model`, or a copy of it with the stock Conv if it is in the middle of training."""
    if isinstance(getattr(first_conv(model), "conv", None), MotionConv):
        return pickle.loads(pickle.dumps(model))
    return model


def first_conv(model: Any) -> Any:
    """The first Conv and BatchNorm block, which in RT-DETR lies within the first layer. None if there is none."""
    return next((module for module in model.model[0].modules() if type(module) is Conv), None)


def _arguments(conv: nn.Conv2d) -> tuple[Any, ...]:
    geometry = conv.kernel_size, conv.stride, conv.padding, conv.dilation, conv.groups
    return conv.in_channels, conv.out_channels, *geometry, conv.bias is not None
