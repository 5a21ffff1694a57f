"""A band laid flat: the map between a straightened strip and the photo."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from linepatrol.geometry.band import Band
from linepatrol.geometry.boxes import Array, Box, bounding_box, grow_box


@dataclass(frozen=True)
class Strip:
    """Strip pixels shrink with the band's radius, so a string seen in perspective comes out evenly spaced."""

    band: Band
    stations_px: Array
    """Distance along the band at each column's left edge, and at the last column's right edge."""
    height: int
    radius: float
    """The band's half-width, in strip pixels."""

    @classmethod
    def along(cls, band: Band, height: int, radius: float, width_step: int = 1) -> Self:
        """The strip of a whole band, lengthened at both ends to a multiple of `width_step` columns."""
        per_px = radius / ((band.radii_px[1:] + band.radii_px[:-1]) / 2)
        columns = np.concatenate([[0.0], np.cumsum(np.diff(band.stations_px) * per_px)])
        width = max(int(np.ceil(columns[-1] / width_step - 1e-6)), 1) * width_step
        edges = np.arange(width + 1) - (width - columns[-1]) / 2
        beyond = edges - np.clip(edges, 0, columns[-1])
        stations = np.interp(edges, columns, band.stations_px) + beyond / np.where(beyond < 0, per_px[0], per_px[-1])
        return cls(band, stations, height, radius)

    @property
    def width(self) -> int:
        return len(self.stations_px) - 1

    @property
    def scale(self) -> float:
        """Strip pixels per photo pixel, on average."""
        return self.radius / self.band.radius_px

    @cached_property
    def box(self) -> Box:
        """The part of the photo that the strip shows."""
        centres, down = (values[np.r_[: self.width : 16, -1]] for values in self._middles)
        reach = down * self.height / 2
        return grow_box(bounding_box(np.concatenate([centres - reach, centres + reach])), 3 / self.scale)

    @cached_property
    def _middles(self) -> tuple[Array, Array]:
        return self._columns(np.arange(self.width) + 0.5)

    def window(self, start: int, width: int) -> Self:
        return type(self)(self.band, self.stations_px[start : start + width + 1], self.height, self.radius)

    def to_photo(self, points_xy: Array) -> Array:
        centres, down = self._columns(points_xy[:, 0])
        return np.asarray(centres + (points_xy[:, 1:] - self.height / 2) * down)

    def from_photo(self, points_xy: Array) -> Array:
        along, across = self.band.locate(points_xy)
        beyond = along - np.clip(along, self.stations_px[0], self.stations_px[-1])
        xs = np.interp(along, self.stations_px, np.arange(self.width + 1)) + beyond * self.scale
        return np.stack([xs, self.height / 2 + across * self.radius / self.band.at(along)[2]], axis=1)

    def box_in_photo(self, box: Box) -> Box:
        x0, y0, x1, y1 = box
        return bounding_box(self.to_photo(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])))

    def sample(self, pixels: Array, covers: Box) -> Array:
        """The strip's pixels, from an image of the part `covers` of the photo. What lies outside it is black."""
        centres, down = self._middles
        scale = np.array([pixels.shape[1] / (covers[2] - covers[0]), pixels.shape[0] / (covers[3] - covers[1])])
        centres = np.ascontiguousarray(((centres - covers[:2]) * scale - 0.5).T, np.float32)
        rows = (np.arange(self.height, dtype=np.float32) + 0.5 - self.height / 2)[:, None]
        steps = np.ascontiguousarray((down * scale).T, np.float32)
        xs, ys = (centres[axis] + rows * steps[axis] for axis in (0, 1))
        return cv2.remap(pixels, xs, ys, cv2.INTER_LINEAR)

    def _columns(self, xs: Array) -> tuple[Array, Array]:
        """Where columns cross the axis in the photo, and the step of one strip pixel down each."""
        centres, tangents, radii = self.band.at(np.interp(xs, np.arange(self.width + 1), self.stations_px))
        return centres, tangents[:, ::-1] * [-1, 1] * (radii / self.radius)[:, None]
