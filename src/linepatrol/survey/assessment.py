"""From a store to what is known of the line: places, defects and coverage."""

import hashlib
import heapq
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from importlib.metadata import version
from itertools import permutations
from pathlib import Path

from linepatrol.files import replacing
from linepatrol.geometry import shared_share
from linepatrol.results import BROKEN_STRAND, STOPPED, SURFACE_DAMAGE, Finding, PhotoResult
from linepatrol.survey.coverage import Coverage, coverage_of
from linepatrol.survey.decisions import Decision, Mark, standing
from linepatrol.survey.defects import Defect, defects_of
from linepatrol.survey.folder import RULES
from linepatrol.survey.identities import StringKey, identify, shots, strings_by_place
from linepatrol.survey.layout import Match
from linepatrol.survey.merging import Group, merge, suggest
from linepatrol.survey.naming import Namer
from linepatrol.survey.places import Place
from linepatrol.survey.placing import Placed, Placer
from linepatrol.survey.reviewing import Review
from linepatrol.survey.severity import DEFAULT_RULES, Rules
from linepatrol.survey.sightings import Sighting
from linepatrol.survey.store import Setup, Survey
from linepatrol.survey.totals import Totals
from linepatrol.survey.tracked import of_tracks

FOREMOST = 200


class Flight:
    """All that follows from the photos and the tower list. It is the slow part, and few decisions change it."""

    def __init__(self, survey: Survey, moves: Mapping[str, Place], earlier: Flight | None = None) -> None:
        self.generation, self.moves, self._survey = survey.generation(), moves, survey
        same = earlier if earlier and earlier.generation == self.generation else None
        self.files: list[PhotoResult] = same.files if same else list(map(_lean, survey.results()))
        """Those without findings lack their outlines; see `whole`."""
        self.setups, self.listed, self.totals = survey.setups(), survey.towers(), Totals()
        for file in self.files:
            self.totals.add(file)
        self.unnamed_files = int(survey.fact("unnamed files") or 0)
        self.placer = Placer([file for file in self.files if file.status == "inspected"], self.listed, moves)
        self.photos = self.placer.photos
        self.shots, self.strings = shots(self.photos.values()), strings_by_place(self.photos.values())
        self.matches = self._matches(survey)
        self.coverage = coverage_of(list(self.photos.values()), self.listed, self.matches, self.shots)
        self.sightings: dict[str, list[Sighting]] = {}
        for sighting in of_tracks(self.photos.values(), self._sighting):
            self.sightings.setdefault(sighting.photo_id, []).append(sighting)
        self._kept: dict[object, Sighting] = {}

    @property
    def not_reached(self) -> int:
        return self.unnamed_files + self.totals.skipped[STOPPED]

    @property
    def days(self) -> list[date]:
        """On which the inspected pictures were taken, in order."""
        return sorted({file.taken.date() for file in self.files if file.taken and file.status == "inspected"})

    def whole(self, photo: PhotoResult) -> PhotoResult:
        return (
            photo
            if photo.findings
            else self._survey.result(photo.photo_id or "").model_copy(update={"path": photo.path})
        )

    def setup_of(self, placed: Placed) -> Setup:
        return self.setups.get(placed.photo.photo_id or "", self.setups[""])

    def kept(self, mark: Mark) -> Sighting | None:
        """A sighting that the models do not give. Its indices are of another run, so they are found anew."""
        if not (placed := self.photos.get(mark.photo_id)):
            return None
        finding, key = mark.finding, (mark.photo_id, mark.finding.kind, mark.finding.box)
        if key not in self._kept:
            on_conductor = finding.kind in (BROKEN_STRAND, SURFACE_DAMAGE) or finding.conductor is not None
            hosts = [
                index for index, one in enumerate(placed.photo.strings) if shared_share(one.box, finding.box) > 0.5
            ]
            string = hosts[0] if len(hosts) == 1 and not on_conductor else None
            row = 0 if string is not None and len(placed.photo.strings[string].rows) == 1 else None
            finding = finding.model_copy(update={"string": string, "row": row, "conductor": None})
            self._kept[key] = replace(self._sighting(placed, finding), by_model=False)
        return self._kept[key]

    def seen_together(self, place: Place) -> set[tuple[int, int]]:
        """Pairs of strings that are surely two."""
        pairs: set[tuple[int, int]] = set()
        for placed, indices in self.strings.get(place, ()):
            matches = [self.matches.get((placed.photo.photo_id or "", index)) for index in indices]
            pairs.update(permutations([match.sure for match in matches if match and match.sure is not None], 2))
        return pairs

    def _matches(self, survey: Survey) -> dict[StringKey, Match]:
        stored, layouts, release = survey.layouts(), {}, version("linepatrol")
        for place, own in self.strings.items():
            seen = [(placed.photo.photo_id, self.setup_of(placed).id, indices) for placed, indices in own]
            key = hashlib.sha256(repr((release, place, seen)).encode()).hexdigest()
            layouts[key] = stored.get(key) or json.dumps(list(identify(place, own)[0].items()))
        if layouts != stored:
            survey.keep_layouts(layouts)
        return {(id, index): Match(*match) for text in layouts.values() for (id, index), match in json.loads(text)}

    def _sighting(self, placed: Placed, finding: Finding) -> Sighting:
        diameter_mm = self.setup_of(placed).settings.conductor_diameter_mm
        target = placed.standpoint.target_of(finding, diameter_mm) if placed.standpoint else None
        match = None if finding.string is None else self.matches.get((placed.photo.photo_id or "", finding.string))
        spot = self.placer.spot_of(placed, finding, target)
        return Sighting(placed, finding, spot, target, string_number=match.sure if match else None)


def _lean(photo: PhotoResult) -> PhotoResult:
    """Outlines are most of a result's memory, and no report draws them."""
    if photo.findings:
        return photo
    strings = [one.model_copy(update={"polygons": []}) for one in photo.strings]
    conductors = [one.model_copy(update={"axis": []}) for one in photo.conductors]
    return photo.model_copy(update={"strings": strings, "conductors": conductors})


@dataclass
class Site:
    """A tower or a span, with what was found there."""

    place: Place
    coverage: Coverage
    defects: list[Defect] = field(default_factory=list)
    """The most severe first. Rejected and repaired ones are among them."""

    @property
    def open_defects(self) -> list[Defect]:
        return [defect for defect in self.defects if defect.is_open]


@dataclass
class Assessment:
    survey: Survey
    flight: Flight
    sites: list[Site]
    """Those with the most severe defects first, then along the line."""
    decisions: list[Decision]
    """That stand."""

    @property
    def defects(self) -> list[Defect]:
        return [defect for site in self.sites for defect in site.defects]

    @cached_property
    def foremost(self) -> set[Defect]:
        """The gravest and surest of the unreviewed defects."""
        waiting = (defect for defect in self.defects if defect.verdict == "unreviewed")
        return set(heapq.nsmallest(FOREMOST, waiting, key=lambda defect: defect.order))

    @property
    def refly(self) -> list[Site]:
        return sorted((site for site in self.sites if site.coverage.refly), key=lambda site: site.place.order)


class Assessor:
    """Keeps what it has worked out, so that a decision costs only its own tower's defects."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.log = survey, list[Decision]()
        self._flight: Flight | None = None
        self._rules: Rules | None = None
        self._defects: dict[object, list[Defect]] = {}
        self._review: tuple[list[Decision], Review] | None = None

    def assess(self, new_photos: bool = True) -> Assessment:
        """Without `new_photos`, only decisions are read again. IDs that are given are stored."""
        self.log += self.survey.decisions(after=self.log[-1].id if self.log else 0)
        decisions, rules = standing(self.log), _rules_of(self.survey)
        moves = {one.photo_id: one.place for one in decisions if one.action == "move" and one.photo_id and one.place}
        flight = self._flight
        if not flight or flight.moves != moves or (new_photos and flight.generation != self.survey.generation()):
            flight = self._flight = Flight(self.survey, moves, flight)
            self._defects, self._review = {}, None
            self.read_ids()
        if rules != self._rules:
            self._rules, self._defects = rules, {}
        review = self._reviewed(flight, decisions)
        sites = {place: Site(place, coverage) for place, coverage in flight.coverage.items()}
        for place, defects in self._by_place(flight, review, rules).items():
            sites.setdefault(place, Site(place, Coverage(place))).defects = defects
        found = [defect for site in sites.values() for defect in site.defects]
        self.survey.pin_ids(self._namer.name(found, review.by_photo))
        for site in sites.values():
            site.defects.sort(key=lambda defect: defect.order)
        ordered = sorted(
            sites.values(), key=lambda site: ([one.rank for one in site.open_defects[:1]] or [9], site.place.order)
        )
        return Assessment(self.survey, flight, ordered, decisions)

    def read_ids(self) -> None:
        self._namer = Namer(self.survey.id_anchors())

    def _reviewed(self, flight: Flight, decisions: Sequence[Decision]) -> Review:
        if not self._review or any(a is not b for a, b in zip(self._review[0], [*decisions, None], strict=False)):
            self._review = [], Review(flight.sightings, flight.kept)
        taken, review = self._review
        for decision in decisions[len(taken) :]:
            review.take(decision)
            taken.append(decision)
        return review

    def _by_place(self, flight: Flight, review: Review, rules: Rules) -> dict[Place, list[Defect]]:
        parts: dict[Place, tuple[list[Group], list[Sighting]]] = defaultdict(lambda: ([], []))
        for group in review.groups():
            moved = [one for one in group.sightings if one.spot.how == "reviewer"]
            parts[(moved or group.sightings)[0].spot.place][0].append(group)
        for sighting in review.unreviewed():
            parts[sighting.spot.place][1].append(sighting)
        known, self._defects, by_place = self._defects, {}, {}
        for place, (reviewed, others) in parts.items():
            key = *((*group.sightings, *(one.id for one in group.decisions)) for group in reviewed), *others
            if key not in known:
                known[key] = _defects_at(flight, place, reviewed, others, rules)
            by_place[place] = self._defects[key] = known[key]
        return by_place


def _defects_at(
    flight: Flight, place: Place, reviewed: list[Group], others: list[Sighting], rules: Rules
) -> list[Defect]:
    photo_ids = {one.photo_id for one in (*others, *(one for group in reviewed for one in group.sightings))}
    groups = merge(reviewed, others, {own: id(flight.shots[own]) for own in photo_ids if own in flight.shots})
    groups.sort(key=lambda group: min((one.photo.path or "", one.finding.box) for one in group.sightings))
    suggest(groups, flight.seen_together(place))
    return defects_of(place, groups, rules, flight.setup_of(groups[0].sightings[0].placed).started.date())


def _rules_of(survey: Survey) -> Rules:
    if not (survey.folder / RULES).exists():
        _copy_rules(DEFAULT_RULES, survey)
    return Rules.read(survey.folder / RULES)


def _copy_rules(file: Path, survey: Survey) -> None:
    with replacing(survey.folder / RULES) as draft:
        draft.write_bytes(file.read_bytes())


def prepare(survey: Survey, towers: list[Place] | None = None, rules: Path | None = None) -> None:
    """Give a survey its towers and its rules. A fault in the rules shows now, and not after the last photo."""
    if rules:
        Rules.read(rules)
        _copy_rules(rules, survey)
    _rules_of(survey)
    if towers is not None and not (survey.exists and towers == survey.towers()):
        survey.set_towers(towers)


def assess(survey: Survey) -> Assessment:
    return Assessor(survey).assess()
