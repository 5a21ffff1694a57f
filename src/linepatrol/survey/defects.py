"""A defect: one thing wrong on the line, however many photos show it."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations
from typing import Literal

from linepatrol.results import MISSING_DISC, Position
from linepatrol.survey.decisions import Changes, Decision, Verdict
from linepatrol.survey.merging import Group, doubt_between
from linepatrol.survey.places import Place
from linepatrol.survey.severity import SEVERITIES, Figure, Rules, Ruling
from linepatrol.survey.sightings import Sighting

_SIDE_BY_SIDE = 1.5  # In deviations.
_MOST_IN_A_PHOTO = 12
PositionOf = Literal["tower", "tower, estimated from the photos", "laser spot", "drone"]


@dataclass(eq=False)
class Defect:
    place: Place
    kind: str
    count: int
    sightings: list[Sighting]
    """The best photo's comes first."""
    entered: Changes
    decisions: list[Decision]
    figures: dict[Figure, float]
    seen: date
    ruling: Ruling
    id: str = ""
    suggested: list[Defect] = field(default_factory=list)
    """Those that may be the same defect."""

    @property
    def best(self) -> Sighting:
        return self.sightings[0]

    @property
    def verdict(self) -> Verdict:
        return self.entered.verdict or "unreviewed"

    @property
    def is_open(self) -> bool:
        return self.verdict in ("unreviewed", "confirmed")

    @property
    def confidence(self) -> float | None:
        """The models' highest. None if only a person has seen it."""
        return max((one.finding.confidence for one in self.sightings if one.by_model), default=None)

    @property
    def rank(self) -> int:
        """0 is the gravest."""
        return SEVERITIES.index(self.ruling.severity)

    @property
    def order(self) -> tuple[object, ...]:
        return self.rank, -(self.confidence or 1), self.id

    @property
    def position(self) -> tuple[Position, PositionOf] | None:
        if self.place.kind == "tower" and self.place.position and self.place.source != "drone":
            return self.place.position, "tower" if self.place.source == "list" else "tower, estimated from the photos"
        for sighting in self.sightings:
            if sighting.target and sighting.target.by_laser and sighting.photo.laser:
                return sighting.photo.laser, "laser spot"
        return next(((one.photo.position, "drone") for one in self.sightings if one.photo.position), None)


def defects_of(place: Place, groups: Sequence[Group], rules: Rules, inspected: date) -> list[Defect]:
    """`inspected` stands in for the day of photos that have none."""
    entered = {group: group.changes for group in groups}
    counts = {
        group: entered[group].count or statistics.median_high(one.finding.count for one in group.sightings)
        for group in groups
    }
    telling = _telling_photos(groups)
    ordered = {
        group: sorted(
            group.sightings,
            key=lambda one: (one.photo_id != telling.get(group), one.finding.count != counts[group], -one.clarity),
        )
        for group in groups
    }
    kinds = {group: entered[group].kind or ordered[group][0].finding.kind for group in groups}
    gaps: dict[object, set[Group]] = {}
    for group in groups:
        if kinds[group] == MISSING_DISC and entered[group].verdict not in ("rejected", "repaired"):
            for row in _rows(group):
                gaps.setdefault(row, set()).add(group)
    defects = {}
    for group in groups:
        changes, best = entered[group], ordered[group][0]
        figures: dict[Figure, float] = {"adjoining": counts[group]}
        if kinds[group] == MISSING_DISC:
            figures["on_string"] = max(
                (sum(counts[other] for other in gaps.get(row, set()) | {group}) for row in _rows(group)),
                default=counts[group],
            )
            if discs := max(
                (one.discs or 0 for one in group.sightings if one.string and not one.string.cut_off), default=0
            ):
                figures["string_share"] = figures["on_string"] / discs
        if changes.strands:
            figures["strands"] = changes.strands
        if size := best.finding.size:
            figures |= {"width_share": size.width_share, "length_widths": size.length_px / size.conductor_width_px}
        seen = min((one.photo.taken.date() for one in group.sightings if one.photo.taken), default=inspected)
        seen = min(seen, changes.first_seen or seen)
        ruling = rules.ruling(kinds[group], figures, seen, changes.severity or None)
        defects[group] = Defect(
            place, kinds[group], counts[group], ordered[group], changes, group.decisions, figures, seen, ruling
        )
    for group, defect in defects.items():
        defect.suggested = [defects[other] for other in group.suggested]
    return list(defects.values())


def _telling_photos(groups: Sequence[Group]) -> dict[Group, str]:
    """Look-alikes side by side may have had sightings swapped. A photo that shows both surely shows each."""
    by_photo, clarity = defaultdict(list), defaultdict[tuple[Group, Group], dict[str, float]](dict)
    for group in (group for group in groups if len(group.sightings) > 1):
        for sighting in group.sightings:
            by_photo[sighting.photo_id].append((group, sighting))
    for photo_id, own in by_photo.items():
        for (first, a), (second, b) in combinations(own[:_MOST_IN_A_PHOTO], 2):
            clarity[first, second][photo_id] = min(a.clarity, b.clarity)
    return {
        group: max(photos, key=photos.__getitem__)
        for pair, photos in clarity.items()
        if doubt_between(pair[0].sightings, pair[1].sightings, _SIDE_BY_SIDE) is not None
        for group in pair
    }


def _rows(group: Group) -> set[object]:
    """Gaps add up only where one photo shows them on one row. Otherwise they may be one gap, seen twice."""
    return {(one.photo_id, one.finding.string, one.finding.row) for one in group.sightings if one.string}
