"""Run a damage detector along a strip, and read upright boxes in the photo off its maps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from linepatrol.damage import maps
from linepatrol.geometry import Array, Box, Strip, clip_box, shared_share
from linepatrol.media import Frame
from linepatrol.runtime import Model

WIDTH_STEP = 4 * maps.SIZE_STEP  # OpenVINO takes five times as long on a width that it has not met yet.
_PIECE_PX, _OVERLAP_PX = 1024, 128  # Half the overlap is as far as the network looks for context.
_WORTH_AN_EXACT_LOOK, _WORTH_A_SECOND_LOOK = 0.25, 0.3
_MAX_CANDIDATES = 60
_SAME_DAMAGE = 0.55  # Of the smaller box, lying in the larger.


def along_middle(values: Array) -> Array:
    return np.asarray(values[len(values) // 2 - 1 : len(values) // 2 + 1].mean(axis=0))


@dataclass(frozen=True)
class Damage:
    kind: str
    box: Box
    confidence: float
    middle_xy: Array
    """In the strip."""


@dataclass(frozen=True)
class Scan:
    strip: Strip
    outputs: dict[str, Array]
    size_wh: tuple[int, int]

    def damage(self, least: Mapping[str, float]) -> list[Damage]:
        """Each kind's peaks from its least confidence up, surest first. One place gives one box, of one kind."""
        peaks = []
        for kind, floor in least.items():
            heat = self.outputs[kind]
            if heat.max() >= floor:
                tops = np.argwhere((heat >= max(floor, 1e-3)) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
                peaks += [(float(heat[row, column]), kind, row, column) for row, column in tops]
        kept: list[Damage] = []
        for _, kind, row, column in sorted(peaks, reverse=True)[:_MAX_CANDIDATES]:
            found = self._boxed(kind, row, column)
            in_photo = found.box[2] > found.box[0] and found.box[3] > found.box[1]
            if in_photo and not any(shared_share(found.box, other.box) > _SAME_DAMAGE for other in kept):
                kept.append(found)
        return kept

    def _boxed(self, kind: str, row: int, column: int) -> Damage:
        """The peak and its neighbours vote on the box."""
        heat = self.outputs[kind]
        near = np.s_[max(row - 1, 0) : min(row + 2, heat.shape[0]), max(column - 1, 0) : min(column + 2, heat.shape[1])]
        votes = heat[near].ravel() ** 2
        cells_yx = np.mgrid[near].reshape(2, -1) + 0.5
        values = np.array([*cells_yx[::-1], *(self.outputs[name][near].ravel() for name in maps.VALUES)])
        means = values @ votes / votes.sum()
        middle, log_reaches = means[:2] * maps.STRIDE + means[2:4] * maps.UNIT_PX, means[4:]
        centre, below = self.strip.to_photo(middle + np.array([(0, 0), (0, 1)]))
        level_rad = np.pi / 2 - np.arctan2(*(below - centre)[::-1])  # How the photo's rows run in the strip.
        reach = np.exp([maps.nearness(level_rad + turn) @ log_reaches for turn in (0, np.pi / 2)])
        reach *= maps.UNIT_PX * np.hypot(*(below - centre))
        box = clip_box((*(centre - reach), *(centre + reach)), self.size_wh)
        return Damage(kind, box, float(heat[row, column]), middle)


class Detector:
    def __init__(self, model: Model, kinds: tuple[str, ...], exact: Model | None = None) -> None:
        """`exact` takes over from a quicker `model` wherever that sees a sign of damage."""
        self._model, self.kinds, self._exact = model, kinds, exact

    def scan(self, frame: Frame, strip: Strip) -> Scan:
        """A long strip goes through in overlapping pieces, so that memory does not grow with it."""
        pieces, trim = [], _OVERLAP_PX // 2 // maps.STRIDE
        for start in range(0, max(strip.width - _OVERLAP_PX, 1), _PIECE_PX - _OVERLAP_PX):
            outputs = self.look(frame.straighten(strip.window(start, _PIECE_PX)))
            own = slice(trim if start else None, -trim if start + _PIECE_PX < strip.width else None)
            pieces.append({name: values[:, own] for name, values in outputs.items()})
        joined = {name: np.concatenate([piece[name] for piece in pieces], axis=1) for name in pieces[0]}
        return Scan(strip, joined, frame.size_wh)

    def scan_around(self, frame: Frame, strip: Strip, points_xy: Array) -> Scan:
        """Only the stretch that holds some points of the photo."""
        xs = np.clip(strip.from_photo(points_xy)[:, 0], 0, strip.width)
        columns = _with_context(xs.min(), xs.max())
        return self.scan(frame, strip.window(columns.start, columns.stop - columns.start))

    def look(self, pixels: Array, twice: bool = True) -> dict[str, Array]:
        """Where there may be damage, the mean of two looks, the second upside down. Chance errors seldom repeat."""
        outputs = self._model(pixels)
        if twice and self._exact and (columns := self._columns_from(_WORTH_AN_EXACT_LOOK, outputs)):
            for name, values in self._exact(np.ascontiguousarray(pixels[:, columns])).items():
                outputs[name][:, _cells(columns)] = values
        if twice and (columns := self._columns_from(_WORTH_A_SECOND_LOOK, outputs)):
            for name, values in (self._exact or self._model)(cv2.flip(pixels[:, columns], -1)).items():
                first = outputs[name][:, _cells(columns)]
                first[:] = (first + values[::-1, ::-1] * (-1 if name.startswith("offset_") else 1)) / 2
        return outputs

    def _columns_from(self, least: float, outputs: dict[str, Array]) -> slice | None:
        """The pixel columns that hold all such heat, with context."""
        heat = np.max([outputs[kind].max(axis=0) for kind in self.kinds], axis=0)
        xs = np.flatnonzero(heat >= least) * maps.STRIDE
        return _with_context(xs[0], xs[-1]) if len(xs) else None


def _with_context(first_px: float, last_px: float) -> slice:
    start, end = (first_px - _OVERLAP_PX / 2) / WIDTH_STEP, (last_px + _OVERLAP_PX / 2) / WIDTH_STEP
    return slice(max(math.floor(start), 0) * WIDTH_STEP, math.ceil(end) * WIDTH_STEP)


def _cells(columns: slice) -> slice:
    return slice(columns.start // maps.STRIDE, columns.stop // maps.STRIDE)
