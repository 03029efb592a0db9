"""What a detector's answer rests on: where in the picture (Grad-CAM++), and which frames of the window."""

from copy import deepcopy
from typing import Any

import cv2
import numpy as np
import torch
from ultralytics.nn.modules import Detect

from ..errors import TemporalError
from ..window import Window
from .metadata import name_of


class Attribution:
    """Explains a model's class scores above `conf`, or its best one if there are none, on one stack."""

    def __init__(self, model: Any, stack: torch.Tensor, conf: float) -> None:
        if not isinstance(getattr(model, "model", [None])[-1], Detect):
            raise TemporalError(f"explain needs the gradients of a YOLO head, which {name_of(model)} lacks. Use a .pt.")
        self._model: Any = deepcopy(model).cpu().float().eval()
        self._stack = stack.cpu().float().clone()
        self._features: list[torch.Tensor] = []
        self._model.model[-1].register_forward_pre_hook(self._keep_features)
        logits = self._logits(self._stack)
        self._explained = logits.sigmoid() >= min(conf, logits.sigmoid().max().item())

    def heat_map(self) -> np.ndarray:
        """Grad-CAM++ (Chattopadhay et al., 2018) on the head's inputs, in 0..1 at the size of the stack."""
        with torch.enable_grad():
            score = self._logits(self._stack)[self._explained].sum()
            gradients = torch.autograd.grad(score, self._features)
        size = self._stack.shape[:-3:-1]
        heat = np.zeros(size[::-1], np.float32)
        for activation, gradient in zip((feature.detach()[0] for feature in self._features), gradients, strict=True):
            gradient = gradient[0]
            total = activation.clamp(min=0).sum(dim=(1, 2), keepdim=True)
            alpha = 1 / (2 + total * gradient.clamp(min=0))  # the paper's second and third derivatives, cancelled
            weights = (alpha * gradient.clamp(min=0)).sum(dim=(1, 2), keepdim=True)
            level = (weights * activation).sum(dim=0).clamp(min=0)
            heat += cv2.resize(level.numpy(), size, interpolation=cv2.INTER_LINEAR)
        return heat / max(float(heat.max()), 1e-12)

    def frame_contributions(self, window: Window) -> list[float]:
        """How much of the score is lost when each frame is replaced: by the target, or the target by its neighbour."""
        frames = self._stack.chunk(len(window), dim=1)
        nearest = min(range(len(window)), key=lambda position: abs(window.offsets[position]) or np.inf)
        full, lost = self._score(self._stack), []
        for position in range(len(window)):
            changed = list(frames)
            changed[position] = frames[nearest if position == window.target else window.target]
            lost.append(1 - self._score(torch.cat(changed, dim=1)) / full)
        return lost

    def _score(self, stack: torch.Tensor) -> float:
        return self._logits(stack).sigmoid()[self._explained].sum().item()

    def _logits(self, stack: torch.Tensor) -> torch.Tensor:
        raw = self._model(stack)[1]
        return raw.get("one2many", raw)["scores"]

    def _keep_features(self, _: Any, inputs: tuple[list[torch.Tensor]]) -> tuple[list[torch.Tensor]]:
        self._features = [feature.detach().requires_grad_() for feature in inputs[0]]
        return (list(self._features),)
