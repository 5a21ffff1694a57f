"""Put each photo, string and finding at a tower or a span."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

import numpy as np

from linepatrol.geometry import Array
from linepatrol.results import Finding, PhotoResult, clock
from linepatrol.survey.earth import centred, distance_m, position_of
from linepatrol.survey.places import Place
from linepatrol.survey.targets import Standpoint, Target, disc_radius_px

How = Literal["ray", "ray and laser", "laser spot", "nearest tower", "folder", "reviewer"]

_REACH_M = 5.0  # A deviation: how far strings hang from a tower's listed position.
_GATE = 3.5  # In deviations.
_ORBIT_M = 45  # Pilots keep within this of the tower that they are looking at.
_NEAREST_M, _LASER_M, _SAME_TOWER_M = 80, 25, 30
_BESIDE_SPAN_M, _AT_TOWER_M, LONGEST_SPAN_M = 60, 15, 1500
_BACKGROUND = 0.3  # Of the largest discs in the photo.


class Spot(NamedTuple):
    place: Place
    how: How


@dataclass
class Placed:
    photo: PhotoResult
    standpoint: Standpoint | None
    subject: Spot
    """What the photo is of."""
    strings: list[Spot | None]
    """None for one that is far off, on no known tower."""
    name: str = ""
    """Its path, and its ID too if another card has a photo at that path. For a frame, its time."""

    def foreground(self) -> list[int]:
        """The strings that the photo was taken for."""
        radii = list(map(disc_radius_px, self.photo.strings))
        least, own = _BACKGROUND * max(radii, default=0), self.subject.place.key
        return [
            index for index, spot in enumerate(self.strings) if spot and spot.place.key == own and radii[index] >= least
        ]


class Placer:
    """Towers come from the list. Strings that are on none of those are clustered into provisional ones."""

    def __init__(self, photos: Sequence[PhotoResult], listed: Sequence[Place], moves: Mapping[str, Place]) -> None:
        standpoints = [Standpoint(photo) if photo.position else None for photo in photos]
        located = [standpoint for standpoint in standpoints if standpoint]
        self._listed, self._moves = {tower.key: tower for tower in listed}, moves
        self._set_towers(_near(listed, located))
        self._set_towers(self.towers + self._provisional(located, "Unlisted" if listed else "Provisional"))
        self.photos = {
            photo.photo_id or "": self._placed(photo, standpoint)
            for photo, standpoint in zip(photos, standpoints, strict=True)
        }
        paths = Counter(photo.path for photo in photos)
        for photo_id, placed in self.photos.items():
            if (time_s := placed.photo.time_s) is None:
                placed.name = f"{placed.photo.path}" + f" ({photo_id})" * (paths[placed.photo.path] > 1)
            else:
                placed.name = f"{placed.photo.path} at {clock(time_s)}"

    def spot_of(self, placed: Placed, finding: Finding, target: Target | None) -> Spot:
        if finding.string is not None:
            return placed.strings[finding.string] or placed.subject
        if not placed.standpoint or placed.subject.how == "reviewer" or finding.conductor is None:
            return placed.subject
        return self._on_the_line(placed.standpoint, target)

    def _set_towers(self, towers: list[Place]) -> None:
        self.towers = towers
        self._grounds = np.array([centred(tower.position) for tower in towers if tower.position]).reshape(-1, 3)

    def _provisional(self, standpoints: Sequence[Standpoint], name: str) -> list[Place]:
        """The surest strings found the towers, and each later one joins the nearest or founds the next."""
        strays = []
        for order, standpoint in enumerate(standpoints):
            for index in _telling(standpoint.photo):
                if not self._tower_of(standpoint, index, fall_back=True):
                    target = standpoint.strings[index] if standpoint.strings else None
                    doubt_m = 3 + 1.5 * target.doubt_m if target else _ORBIT_M / 3
                    strays.append((doubt_m, order, standpoint.under(target), bool(target)))
        sums, firsts, by_rays = np.zeros((0, 4)), list[int](), list[bool]()
        for doubt_m, order, ground, by_ray in sorted(strays, key=lambda stray: stray[:2]):
            distances = np.linalg.norm(sums[:, :3] / sums[:, 3:] - ground, axis=1)
            if distances.min(initial=np.inf) > 12 + 2.5 * doubt_m:
                sums, distances = np.vstack([sums, np.zeros(4)]), np.append(distances, -1)
                firsts, by_rays = [*firsts, order], [*by_rays, by_ray]
            sums[nearest := int(distances.argmin())] += np.append(ground, 1) / doubt_m**2
            firsts[nearest] = min(firsts[nearest], order)
        return [
            Place(
                name=f"{name} tower {number}",
                position=position_of(sums[index, :3] / sums[index, 3]),
                source="rays" if by_rays[index] else "drone",
            )
            for number, index in enumerate(np.argsort(firsts, kind="stable"), 1)
        ]

    def _placed(self, photo: PhotoResult, standpoint: Standpoint | None) -> Placed:
        if standpoint is None:
            folder = PurePosixPath(photo.path or "").parent
            name = f"Folder {folder}" if folder.name else "No position"
            subject = Spot(Place(name=name if photo.time_s is None else f"Video {photo.path}", kind="folder"), "folder")
            placed = Placed(photo, None, subject, [subject] * len(photo.strings))
        elif photo.strings:
            telling = _telling(photo)
            spots = [self._tower_of(standpoint, index, index in telling) for index in range(len(photo.strings))]
            for index in telling:  # It founded or joined a provisional tower, whose middle has moved since.
                under = standpoint.under(standpoint.strings[index] if standpoint.strings else None)
                spots[index] = spots[index] or self._nearest(under, math.inf, "nearest tower")
            placed = Placed(photo, standpoint, spots[telling[0]] or self._on_the_line(standpoint, None), spots)
        else:
            at_tower = self._nearest(standpoint.ground, _SAME_TOWER_M, "nearest tower")
            placed = Placed(photo, standpoint, at_tower or self._on_the_line(standpoint, None), [])
        if wanted := self._moves.get(photo.photo_id or ""):
            moved, old = Spot(self.like(wanted), "reviewer"), placed.subject.place.key
            placed.strings = [moved if spot and spot.place.key == old else spot for spot in placed.strings]
            placed.subject = moved
        return placed

    def like(self, place: Place, spans: Sequence[Place] = ()) -> Place:
        """The same place as it is known here. A provisional name may have changed, so such a tower goes by position."""
        if place.source == "list" and place.key in self._listed:
            return self._listed[place.key]
        if place.kind == "span":
            return next((span for span in spans if _is_near(span, place)), place)
        spot = place.kind == "tower" and place.position and self._nearest(centred(place.position), _SAME_TOWER_M, "ray")
        return spot.place if spot else place

    def _tower_of(self, standpoint: Standpoint, string: int, fall_back: bool) -> Spot | None:
        if not standpoint.strings:
            laser = standpoint.photo.laser
            by_laser = laser and self._nearest(centred(laser), _LASER_M, "laser spot")
            return by_laser or self._nearest(standpoint.ground, _NEAREST_M, "nearest tower")
        if not self.towers:
            return None
        target, towers_m = standpoint.strings[string], (self._grounds - standpoint.ground) @ standpoint.level.T
        misses = towers_m - target.offset_m[:2]
        deviations = (misses @ np.linalg.inv(standpoint.covariance(target, _REACH_M)[:2, :2]) * misses).sum(axis=1)
        if deviations.min() < _GATE**2:
            return Spot(self.towers[deviations.argmin()], "ray and laser" if target.by_laser else "ray")
        # A compass can be far out near steel. The range must still fit, or this is a line that is not on the list.
        distances, level_m = np.hypot(*towers_m.T), math.hypot(*target.offset_m[:2])
        if fall_back and distances.min() < _ORBIT_M and abs(distances.min() - level_m) < 0.25 * level_m + _REACH_M:
            return Spot(self.towers[distances.argmin()], "nearest tower")
        return None

    def _nearest(self, ground: Array, within_m: float, how: How) -> Spot | None:
        distances = np.linalg.norm(self._grounds - ground, axis=1)
        return Spot(self.towers[distances.argmin()], how) if distances.min(initial=np.inf) < within_m else None

    def _on_the_line(self, standpoint: Standpoint, target: Target | None) -> Spot:
        """At a tower, or else on the span that passes closest."""
        how: How = "nearest tower" if not target else "ray and laser" if target.by_laser else "ray"
        if spot := self._nearest(ground := standpoint.under(target), _AT_TOWER_M, how):
            return spot
        offsets = self._grounds - ground
        distances = np.linalg.norm(offsets, axis=1)
        near = [index for index in np.argsort(distances)[:8].tolist() if distances[index] < LONGEST_SPAN_M]
        spans = []
        for a, b in ((a, b) for a in near for b in near if a < b and self.towers[a].line == self.towers[b].line):
            length = math.dist(offsets[a], offsets[b])
            along = (distances[a] ** 2 - distances[b] ** 2 + length**2) / (2 * length + 1e-9)
            if 0 < along < length and (aside := math.sqrt(max(distances[a] ** 2 - along**2, 0))) < _BESIDE_SPAN_M:
                spans.append((aside + 0.1 * length, a, b))  # A pair that skips a tower passes as close, but is longer.
        if spans:
            ends = sorted((self.towers[index] for index in min(spans)[1:]), key=lambda tower: tower.order)
            middle = position_of(self._grounds[list(min(spans)[1:])].mean(axis=0))
            name = f"Span {ends[0].name} to {ends[1].name}"
            return Spot(Place(name=name, line=ends[0].line, kind="span", position=middle, source=ends[1].source), how)
        if near:
            tower = self.towers[near[0]]
            return Spot(tower.model_copy(update={"name": f"Span near {tower.name}", "kind": "span"}), how)
        return Spot(Place(name="No tower nearby", kind="span"), how)


def passed_over(listed: Sequence[Place], flown: Collection[Place]) -> list[Place]:
    """The listed towers that lie between two flown ones of their line, and were not flown."""
    ends: dict[str, list[Array]] = {}
    for tower in flown:
        ends.setdefault(tower.line, []).extend([centred(tower.position)] if tower.position else [])
    grounds, keys, passed = {line: np.array(own) for line, own in ends.items()}, {tower.key for tower in flown}, []
    for tower in listed:
        if tower.position and tower.line in grounds and tower.key not in keys:
            offsets = grounds[tower.line] - centred(tower.position)
            distances = np.linalg.norm(offsets, axis=1)
            ways = (offsets / (distances[:, None] + 1e-9))[distances < LONGEST_SPAN_M]
            passed += [tower] * bool((ways @ ways.T < 0.1).any())  # A line turns by 90° at the most.
    return passed


def _telling(photo: PhotoResult) -> list[int]:
    """The strings that must have a tower: the nearest, and those with findings."""
    nearest = sorted(range(len(photo.strings)), key=lambda index: -disc_radius_px(photo.strings[index]))[:1]
    return list(dict.fromkeys(nearest + [finding.string for finding in photo.findings if finding.string is not None]))


def _near(listed: Sequence[Place], standpoints: Sequence[Standpoint]) -> list[Place]:
    """A utility's list may hold a whole country."""
    if not standpoints:
        return []
    grounds = np.array([standpoint.ground for standpoint in standpoints])
    low, high = grounds.min(axis=0) - LONGEST_SPAN_M, grounds.max(axis=0) + LONGEST_SPAN_M
    return [
        tower for tower in listed if tower.position and ((low < (at := centred(tower.position))) & (at < high)).all()
    ]


def _is_near(a: Place, b: Place) -> bool:
    return bool(a.position and b.position and distance_m(a.position, b.position) < _SAME_TOWER_M)
