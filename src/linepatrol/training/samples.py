"""What the loop asks of a recipe's data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from linepatrol.datasets import LabelledPhoto, wires
from linepatrol.datasets.shapes import string_bands
from linepatrol.geometry import Array, Band, bounding_box
from linepatrol.media import Frame, open_frame
from linepatrol.render.chance import Rng, colour
from linepatrol.results import STRING, SURFACE_DAMAGE

_WIRES_PX = 1200


class Sample:
    """Pixels, with a target and a weight for each output. Where the weight stays 0, nothing is taught."""

    def __init__(self, rgb: Array, outputs: Sequence[str], shape_hw: tuple[int, int]) -> None:
        self.rgb, self._outputs = rgb, outputs
        self.targets = np.zeros((len(outputs), *shape_hw), dtype=np.float32)
        self.weights = np.zeros_like(self.targets)

    def teach(self, output: str, target: Array | float, weight: Array | float = 1.0) -> None:
        index = self._outputs.index(output)
        self.targets[index], self.weights[index] = target, weight


class HasPixels(Protocol):
    @property
    def rgb(self) -> Array: ...


class Sampler(Protocol):
    def __call__(self, rng: Rng) -> HasPixels: ...


@dataclass
class OpenPhoto:
    """A labelled picture, decoded for as long as this is kept. Real ones are few and large, so samplers keep them."""

    labels: LabelledPhoto

    def __getstate__(self) -> dict[str, object]:
        """A worker process decodes the picture for itself."""
        return {name: value for name, value in vars(self).items() if name != "frame"}

    @cached_property
    def frame(self) -> Frame:
        """At full size from the first, so that no sample depends on those that were drawn before it."""
        frame = open_frame(self.labels.image)
        frame.decode_for(1)
        return frame

    @cached_property
    def mask(self) -> Array | None:
        """Of the strings."""
        return self.labels.read_mask(STRING)

    @cached_property
    def damage_mask(self) -> Array | None:
        return self.labels.read_mask(SURFACE_DAMAGE)

    @cached_property
    def bands(self) -> list[Band]:
        return string_bands(self.labels)

    @cached_property
    def conductors(self) -> list[Band]:
        return [label.band for label in self.labels.conductors or []]

    @property
    def is_strip(self) -> bool:
        width, height = self.frame.size_wh
        return not self.bands and width >= 3 * height

    @cached_property
    def thin_lines(self) -> list[Band]:
        scale = self.frame.size_wh[0] / (pixels := self.frame.overview(_WIRES_PX)).shape[1]
        return [line.transformed(scale * np.eye(2, 3)) for line in wires.thin_lines(pixels)]

    @cached_property
    def possible_wires(self) -> Array:
        """A mask of the whole picture, at a size of its own."""
        height, width = self.frame.overview(_WIRES_PX).shape[:2]
        lines = [line.transformed(width / self.frame.size_wh[0] * np.eye(2, 3)) for line in self.thin_lines]
        return wires.possible_wires(lines, (width, height))

    @cached_property
    def lines(self) -> list[Band]:
        """Where the picture has long straight structure: roads, fences, hedges, steel. A finder errs on these."""
        lines = []
        for side_px in (100, 200, 400):
            grey = cv2.cvtColor(self.frame.overview(side_px), cv2.COLOR_RGB2GRAY)
            segments = cv2.createLineSegmentDetector().detect(grey)[0]
            scale = self.frame.size_wh[0] / grey.shape[1]
            for ends in [] if segments is None else segments.reshape(-1, 2, 2).astype(float):
                if np.hypot(*(ends[1] - ends[0])) > side_px / 12:
                    lines.append(Band.straight(ends[0] * scale, ends[1] * scale, 3 * scale))
        return lines


def warp(frame: Frame, to_crop_2x3: Array, side_px: int) -> tuple[Array, Array]:
    """A square crop under an affine map, and which of its pixels lie in the picture."""
    linear, corners = to_crop_2x3[:, :2], np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * side_px
    box = bounding_box((corners - to_crop_2x3[:, 2]) @ np.linalg.inv(linear).T)
    pixels, covers = frame.detail(box, np.sqrt(abs(np.linalg.det(linear))))
    step = np.subtract(covers[2:], covers[:2]) / pixels.shape[1::-1]
    # OpenCV puts whole coordinates at pixel centres.
    matrix = np.column_stack([linear * step, linear @ (covers[:2] + step / 2) + to_crop_2x3[:, 2] - 0.5])
    inside = cv2.warpAffine(np.ones(pixels.shape[:2], np.uint8), matrix, (side_px, side_px), flags=cv2.INTER_NEAREST)
    return cv2.warpAffine(pixels, matrix, (side_px, side_px)), inside


def as_glass(rng: Rng, rgb: Array, body: Array) -> Array:
    """Labelled real strings are nearly all brown or grey. This lends their shapes the colours of glass."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    tone = (grey - grey[body > 0].mean()) * rng.uniform(0.7, 1.4)
    painted = np.clip(255 * colour(rng, (0.36, 0.58), (0.05, 0.5), (0.4, 0.9)) + tone[..., None], 0, 255).astype(
        np.uint8
    )
    share = cv2.blur(body.astype(np.float32), (3, 3)) * np.float32(rng.uniform(0.7, 1))
    return cv2.blendLinear(painted, rgb, share, 1 - share)


def choose_pool(rng: Rng, shares: dict[str, float], sizes: dict[str, int]) -> tuple[str, int]:
    """A pool by its share, among those that hold anything, and an index into it."""
    names = [name for name in shares if sizes[name]]
    weights = np.array([shares[name] for name in names])
    name = names[rng.choice(len(names), p=weights / weights.sum())]
    return name, int(rng.integers(sizes[name]))
