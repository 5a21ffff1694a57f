"""The shape that stages exchange: a centre line with a half-width."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from linepatrol.geometry.boxes import Array

AXIS_POINTS = 13
_POWERS = np.vander(np.linspace(-1, 1, AXIS_POINTS), 3, increasing=True)
# A band shorter than this many radii shows too little of its sag and taper to fit them.
_MIN_RADII_TO_BEND = 9


@dataclass(frozen=True)
class Band:
    """A conductor, a string, or twin strings together: a polyline, and the half-width at each of its points."""

    axis_xy: Array
    radii_px: Array

    @classmethod
    def of(cls, axis_xy: ArrayLike, radii_px: ArrayLike) -> Self:
        """From plain lists. One radius serves for every point."""
        axis = np.array(axis_xy, dtype=float)
        return cls(axis, np.broadcast_to(radii_px, len(axis)).astype(float))

    @classmethod
    def straight(cls, start_xy: ArrayLike, end_xy: ArrayLike, radius_px: float) -> Self:
        return cls.of(np.array([start_xy, end_xy]), radius_px)

    @classmethod
    def fit(cls, points_xy: Array, radii_px: Array, weights: Array, direction_xy: Array) -> Self:
        """The sagging, tapering band through weighted points on its centre line, roughly along `direction_xy`."""
        normal = np.array([-direction_xy[1], direction_xy[0]])
        along, across = points_xy @ direction_xy, points_xy @ normal
        middle, half = (along.max() + along.min()) / 2, max(np.ptp(along) / 2, 0.5)
        radius = float(radii_px @ weights / weights.sum())
        degree = 2 if 2 * half > _MIN_RADII_TO_BEND * radius else int(half > radius)
        basis = np.vander((along - middle) / half, degree + 1, increasing=True)
        weighted = basis.T * weights
        gram = weighted @ basis + 1e-6 * np.eye(degree + 1)
        sampled = _POWERS[:, : degree + 1]
        offsets = sampled @ np.linalg.solve(gram, weighted @ across)
        terms = max(degree, 1)
        radii = sampled[:, :terms] @ np.linalg.solve(gram[:terms, :terms], weighted[:terms] @ radii_px)
        axis = np.outer(middle + half * _POWERS[:, 1], direction_xy) + np.outer(offsets, normal)
        return cls(axis, np.clip(radii, 0.6 * radius, 1.6 * radius))

    @classmethod
    def around(cls, mask: Array, direction_xy: Array | None = None) -> Self:
        """The band that envelops a mask. By default it runs along the mask's longest side."""
        points = np.argwhere(mask)[:, ::-1] + 0.5
        if direction_xy is None:
            corners = cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32)))
            side = max(corners[1] - corners[0], corners[2] - corners[1], key=lambda side: float(side @ side))
            direction_xy = side / max(float(np.hypot(*side)), 1e-6)
        normal = np.array([-direction_xy[1], direction_xy[0]])
        along, across = points @ direction_xy, points @ normal
        # Slices as long as the band is wide each hold a whole disc, so their edges lie on the envelope.
        count = int(np.clip(np.ptp(along) ** 2 / len(points) / 1.2, 1, 12))
        slices = np.minimum((along - along.min()) / (np.ptp(along) + 1e-6) * count, count - 1).astype(int)
        filled = np.unique(slices)
        low, high = np.array([np.percentile(across[slices == index], [0.3, 99.7]) for index in filled]).T
        stations = along.min() + (filled + 0.5) / count * np.ptp(along)
        radii = (high - low + 1) / 2
        typical = np.exp(-(((radii / np.median(radii) - 1) / 0.25) ** 2)) + 1e-3
        centres = np.outer(stations, direction_xy) + np.outer((low + high) / 2, normal)
        margin = float(np.ptp(along)) / count / 2
        return cls.fit(centres, radii, typical, direction_xy).extended(margin, margin)

    @cached_property
    def stations_px(self) -> Array:
        """Distance of each axis point from the first, along the axis."""
        return np.concatenate([[0.0], np.abs(self._points[1:] - self._points[:-1]).cumsum()])

    @property
    def length_px(self) -> float:
        return float(self.stations_px[-1])

    @cached_property
    def radius_px(self) -> float:
        return float(self.radii_px.sum() / len(self.radii_px))

    @cached_property
    def tangents_xy(self) -> Array:
        return _as_points(self._tangents)

    @cached_property
    def _points(self) -> Array:
        """The axis as complex numbers, which halves the NumPy calls on the hottest path."""
        return _as_complex(self.axis_xy)

    @cached_property
    def _tangents(self) -> Array:
        points = self._points
        steps = np.concatenate([points[1:], points[-1:]]) - np.concatenate([points[:1], points[:-1]])
        return np.asarray(steps / np.maximum(np.abs(steps), 1e-9))

    def _at(self, stations_px: Array) -> tuple[Array, Array]:
        known = self.stations_px
        tangents = np.interp(stations_px, known, self._tangents)
        beyond = stations_px - np.minimum(np.maximum(stations_px, 0), known[-1])
        return np.interp(stations_px, known, self._points) + beyond * tangents, tangents

    def at(self, stations_px: Array) -> tuple[Array, Array, Array]:
        """Points, unit tangents and radii at distances along the axis, which runs straight on past its ends."""
        points, tangents = self._at(stations_px)
        return _as_points(points), _as_points(tangents), np.interp(stations_px, self.stations_px, self.radii_px)

    def locate(self, points_xy: Array) -> tuple[Array, Array]:
        """Each point's distance along the axis, and its signed distance from it."""
        points, chord = _as_complex(points_xy), (self._points[-1] - self._points[0]).conjugate()
        guess = np.interp((points * chord).real, (self._points * chord).real, self.stations_px)
        centres, tangents = self._at(guess)
        offsets = (points - centres) * tangents.conjugate()
        return guess + offsets.real, offsets.imag

    def covers(self, points_xy: Array) -> Array:
        along, across = self.locate(points_xy)
        return np.asarray((np.abs(across) <= self.at(along)[2]) & (along >= 0) & (along <= self.length_px))

    def between(self, start_px: float, end_px: float) -> Self:
        points, _, radii = self.at(np.linspace(start_px, end_px, AXIS_POINTS))
        return type(self)(points, radii)

    def extended(self, before_px: float, after_px: float) -> Self:
        return self.between(-before_px, self.length_px + after_px)

    def reversed(self) -> Self:
        return type(self)(self.axis_xy[::-1], self.radii_px[::-1])

    def transformed(self, matrix_2x3: Array) -> Self:
        """The band under an affine map that keeps angles, or nearly."""
        scale = np.sqrt(abs(np.linalg.det(matrix_2x3[:, :2])))
        return type(self)(self.axis_xy @ matrix_2x3[:, :2].T + matrix_2x3[:, 2], self.radii_px * scale)

    def polygon(self, widen: float = 1.0) -> Array:
        sideways = self.tangents_xy[:, ::-1] * [-1, 1] * (widen * self.radii_px)[:, None]
        return np.concatenate([self.axis_xy + sideways, (self.axis_xy - sideways)[::-1]])


def _as_complex(points_xy: Array) -> Array:
    return np.ascontiguousarray(points_xy, dtype=np.float64).view(np.complex128)[:, 0]


def _as_points(numbers: Array) -> Array:
    return numbers.view(np.float64).reshape(-1, 2)
