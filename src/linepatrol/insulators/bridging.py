"""Carry a string on across a run of bare caps, at which the finder takes it to end."""

from collections.abc import Sequence

import numpy as np

from linepatrol.geometry import Array, Band, Found, bounding_box
from linepatrol.insulators.reading import Reading, strip_along
from linepatrol.insulators.rows import DOUBT

# In radii.
_OVERHANG = 1.5  # One cap past the end is within the strip's margin, with room to see what follows it.
_JOINED_WITHIN = 5
_IN_LINE = 0.9
_ALIKE = 1.4


def bridged(string: Found, reading: Reading, others: Sequence[Found]) -> tuple[Found, list[Found]] | None:
    """The string with the caps past its ends and the pieces beyond those, and the pieces. None if it is whole."""
    boxes = [gap.box for row in reading.rows for gap in row.gaps if gap.confidence >= DOUBT]
    if not boxes or reading.likeness is None:
        return None
    band, corners = reading.band, np.reshape(boxes, (-1, 2))
    along = band.locate(strip_along(band).to_photo(corners))[0]
    before, after = (
        reach * (reach > _OVERHANG * band.radius_px) for reach in (-along.min(), along.max() - band.length_px)
    )
    if not before and not after:
        return None
    longer = band.extended(before, after)
    reach = longer.extended(*(_JOINED_WITHIN * band.radius_px * bool(side) for side in (before, after)))
    pieces = [other for other in others if _goes_on(reach, other.band)]
    if pieces:
        longer = _through([band, *(piece.band for piece in pieces)], longer.tangents_xy.mean(axis=0))
    whole = [string, *pieces]
    box = bounding_box(np.reshape([one.box for one in whole], (-1, 2)))
    outline = [polygon for one in whole for polygon in one.outline]
    return Found(longer, box, outline, max(one.confidence for one in whole)), pieces


def _goes_on(reach: Band, other: Band) -> bool:
    along, across = reach.locate(other.axis_xy)
    within = (along > 0) & (along < reach.length_px)
    return bool(
        1 / _ALIKE < other.radius_px / reach.radius_px < _ALIKE
        and within.any()
        and np.abs(across[within]).min() < _IN_LINE * reach.radius_px
        and np.ptp(across) < 0.3 * np.ptp(along) + 0.5 * reach.radius_px
    )


def _through(bands: list[Band], direction_xy: Array) -> Band:
    return Band.fit(
        np.concatenate([band.axis_xy for band in bands]),
        np.concatenate([band.radii_px for band in bands]),
        np.concatenate([np.full(len(band.axis_xy), band.length_px) for band in bands]),
        direction_xy / np.hypot(*direction_xy),
    )
