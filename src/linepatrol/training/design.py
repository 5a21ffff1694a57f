"""What the loop and the exporter need to know of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from linepatrol.datasets import LabelledPhoto
from linepatrol.training.losses import Loss, smooth_l1
from linepatrol.training.networks import WithSigmoid
from linepatrol.training.samples import Sample, Sampler


@dataclass(frozen=True, kw_only=True)
class Design(ABC):
    implementation: str
    network: Callable[[bool], nn.Module]
    """Takes whether to load ImageNet weights."""
    sampler: Callable[[Sequence[LabelledPhoto], dict[str, float]], Sampler]
    size_steps: dict[int, int]
    """The input's axes that may vary in length, and the multiple that each must be. With none, its size is fixed."""
    learns_from: Callable[[LabelledPhoto], bool]
    learns_kinds: bool = False
    """Its head has a row for each output, which is carried over by name from the starting weights."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]: ...

    @property
    def loss_names(self) -> tuple[str, ...]:
        return self.outputs

    @abstractmethod
    def losses(self, network: nn.Module, rgb: Tensor, samples: Sequence[Any]) -> list[Tensor]:
        """Of a batch of its sampler's samples, whose pixels `rgb` holds."""

    def exported(self, network: nn.Module) -> nn.Module:
        return network


@dataclass(frozen=True, kw_only=True)
class MapDesign(Design):
    """A network that gives a map for each output, with a loss of its own."""

    probabilities: dict[str, Loss]
    values: tuple[str, ...] = ()

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*self.probabilities, *self.values)

    def losses(self, network: nn.Module, rgb: Tensor, samples: Sequence[Sample]) -> list[Tensor]:
        parts = zip(*((sample.targets, sample.weights) for sample in samples), strict=True)
        targets, weights = (torch.from_numpy(np.stack(part)).to(rgb.device).unbind(1) for part in parts)
        each = zip(self.outputs, network(rgb).float().contiguous().unbind(1), targets, weights, strict=True)
        return [self.probabilities.get(name, smooth_l1)(*maps) for name, *maps in each]

    def exported(self, network: nn.Module) -> nn.Module:
        return WithSigmoid(network, len(self.probabilities))
