"""The default reader: a small network draws the curves, and `rows` reads them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linepatrol.geometry import Array, Found, Strip, find_peaks, iou
from linepatrol.insulators import curves
from linepatrol.insulators.reading import (
    BLURRED,
    CROWDED,
    END_ON,
    HIDDEN,
    MIN_DISC_DIAMETER_PX,
    TOO_SMALL,
    UNCOUNTED,
    Reading,
    RowReading,
    from_disc_one,
    strip_along,
    why_unreadable,
)
from linepatrol.insulators.rows import DOUBT, read_row
from linepatrol.media import Frame
from linepatrol.runtime import Model

Curves = dict[str, Array]

_ROW_CURVES = ("disc", "gap", "hidden", "offset")
_MIN_ROW_DISTANCE = 0.5  # In disc radii. The renderer's closest twins are this far apart.
_SURELY_COMPOSITE = 0.8  # High, because a composite string is excused from the count.
_SURE = 0.995
# On rendered strings, counts start to go wrong where the blurred and end-on curves have only reached 0.2.
_LIMITS = (("crowded", 0.5, CROWDED), ("blurred", 0.2, BLURRED), ("end_on", 0.2, END_ON))


class LearnedReader:
    def __init__(self, model: Model, threshold: float) -> None:
        self._model, self.threshold = model, threshold

    def read(self, frame: Frame, string: Found, others: Sequence[Found]) -> Reading:
        band = from_disc_one(string.band)
        if reason := why_unreadable(band):
            return Reading(band, [RowReading(reason=reason)])
        strip = strip_along(band)
        outputs = self._curves(frame.straighten(strip))
        start, end = strip.from_photo(band.axis_xy[[0, -1]])[:, 0] / curves.STRIDE
        span = slice(int(start), int(end) + 1)
        likeness = float(outputs["string"][span].mean())
        on_string = _own_stretch(outputs["string"], span)

        def typical(name: str) -> float:
            return float(np.median(outputs[name][on_string]))

        disc_radius = max(typical("disc_radius"), 0.15) * curves.STRIP_RADIUS
        if 2 * disc_radius / strip.scale < MIN_DISC_DIAMETER_PX:
            return Reading(band, [RowReading(reason=TOO_SMALL)], likeness)
        rows = [
            read_row(_within_photo(row, on_string, strip, frame.size_wh), on_string, disc_radius, self.threshold)
            for row in _rows(outputs, on_string, disc_radius)
        ]
        if len(rows) == 2:
            rows = [self._without_echoes(rows[0], rows[1]), self._without_echoes(rows[1], rows[0])]
        suspect = any(gap.confidence >= DOUBT / 2 for row in rows for gap in row.gaps)
        composite = min(typical("composite"), likeness) > _SURELY_COMPOSITE and not suspect
        if composite:
            rows = [replace(row, discs=None, reason=HIDDEN if row.reason == HIDDEN else None) for row in rows]
        for name, limit, reason in _LIMITS:
            if typical(name) > limit:
                rows = [replace(row, discs=None, reason=reason) for row in rows]
        if likeness < 0.5:
            rows = [replace(row, discs=None, reason=row.reason or UNCOUNTED) for row in rows]
        return Reading(band, rows, likeness, composite, disc_radius / strip.scale)

    def _curves(self, pixels: Array) -> Curves:
        """Where a gap is in doubt, the mean of two looks, the second in a mirror. Chance errors seldom repeat."""
        first = {name: curve[0] for name, curve in self._model(pixels).items()}
        gap = np.maximum(first["upper_gap"], first["lower_gap"])
        if not (gap[find_peaks(gap, DOUBT, curves.STRIP_RADIUS / curves.STRIDE)] < _SURE).any():
            return first
        second = self._model(np.ascontiguousarray(pixels[:, ::-1]))
        return {name: (curve + second[name][0, ::-1]) / 2 for name, curve in first.items()}

    def _without_echoes(self, row: RowReading, twin: RowReading) -> RowReading:
        """Where twins overlap in the picture, a gap in one shows in the curves of both. It goes to the surer."""
        echoes = [
            gap
            for gap in row.gaps
            for other in twin.gaps
            if other.confidence > gap.confidence and iou(gap.box, other.box) > 0.15
        ]
        reason = HIDDEN if any(gap.confidence >= self.threshold for gap in echoes) else row.reason
        return replace(row, gaps=[gap for gap in row.gaps if gap not in echoes], reason=reason)


def _own_stretch(string: Array, span: slice) -> Array:
    """The samples on this string: as far as the reader sees it, but not on to the next string in line."""
    seen = string > 0.3
    if not seen[span].any():
        seen = np.zeros_like(seen)
        seen[span] = True
    pieces = np.cumsum(~seen)
    own = np.flatnonzero(seen & np.isin(pieces, pieces[span][seen[span]]))
    places = np.arange(len(string))
    return np.asarray((places >= own[0]) & (places <= own[-1]))


def _rows(outputs: Curves, on_string: Array, disc_radius: float) -> list[Curves]:
    upper, lower = ({name: outputs[f"{row}_{name}"] for name in _ROW_CURVES} for row in curves.ROWS)
    distance = np.median((lower["offset"] - upper["offset"])[on_string]) * curves.STRIP_RADIUS
    if distance > _MIN_ROW_DISTANCE * disc_radius:
        return [upper, lower]
    return [{name: (upper[name] + lower[name]) / 2 for name in _ROW_CURVES}]


def _within_photo(row: Curves, on_string: Array, strip: Strip, size_wh: tuple[int, int]) -> Curves:
    """A cap outside the picture is no gap. A row that runs along the picture's edge for long counts as hidden."""
    xs = (np.arange(len(on_string)) + 0.5) * curves.STRIDE
    points = strip.to_photo(np.stack([xs, curves.STRIP_HEIGHT / 2 + curves.STRIP_RADIUS * row["offset"]], axis=1))
    margin = 0.3 * strip.band.radius_px
    outside = ((points < margin) | (points > np.subtract(size_wh, margin))).any(axis=1)
    skirting = (outside & on_string).sum() * curves.STRIDE > 4 * curves.STRIP_RADIUS
    return row | {"gap": row["gap"] * ~outside, "hidden": np.maximum(row["hidden"], outside & skirting)}
