"""Running the first Conv, the one layer that a window makes slower, on the thread that works ahead."""

from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import nn

from .overlay import overlaid


class ConvAhead:
    """A Conv's output on one input, computed before the network asks for it."""

    @torch.inference_mode()  # which a thread does not inherit
    def __init__(self, conv: nn.Conv2d, stack: torch.Tensor) -> None:
        self._conv, self._stack = conv, stack
        self._unused = [self._convolve(stack)]

    def handed_over(self) -> AbstractContextManager[Any]:
        """Within the block, the Conv answers that very input with this output, and any other as usual."""
        return overlaid(self._conv, forward=self._forward)

    def _forward(self, stack: torch.Tensor) -> torch.Tensor:
        """Only once, since the activation works on the output in place."""
        return self._unused.pop() if stack is self._stack and self._unused else self._convolve(stack)

    def _convolve(self, stack: torch.Tensor) -> torch.Tensor:
        """Past the hooks, which belong to the network's own call, and past another input's `handed_over`."""
        return type(self._conv).forward(self._conv, stack)
