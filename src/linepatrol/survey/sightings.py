"""A finding on the line, and how two of them compare."""

import math
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np

from linepatrol.geometry import Array, Band
from linepatrol.results import BROKEN_SHELL, MISSING_DISC, Finding, PhotoResult, StringResult
from linepatrol.survey.decisions import Mark
from linepatrol.survey.placing import Placed, Spot
from linepatrol.survey.targets import SAME_TAKE_OFF_M, Target, is_whole, take_off_m

MOST_DISCS_APART = 2
"""Each of two counts may be off by one."""
_USUAL_DISCS = 14
_SORTIE = timedelta(hours=1)
_SAME_WAY = 0.6  # A cosine. Oblique views from two sides show one direction as nearly square to itself.
_SAME_RAY_RAD, _SAME_RAY_M = math.radians(0.5), 0.15


@dataclass(frozen=True, eq=False)
class Sighting:
    placed: Placed
    finding: Finding
    spot: Spot
    target: Target | None
    by_model: bool = True
    """False if a reviewer drew it, or kept it from models that are no longer used."""
    string_number: int | None = None
    """Its string's number in the tower's layout, where that is sure."""

    @property
    def photo(self) -> PhotoResult:
        return self.placed.photo

    @property
    def photo_id(self) -> str:
        return self.photo.photo_id or ""

    @property
    def string(self) -> StringResult | None:
        return None if self.finding.string is None else self.photo.strings[self.finding.string]

    @property
    def discs(self) -> int | None:
        """Of its row, where the finding's own number agrees."""
        string, finding = self.string, self.finding
        discs = string.rows[finding.row].discs if string and finding.row is not None else None
        return discs if discs and discs >= (finding.disc or 0) + finding.count - 1 else None

    @property
    def mark(self) -> Mark:
        return Mark(photo_id=self.photo_id, finding=self.finding)

    @property
    def clarity(self) -> float:
        return clarity_of(self.finding, self.photo)

    @cached_property
    def along(self) -> tuple[float, float] | None:
        """How many discs from each end of its string it is."""
        if not (string := self.string) or string.cut_off or len(string.axis) < 2:
            return None
        if self.finding.disc and (discs := self.discs):
            middle = self.finding.disc - 1 + self.finding.count / 2
            return middle, discs - middle
        band = Band.of(string.axis, string.radii_px)
        share = float(band.locate(np.reshape(self.finding.box, (2, 2)).mean(axis=0)[None])[0][0] / band.length_px)
        return _USUAL_DISCS * share, _USUAL_DISCS * (1 - share)

    @cached_property
    def way(self) -> Array | None:
        """In which its discs are numbered, as far as that is square to the ray."""
        standpoint = self.placed.standpoint
        if not (self.string and standpoint and standpoint.camera):
            return None
        ends = standpoint.camera.rays(np.array([self.string.axis[0], self.string.axis[-1]]))
        way = np.diff(ends / np.linalg.norm(ends, axis=1, keepdims=True), axis=0)[0]
        return np.asarray(way / (np.linalg.norm(way) + 1e-12))

    @cached_property
    def point(self) -> tuple[Array, float, Array] | None:
        """The ground under it, its height above the take-off, and the covariance."""
        if not ((standpoint := self.placed.standpoint) and self.target and self.photo.pose):
            return None
        height_m = self.photo.pose.height_m + self.target.offset_m[2]
        return standpoint.under(self.target), height_m, standpoint.covariance(self.target, 0.5)


def clarity_of(finding: Finding, photo: PhotoResult) -> float:
    x0, y0, x1, y1 = finding.box
    whole = finding.string is None or is_whole(photo.strings[finding.string])
    return float(finding.confidence * min(math.hypot(x1 - x0, y1 - y0), 300) ** 0.5 * (1 if whole else 0.6))


def alike(kind: str, other: str) -> bool:
    """A shell that is mostly gone passes for a missing disc from some sides."""
    return kind == other or {kind, other} == {MISSING_DISC, BROKEN_SHELL}


def discs_apart(a: Sighting, b: Sighting) -> float | None:
    """If they are on one string. Disc 1 may be at the other end in another photo."""
    if not (a.along and b.along):
        return None
    same, flipped = (sum(abs(x - y) for x, y in zip(a.along, b.along[::step], strict=True)) / 2 for step in (1, -1))
    agreement = 0 if a.way is None or b.way is None else a.way @ b.way
    return same if agreement > _SAME_WAY else flipped if agreement < -_SAME_WAY else min(same, flipped)


def deviations_apart(a: Sighting, b: Sighting) -> float | None:
    """Heights count only between photos of one sortie."""
    if not (a.point and b.point and a.placed.standpoint):
        return None
    size = 3 if _one_sortie(a.photo, b.photo) else 2
    miss = np.append(a.placed.standpoint.level @ (a.point[0] - b.point[0]), a.point[1] - b.point[1])[:size]
    return math.sqrt(miss @ np.linalg.solve((a.point[2] + b.point[2])[:size, :size], miss))


def _one_sortie(a: PhotoResult, b: PhotoResult) -> bool:
    if not (a.taken and b.taken and a.pose and b.pose) or abs(a.taken - b.taken) > _SORTIE:
        return False
    return abs(take_off_m(a.pose) - take_off_m(b.pose)) < SAME_TAKE_OFF_M


def on_one_ray(a: Sighting, b: Sighting) -> bool:
    """For photos that were taken from one spot."""
    if not (a.target and b.target) or abs(math.log(a.target.range_m / b.target.range_m)) > 0.3:
        return False
    angle = math.dist(a.target.offset_m / a.target.range_m, b.target.offset_m / b.target.range_m)
    return angle < _SAME_RAY_RAD + _SAME_RAY_M / a.target.range_m
