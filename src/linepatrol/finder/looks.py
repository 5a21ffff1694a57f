"""Run the finder at two sizes, and join what it sees at each."""

from typing import NamedTuple

import cv2
import numpy as np

from linepatrol.finder import maps
from linepatrol.finder.following import follow_conductors
from linepatrol.finder.strings import outlined
from linepatrol.finder.tracing import trace_bands
from linepatrol.geometry import Array, Band, Found, bounding_box, iou
from linepatrol.media import Frame
from linepatrol.runtime import Model


class _Look(NamedTuple):
    """Radii are (least, greatest) in the look's own pixels."""

    shrink: int
    string_radii: tuple[float, float]
    conductor_radii: tuple[float, float]


# The network knows radii up to about 60 px. A second look at a third of the size finds what fills the frame.
_LOOKS = (_Look(1, (0, 60), (0, 45)), _Look(3, (9, np.inf), (7, np.inf)))
_WIDE_PX = 4  # A radius in the first look.
_LEAST_RADII = (20, 6, 0)
"""A conductor's least length, by how many of its ends are at the picture's edge."""


class Parts(NamedTuple):
    strings: list[Found]
    conductors: list[Found]


class Finder:
    def __init__(self, model: Model, input_px: int, strings: bool, conductors: bool) -> None:
        self._model, self._input_px, self._strings, self._conductors = model, input_px, strings, conductors

    def find(self, frame: Frame) -> Parts:
        strings, conductors = [], []
        for look in _LOOKS:
            pixels = frame.overview(max(min(self._input_px, max(frame.size_wh)) // look.shrink, 1))
            outputs = self._model(_padded(pixels))
            to_photo = np.divide(frame.size_wh, pixels.shape[1::-1])
            for band, confidence in trace_bands(outputs) if self._strings else []:
                if look.string_radii[0] <= band.radius_px <= look.string_radii[1] and band.length_px >= 2 * maps.STRIDE:
                    strings.append(outlined(band, confidence, outputs["string_body"], to_photo, frame.size_wh))
            faint = look.shrink == 1
            for band, confidence in follow_conductors(outputs, look.conductor_radii, faint) if self._conductors else []:
                band = Band(band.axis_xy * to_photo, band.radii_px * to_photo.mean())
                conductors.append(Found(band, bounding_box(band.polygon()), [], confidence))
        strings = [string for string in strings if string.box[2] > string.box[0] and string.box[3] > string.box[1]]
        return Parts(
            _distinct(strings),
            _distinct_conductors(conductors, frame.size_wh, max(max(frame.size_wh) / self._input_px, 1)),
        )


def _padded(pixels: Array) -> Array:
    below, right = (max(-side % maps.SIZE_STEP, 2 * maps.SIZE_STEP - side) for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT)


def _distinct(found: list[Found]) -> list[Found]:
    """Of two bands that lie along each other, keep the surer and more complete."""
    kept: list[Found] = []
    for part in sorted(found, key=lambda part: -(part.confidence**2) * np.sqrt(part.band.length_px)):
        if not any(_same(part, other) for other in kept):
            kept.append(part)
    return kept


def _distinct_conductors(found: list[Found], size_wh: tuple[int, int], overview_px: float) -> list[Found]:
    """Only a wide one can have been seen twice, or have had its strands taken for wires."""
    found = [part for part in found if _could_hang(part.band, size_wh)]
    wide = _distinct([part for part in found if part.band.radius_px >= _WIDE_PX * overview_px])
    thin = [part for part in found if part.band.radius_px < _WIDE_PX * overview_px]
    return wide + [part for part in thin if not any(_same(part, other) and other.confidence > 0.5 for other in wide)]


def _could_hang(band: Band, size_wh: tuple[int, int]) -> bool:
    """A stubby band that ends within the picture is a roof or a grating."""
    ends = band.axis_xy[[0, -1]]
    at_edge = (np.minimum(ends, size_wh - ends).min(axis=1) < 1.5 * band.radius_px).sum()
    return bool(band.length_px > _LEAST_RADII[at_edge] * band.radius_px)


def _same(a: Found, b: Found) -> bool:
    if not iou(a.box, b.box):
        return False
    return bool(max(a.band.covers(b.band.axis_xy).mean(), b.band.covers(a.band.axis_xy).mean()) > 0.5)
