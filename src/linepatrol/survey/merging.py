"""From a place's sightings to its defects. A wrong merge hides a defect, so what is in doubt is only suggested."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from linepatrol.survey.decisions import Changes, Decision
from linepatrol.survey.sightings import MOST_DISCS_APART, Sighting, alike, deviations_apart, discs_apart, on_one_ray

_MOST_DEVIATIONS = 3.5
_MOST_SUGGESTIONS = 6
_SAMPLE = 4  # Of a group's sightings, to compare with another's.
_NEIGHBOURS = 60  # Groups, in the order of their photos. It keeps a folder of thousands from being compared in pairs.


@dataclass(eq=False)
class Group:
    sightings: list[Sighting]
    decisions: list[Decision] = field(default_factory=list)
    suggested: list[Group] = field(default_factory=list)

    @property
    def changes(self) -> Changes:
        changes = Changes()
        for decision in self.decisions:
            changes = changes.then(decision.changes)
        return changes

    @property
    def photo_ids(self) -> set[str]:
        return {sighting.photo_id for sighting in self.sightings}

    @property
    def string_numbers(self) -> set[int]:
        return {sighting.string_number for sighting in self.sightings if sighting.string_number is not None}


def merge(reviewed: Sequence[Group], others: Sequence[Sighting], shot_of: Mapping[str, int]) -> list[Group]:
    """What a person has grouped stays so. Only its own track joins what they rejected or marked as repaired."""
    groups, hosts = list(reviewed), dict[object, list[Group]]()

    def keys(sighting: Sighting) -> list[object]:
        known = (
            ("string", sighting.string_number),
            ("shot", shot_of.get(sighting.photo_id)),
            ("track", sighting.finding.track),
        )
        return [key for key in known if key[1] is not None]

    def admit(group: Group, sighting: Sighting, closed: bool = False) -> None:
        for key in [("track", sighting.finding.track)] if closed else keys(sighting):
            if group not in (own := hosts.setdefault(key, [])):
                own.append(group)

    for group in reviewed:
        for sighting in group.sightings:
            admit(group, sighting, closed=group.changes.verdict in ("rejected", "repaired"))
    for sighting in sorted(others, key=lambda one: (one.string_number is None, -one.clarity)):
        candidates = dict.fromkeys(group for key in keys(sighting) for group in hosts.get(key, ()))
        fits = [(misfit, group) for group in candidates if (misfit := _misfit(sighting, group, shot_of)) is not None]
        fits.sort(key=lambda fit: fit[0])
        if fits and (len(fits) == 1 or fits[1][0] - fits[0][0] >= 1) and sighting.photo_id not in fits[0][1].photo_ids:
            (group := fits[0][1]).sightings.append(sighting)
        else:
            groups.append(group := Group([sighting]))
        admit(group, sighting)
    return groups


def _misfit(sighting: Sighting, group: Group, shot_of: Mapping[str, int]) -> float | None:
    """In discs. None unless there is good evidence that it belongs."""
    finding, shot = sighting.finding, shot_of.get(sighting.photo_id)
    if finding.track and any(other.finding.track == finding.track for other in group.sightings):
        return 0
    same_kind = [other for other in group.sightings if other.finding.kind == finding.kind]
    if not same_kind or abs(finding.count - statistics.median(other.finding.count for other in same_kind)) > 1:
        return None
    known = [apart for other in same_kind[:9] if (apart := discs_apart(sighting, other)) is not None]
    if known and (apart := statistics.median(known)) > MOST_DISCS_APART:
        return None
    if sighting.string_number is not None and group.string_numbers - {sighting.string_number}:
        return None
    if known and sighting.string_number in group.string_numbers:
        return apart
    twins = (other for other in same_kind if shot is not None and shot_of.get(other.photo_id) == shot)
    return 0 if any(on_one_ray(sighting, other) for other in twins) else None


def suggest(groups: Sequence[Group], seen_together: Collection[tuple[int, int]]) -> None:
    """Give each group those that may be the same defect, the likeliest first."""
    pairs, photo_ids = [], [group.photo_ids for group in groups]
    splits = [{one.id for one in group.decisions if one.action == "split"} for group in groups]
    for i, a in enumerate(groups):
        for j, b in enumerate(groups[i + 1 : i + 1 + _NEIGHBOURS], i + 1):
            if photo_ids[i] & photo_ids[j] or splits[i] & splits[j]:
                continue
            distinct = any((x, y) in seen_together for x in a.string_numbers for y in b.string_numbers)
            if not distinct and (doubt := doubt_between(a.sightings, b.sightings)) is not None:
                pairs.append((doubt + 0.001 * (j - i), i, j))
    for _, i, j in sorted(pairs):
        if min(len(groups[i].suggested), len(groups[j].suggested)) < _MOST_SUGGESTIONS // 2:
            groups[i].suggested.append(groups[j])
            groups[j].suggested.append(groups[i])


def doubt_between(
    first: Sequence[Sighting], second: Sequence[Sighting], most_deviations: float = _MOST_DEVIATIONS
) -> float | None:
    """Lower for a likelier match. None if they cannot be one defect."""
    if not alike(first[0].finding.kind, second[0].finding.kind):
        return None
    pairs = [(a, b) for a in first[:_SAMPLE] for b in second[:_SAMPLE]]
    discs = [
        apart - abs(a.finding.count - b.finding.count) / 2 for a, b in pairs if (apart := discs_apart(a, b)) is not None
    ]
    if discs and statistics.median_low(discs) > MOST_DISCS_APART:
        return None
    deviations = [apart for a, b in pairs if (apart := deviations_apart(a, b)) is not None]
    if deviations and statistics.median_low(deviations) > most_deviations:
        return None
    if not discs and not deviations:
        return None
    return statistics.fmean(deviations or [_MOST_DEVIATIONS]) + statistics.fmean(discs or [MOST_DISCS_APART]) / 2
