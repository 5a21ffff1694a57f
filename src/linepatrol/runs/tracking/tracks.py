"""A string or a defect as it was last seen, moved on with the picture, and how well a new sighting fits it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from linepatrol.geometry import Array, Band, grow_box
from linepatrol.results import Finding, StringResult
from linepatrol.survey.sightings import alike
from linepatrol.survey.targets import is_whole

_DRIFT = 0.04  # Of the way that a track has been moved since it was seen.


@dataclass(eq=False)
class Track:
    id: str
    seen_s: float = 0
    anchors: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """Points on it that optical flow can follow."""
    drift_px: float = 0
    sightings: int = 0
    pictured: dict[object, float] = field(default_factory=dict)
    """How good the best of its frames that were kept are."""

    def move(self, matrix_2x3: Array) -> None:
        moved = self.anchors @ matrix_2x3[:, :2].T + matrix_2x3[:, 2]
        self.drift_px += _DRIFT * float(np.hypot(*(moved - self.anchors).mean(axis=0)))
        self.anchors = moved

    def improves(self, view: object, quality: float, factor: float) -> bool:
        if better := quality > factor * self.pictured.get(view, 0):
            self.pictured[view] = quality
        return better

    def _seen(self, time_s: float, anchors: Array) -> None:
        self.seen_s, self.anchors, self.drift_px, self.sightings = time_s, anchors, 0, self.sightings + 1


class StringTrack(Track):
    def see(self, time_s: float, string: StringResult) -> None:
        self.band = Band.of(string.axis, string.radii_px)
        self._seen(time_s, self.band.between(0, self.band.length_px).polygon(0.5))

    def move(self, matrix_2x3: Array) -> None:
        super().move(matrix_2x3)
        self.band = self.band.transformed(matrix_2x3)

    def misfit(self, string: StringResult) -> float:
        """Under 1 if they are one."""
        other = Band.of(string.axis, string.radii_px)
        longer, shorter = sorted((self.band, other), key=lambda band: -band.length_px)
        along, across = longer.locate(shorter.axis_xy)
        beside = (along > -longer.radius_px) & (along < longer.length_px + longer.radius_px)
        if beside.mean() < 0.3 or not 0.4 < other.radius_px / self.band.radius_px < 2.5:
            return np.inf
        return float(np.abs(across[beside]).mean() / (1.3 * max(longer.radius_px, shorter.radius_px) + self.drift_px))


class DefectTrack(Track):
    confirmed = False
    host: StringTrack | None = None
    _disc: int | None = None

    def see(self, time_s: float, finding: Finding, host: StringTrack | None, string: StringResult | None) -> None:
        self.kind, self.host, self.box = finding.kind, host, np.reshape(finding.box, (2, 2))
        self._disc = _sure_disc(finding, string) or self._disc
        self._seen(time_s, host.anchors if host else anchors_in(finding))

    def move(self, matrix_2x3: Array) -> None:
        super().move(matrix_2x3)
        self.box = moved_box(self.box, matrix_2x3)

    def misfit(self, finding: Finding, host: StringTrack | None, string: StringResult | None) -> float:
        """By its place. One that has been out of sight, and has drifted, is known by its string and its disc."""
        if not alike(self.kind, finding.kind):
            return np.inf
        by_place = apart(self.box, finding, self.drift_px)
        same_disc = host is not None and host is self.host and self._disc and _sure_disc(finding, string) == self._disc
        return min(by_place, 0.99) if same_disc else by_place


def anchors_in(finding: Finding) -> Array:
    x0, y0, x1, y1 = grow_box(finding.box, 4)
    return np.stack(np.meshgrid(np.linspace(x0, x1, 4), np.linspace(y0, y1, 4)), axis=-1).reshape(-1, 2)


def moved_box(corners: Array, matrix_2x3: Array) -> Array:
    middle, reach = matrix_2x3[:, :2] @ corners.mean(axis=0) + matrix_2x3[:, 2], np.ptp(corners, axis=0) / 2
    return np.asarray(middle + np.outer([-1, 1], reach * np.hypot(*matrix_2x3[0, :2])))


def apart(corners: Array, finding: Finding, drift_px: float = 0) -> float:
    """Under 1 within about a disc's spacing."""
    other = np.reshape(finding.box, (2, 2))
    size = max(np.ptp(corners, axis=0).max(), np.ptp(other, axis=0).max())
    return float(np.hypot(*(corners - other).mean(axis=0)) / (0.6 * size + 4 + drift_px))


def paired[Seen, Own](
    seen: Sequence[Seen], tracks: Sequence[Own], misfit: Callable[[Own, Seen], float]
) -> list[Own | None]:
    """Each sighting's track, one to one and the best fit first."""
    fits = sorted((misfit(track, one), i, j) for i, one in enumerate(seen) for j, track in enumerate(tracks))
    owners: list[Own | None] = [None] * len(seen)
    for value, i, j in fits:
        if value < 1 and owners[i] is None and tracks[j] not in owners:
            owners[i] = tracks[j]
    return owners


def _sure_disc(finding: Finding, string: StringResult | None) -> int | None:
    return finding.disc if string and is_whole(string) and len(string.rows) == 1 else None
