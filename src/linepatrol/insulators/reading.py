"""What every reader of strings returns. Places are in pixels of the strip."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from linepatrol.geometry import Array, Band, Box, Found, Strip
from linepatrol.insulators import curves
from linepatrol.media import Frame

TOO_SMALL = "too small"
END_ON = "seen end-on"
BLURRED = "blurred"
HIDDEN = "partly hidden"
UNCOUNTED = "discs could not be counted"
UNCLEAR = "a disc could not be made out"
STUBBY = "under four times as long as wide"
CROWDED = "more than two rows"

MIN_DISC_DIAMETER_PX = 10
_MAX_LENGTH_RADII = 600  # Several times the longest string.
_WIDTH_STEP = 8 * curves.WIDTH_STEP  # OpenVINO takes five times as long on a width that it has not met yet.
_END_MARGIN_RADII = 3.5  # Room for three bare caps past the last shell, which the finder may have left out.


@dataclass(frozen=True)
class Gap:
    box: Box
    confidence: float
    disc: int
    """The first that is missing, counted from 1 at the strip's left."""
    count: int


@dataclass(frozen=True)
class RowReading:
    discs: int | None = None
    gaps: list[Gap] = field(default_factory=list)
    reason: str | None = None
    """Why a row without gaps cannot be called sound."""
    curves: dict[str, Array] = field(default_factory=dict)
    discs_xy: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """Where each counted disc is, or was."""


@dataclass(frozen=True)
class Reading:
    band: Band
    """As the reader took it; `strip_along` gives its strip."""
    rows: list[RowReading]
    likeness: float | None = None
    """How much it looks like a string from close by, if the reader can tell."""
    composite: bool = False
    disc_radius_px: float | None = None
    """In the photo."""


class Reader(Protocol):
    threshold: float
    """The least confidence at which a gap counts."""

    def read(self, frame: Frame, string: Found, others: Sequence[Found]) -> Reading: ...


def why_unreadable(band: Band) -> str | None:
    if 2 * band.radius_px < MIN_DISC_DIAMETER_PX:
        return TOO_SMALL
    return UNCOUNTED if band.length_px > _MAX_LENGTH_RADII * band.radius_px else None


def strip_along(band: Band) -> Strip:
    before, after = _END_MARGIN_RADII * band.radii_px[[0, -1]]
    return Strip.along(band.extended(before, after), curves.STRIP_HEIGHT, curves.STRIP_RADIUS, _WIDTH_STEP)


def from_disc_one(band: Band) -> Band:
    """The band, running from its upper end, or from its left end if it lies level."""
    dx, dy = band.axis_xy[-1] - band.axis_xy[0]
    return band if (dx if lies_level(band) else dy) > 0 else band.reversed()


def lies_level(band: Band) -> bool:
    """Neither end is higher by a disc's radius, so a person could not tell which is the upper."""
    dx, dy = np.abs(band.axis_xy[-1] - band.axis_xy[0])
    return bool(dy < min(band.radius_px, dx))


def whole_picture(size_wh: tuple[int, int]) -> Found:
    """A picture that is one straightened string, lying or standing. Its discs take up nearly all of its breadth."""
    width, height = size_wh
    start, end = ((0, height / 2), (width, height / 2)) if width >= height else ((width / 2, 0), (width / 2, height))
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], dtype=float)
    return Found(Band.straight(start, end, 0.46 * min(size_wh)), (0, 0, width, height), [corners], 1.0)
