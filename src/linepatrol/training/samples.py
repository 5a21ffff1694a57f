"""What the loop asks of a recipe's data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from linepatrol.datasets import LabelledPhoto
from linepatrol.datasets.shapes import string_bands
from linepatrol.geometry import Array, Band
from linepatrol.media import Frame, open_frame
from linepatrol.render.chance import Rng


class Sample:
    """Pixels, with a target and a weight for each output. Where the weight stays 0, nothing is taught."""

    def __init__(self, rgb: Array, outputs: Sequence[str], shape_hw: tuple[int, int]) -> None:
        self.rgb, self._outputs = rgb, outputs
        self.targets = np.zeros((len(outputs), *shape_hw), dtype=np.float32)
        self.weights = np.zeros_like(self.targets)

    def teach(self, output: str, target: Array | float, weight: Array | float = 1.0) -> None:
        index = self._outputs.index(output)
        self.targets[index], self.weights[index] = target, weight


class Sampler(Protocol):
    def __call__(self, rng: Rng) -> Sample: ...


@dataclass
class RealPhoto:
    """Real photos are few and large, so they stay decoded."""

    labels: LabelledPhoto

    @cached_property
    def frame(self) -> Frame:
        return open_frame(self.labels.image)

    @cached_property
    def mask(self) -> Array | None:
        return self.labels.read_mask()

    @cached_property
    def bands(self) -> list[Band]:
        return string_bands(self.labels)


def choose_pool(rng: Rng, shares: dict[str, float], sizes: dict[str, int]) -> tuple[str, int]:
    """A pool by its share, among those that hold anything, and an index into it."""
    names = [name for name in shares if sizes[name]]
    weights = np.array([shares[name] for name in names])
    name = names[rng.choice(len(names), p=weights / weights.sum())]
    return name, int(rng.integers(sizes[name]))
