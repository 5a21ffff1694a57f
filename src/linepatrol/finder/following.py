"""From the finder's maps to conductors.

A conductor is too long, and too often bent into a jumper, to be fitted at once as a string is. It is followed step
by step from its clearest place, straight on across other wires and behind steel. The steps are plain Python: each
reads a handful of cells, which NumPy would take ten times as long to do.
"""

import cmath
import math

import cv2
import numpy as np

from linepatrol.finder import maps
from linepatrol.finder.tracing import Trace
from linepatrol.geometry import Array, Band

_MIN_SEED, _MIN_CELL = 0.55, 0.15
# A smooth conductor of a few pixels looks like a bar or a twig at any one place. Its length tells it from them.
_FAINT_CELL = 0.05
_FAINT_IN_THE_OPEN, _FAINT_AT_A_TOWER = (0.1, 0.3), (0.25, 0.6)
"""A faint one's least heat somewhere, and its least length as a share of the picture's shorter side."""
_NO_STRING = 0.7
_TELLING_LENGTH = 40
_MAX_SEEDS = 300
# Lengths are in cells.
_STEP = 4
_MAX_BREAK, _FAINT_BREAK = 15, 36
_MIN_LENGTH = 30
_AXIS_POINTS = 17
_Place = tuple[complex, float, float]
"""A point on the centre line, its heat and its log radius."""


def follow_conductors(outputs: dict[str, Array], radii_px: tuple[float, float], faint: bool = False) -> list[Trace]:
    """Those whose radius lies in a range. With `faint`, also those that are unclear everywhere but run a long way."""
    at_tower = faint and outputs["string_centre"].max() > _NO_STRING
    faint_seed, faint_length = _FAINT_AT_A_TOWER if at_tower else _FAINT_IN_THE_OPEN
    min_seed = faint_seed if faint else _MIN_SEED
    heat, log_radius = outputs["conductor_centre"].copy(), outputs["conductor_log_radius"]
    rows, columns = np.nonzero((heat >= min_seed) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
    wide_enough = maps.UNIT_RADIUS_PX * np.exp(log_radius[rows, columns]) > 0.7 * radii_px[0]
    seeds = np.stack([rows, columns], axis=1)[wide_enough][np.argsort(-heat[rows, columns][wide_enough])]
    follower, traces, tried = _Follower(heat, outputs, faint), [], 0
    for row, column in seeds.tolist():
        if not heat.item(row, column) or (tried := tried + 1) > _MAX_SEEDS:
            continue
        places, clear = follower.both_ways(row, column), heat.item(row, column) >= _MIN_SEED
        points = np.array([place[0] for place in places])
        radius = _radius_cells(sum(place[2] for place in places) / len(places))
        path = (points.view(float).reshape(-1, 2) * 16 - 8).astype(np.int32)
        cv2.polylines(heat, [np.concatenate([path, path[-1:]])], False, (0,), round(2 + 1.6 * radius), shift=4)
        stations = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
        least = max(_MIN_LENGTH - 2 * radius, 1.5 * radius, 2 * _STEP, 0 if clear else faint_length * min(heat.shape))
        if stations[-1] >= least and radii_px[0] <= radius * maps.STRIDE <= radii_px[1]:
            band, confidence = _smoothed(points, stations, *np.array([place[1:] for place in places]).T)
            looks = max(float(stations[-1]) / max(_TELLING_LENGTH, 12 * radius), 1) if faint else 1
            traces.append(Trace(band, max(confidence, min(1 - (1 - confidence) ** looks, _MIN_SEED))))
    return traces


class _Follower:
    def __init__(self, heat: Array, outputs: dict[str, Array], faint: bool) -> None:
        self._height, self._width = heat.shape
        self._min_cell, self._max_break = (_FAINT_CELL, _FAINT_BREAK) if faint else (_MIN_CELL, _MAX_BREAK)
        self._heat = heat.item
        self._log_radius, self._cos2, self._sin2 = (outputs[f"conductor_{name}"].item for name in maps.BAND_VALUES)

    def both_ways(self, row: int, column: int) -> list[_Place]:
        way = cmath.rect(1, math.atan2(self._sin2(row, column), self._cos2(row, column)) / 2)
        seed = (complex(column + 0.5, row + 0.5), self._heat(row, column), self._log_radius(row, column))
        start, way = self._across(seed[0], way, seed[2]) or (seed, way)
        return [*reversed(self._onwards(start, -way)), start, *self._onwards(start, way)]

    def _onwards(self, start: _Place, first_way: complex) -> list[_Place]:
        (point, _, log_radius), way, unseen, places = start, first_way, 0, []
        # A band must not turn back on itself, so a loop is followed in pieces.
        while unseen <= self._max_break + 2 * _radius_cells(log_radius) and (way / first_way).real > 0.6:
            point += _STEP * way
            if not (0 <= point.real < self._width and 0 <= point.imag < self._height):
                break
            if seen := self._across(point, way, log_radius):
                place, own_way = seen
                way = way + own_way + 0.25 * (place[0] - point) / (_STEP + unseen)
                point, way, log_radius, unseen = place[0], way / abs(way), 0.7 * log_radius + 0.3 * place[2], 0
                places.append(place)
                if len(places) > self._width + self._height:
                    break
            else:
                unseen += _STEP
        return places

    def _across(self, point: complex, way: complex, log_radius: float) -> tuple[_Place, complex] | None:
        """The middle of the ridge, among the cells of one row or column that agree in direction and size."""
        level, expected = abs(way.real) > abs(way.imag), way * way
        middle, reach = point.imag if level else point.real, 1.6 + 0.8 * _radius_cells(log_radius)
        total = top = radii = 0.0
        centre = doubled = 0j
        for index in range(
            max(round(middle - reach), 0), min(round(middle + reach), self._height if level else self._width)
        ):
            row, column = (index, int(point.real)) if level else (int(point.imag), index)
            if (heat := self._heat(row, column)) > 0.04:
                own, own_radius = (
                    complex(self._cos2(row, column), self._sin2(row, column)),
                    self._log_radius(row, column),
                )
                if (own / expected).real > 0.7 * abs(own) and abs(own_radius - log_radius) < 0.9:  # Within 23°.
                    total, top, radii = total + heat, max(top, heat), radii + heat * own_radius
                    centre, doubled = centre + heat * complex(column + 0.5, row + 0.5), doubled + heat * own
        if top < self._min_cell:
            return None
        return (centre / total, top, radii / total), way * cmath.rect(1, cmath.phase(doubled / expected) / 2)


def _radius_cells(log_radius: float) -> float:
    return maps.UNIT_RADIUS_PX * math.exp(log_radius) / maps.STRIDE


def _smoothed(points: Array, stations: Array, heat: Array, log_radii: Array) -> Trace:
    """A polynomial through the steps, with as many bends as the conductor's slenderness lets it show."""
    slenderness = stations[-1] / max(_radius_cells(log_radii.mean()), 1.5)
    degree = min(1 + int(slenderness > 9) + int(slenderness / 25), 6, len(points) // 3)
    basis = np.vander(2 * stations / stations[-1] - 1, degree + 1, increasing=True) * heat[:, None]
    sampled = np.vander(np.linspace(-1, 1, _AXIS_POINTS), degree + 1, increasing=True)
    axis = sampled @ np.linalg.lstsq(basis, points.view(float).reshape(-1, 2) * heat[:, None])[0]
    radii = np.exp(sampled[:, :2] @ np.linalg.lstsq(basis[:, :2], log_radii * heat)[0])
    seen = min(len(points) * _STEP / stations[-1], 1)
    return Trace(Band(axis * maps.STRIDE, radii * maps.UNIT_RADIUS_PX), float(np.percentile(heat, 70) * seen**0.5))
