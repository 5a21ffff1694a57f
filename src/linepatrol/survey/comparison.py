"""What changed between two flights. A defect that is not found again is not thereby repaired."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from linepatrol.errors import UsageError
from linepatrol.results import MISSING_DISC
from linepatrol.survey.assessment import Assessment, Assessor, Flight, assess
from linepatrol.survey.decisions import Changes, Decision
from linepatrol.survey.defects import Defect
from linepatrol.survey.identities import StringKey, identify
from linepatrol.survey.layout import Match
from linepatrol.survey.merging import doubt_between
from linepatrol.survey.places import Place
from linepatrol.survey.placing import Placed
from linepatrol.survey.reviewing import at_box
from linepatrol.survey.store import IdAnchor, Survey
from linepatrol.survey.targets import is_whole

Outcome = Literal["worse", "new", "still there", "not seen again", "repaired"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
CARRIED_BY = "carried over from an earlier survey"
_SAME_SIDE = math.cos(math.radians(50))
_GROWTH = 1.5  # Sizes change by less than this with the view alone.


@dataclass(frozen=True)
class Change:
    outcome: Outcome
    old: Defect | None
    new: Defect | None
    why: str
    sure: bool = True
    """False where it rests on nearness and likeness alone."""

    @property
    def defect(self) -> Defect:
        defect = self.new or self.old
        assert defect
        return defect


@dataclass(frozen=True)
class Comparison:
    old: Assessment
    new: Assessment
    changes: list[Change]
    """Of the defects that a reviewer has not rejected."""
    rejected_again: int


def compare_surveys(old: Survey, new: Survey) -> Comparison:
    """IDs, dates and what reviewers entered are carried into the new survey. The old one's decisions stay."""
    if old.folder.resolve() == new.folder.resolve():
        raise UsageError(f"{new.folder}: cannot be compared with itself")
    before, after = assess(old), (assessor := Assessor(new)).assess()
    days = [max(side.flight.days, default=None) for side in (before, after)]
    if days[0] and days[1] and days[0] > days[1]:
        raise UsageError(f"{old.folder} was flown on {days[0]}, after {new.folder} on {days[1]}; give the older first")
    layouts: dict[Place, list[dict[StringKey, Match]]] = {}
    for change in _changes(before, after, layouts):
        _carry_over(change, after)
    assessor.read_ids()
    changes = _changes(before, after := assessor.assess(new_photos=False), layouts)
    kept = [change for change in changes if change.defect.verdict != "rejected"]
    kept.sort(key=lambda change: (OUTCOMES.index(change.outcome), change.defect.place.order, change.defect.order))
    rejected_again = sum(bool(one.old and one.new) for one in changes if one.defect.verdict == "rejected")
    return Comparison(before, after, kept, rejected_again)


def _carry_over(change: Change, after: Assessment) -> None:
    if not ((old := change.old) and (new := change.new)):
        return
    if new.id != old.id and (change.sure or not (old.suggested or new.suggested)):
        after.survey.pin_ids(
            [IdAnchor(old.id, one.photo_id, one.finding.box) for one in new.sightings], overruling=True
        )
    # A rejection hides a finding, so it goes only to what is surely the same, and has not grown.
    rejected = old.verdict == "rejected" and old.kind == new.kind and new.count <= old.count
    entered, graver = old.entered, old.rank < new.rank
    carried = Changes(
        verdict="rejected" if rejected else None, circuit=entered.circuit or None, phase=entered.phase or None
    )
    if old.is_open:  # Seeing it again must neither put its date off nor make it less than a reviewer found it.
        open_since = Changes(
            first_seen=old.seen,
            note=entered.note or None,
            strands=entered.strands or None,
            count=entered.count if (entered.count or 0) > new.count else None,
            severity=entered.severity or None if graver else None,
        )
        carried = carried.then(open_since)
    wanted = carried.model_dump(exclude_none=True, exclude=set(new.entered.model_dump(exclude_none=True)))
    if wanted and change.sure:
        marks = [one.mark for one in new.sightings]
        after.survey.decide(Decision(by=CARRIED_BY, action="set", marks=marks, changes=Changes(**wanted)))


def _changes(before: Assessment, after: Assessment, layouts: dict[Place, list[dict[StringKey, Match]]]) -> list[Change]:
    """`layouts` keeps those that have been worked out."""
    places: dict[Place, tuple[list[Defect], list[Defect]]] = defaultdict(lambda: ([], []))
    old_strings: dict[Place, list[tuple[Placed, list[int]]]] = defaultdict(list)
    spans = [site.place for site in after.sites if site.place.kind == "span"]
    for place, own in before.flight.strings.items():
        old_strings[after.flight.placer.like(place, spans)] += own
    for site in before.sites:
        places[after.flight.placer.like(site.place, spans)][0].extend(site.defects)
    for site in after.sites:
        places[site.place][1].extend(site.defects)
    changes = []
    for place, (olds, news) in places.items():
        if place not in layouts:
            layouts[place] = (
                identify(place, old_strings[place], after.flight.strings.get(place, [])) if olds else [{}, {}]
            )
        changes += _Pairing(after.flight, place, olds, news, *layouts[place]).changes()
    return changes


class _Pairing:
    """One place's defects. Both flights' strings are numbered in one layout."""

    def __init__(
        self,
        flight: Flight,
        place: Place,
        olds: Sequence[Defect],
        news: Sequence[Defect],
        old_layout: Mapping[StringKey, Match],
        new_layout: Mapping[StringKey, Match],
    ) -> None:
        self._flight, self._place, self._olds, self._news, self._new_layout = flight, place, olds, news, new_layout
        self._strings = {defect: _string_number(defect, old_layout) for defect in olds}
        self._strings |= {defect: _string_number(defect, new_layout) for defect in news}
        by_photo = defaultdict(set)
        for side, layout in enumerate((old_layout, new_layout)):
            for (photo_id, _), match in layout.items():
                by_photo[side, photo_id].add(match.sure)
        self._together = [numbers - {None} for numbers in by_photo.values()]

    def changes(self) -> list[Change]:
        options = [(*fit, old, new) for old in self._olds for new in self._news if (fit := self._fit(old, new))]
        paired: dict[Defect, tuple[Defect, bool]] = {}
        for unsure, _, old, new in sorted(options, key=lambda option: option[:2]):
            taken = {*paired, *(partner for partner, _ in paired.values())}
            # Old defects that may be one count as one; so do new ones.
            rivals = [
                (a, b)
                for *_, a, b in options
                if not {a, b} & taken
                and ((a is old and b not in (new, *new.suggested)) or (b is new and a not in (old, *old.suggested)))
            ]
            if not {old, new} & taken and not (unsure and rivals):
                paired[new] = old, not unsure
        changes, matched = [], {old for old, _ in paired.values()}
        for new in self._news:
            if new in paired:
                changes.append(_still_there(paired[new][0], new, paired[new][1]))
                continue
            maybe = [old for *_, old, other in options if other is new]
            if twin := next((one for one in new.suggested if one in paired and paired[one][0] in maybe), None):
                outcome = _still_there(paired[twin][0], new, False).outcome
                changes.append(Change(outcome, None, new, f"It may be another view of {twin.id}", False))
            else:
                why = f"It may be {', '.join(old.id for old in maybe)}" if maybe else "Not reported before"
                changes.append(Change("new", None, new, why, not maybe))
        for old in self._olds:
            if old not in matched:
                changes.append(self._gone(old, [new.id for *_, other, new in options if other is old]))
        return changes

    def _fit(self, old: Defect, new: Defect) -> tuple[bool, float] | None:
        """Whether the pair is unsure, and the doubt. None if they are two."""
        same_photos = [(a, b) for a in old.sightings for b in new.sightings if a.photo_id == b.photo_id]
        if same_photos:
            return (False, -1) if any(at_box(a.finding.box, a.finding.kind, [b]) for a, b in same_photos) else None
        first, second = self._strings[old], self._strings[new]
        matches = (self._new_layout.get((one.photo_id, one.finding.string or 0)) for one in new.sightings if one.string)
        likely = {second} if second is not None else {match and match.likely for match in matches}
        if likely and all(other != first and any({first, other} <= own for own in self._together) for other in likely):
            return None
        doubt = doubt_between(old.sightings, new.sightings)
        counted = all(any(one.along for one in defect.sightings) for defect in (old, new))
        return None if doubt is None else (first is None or first != second or not counted, doubt)

    def _gone(self, old: Defect, maybe: list[str]) -> Change:
        if old.verdict == "repaired" and not maybe:
            return Change("repaired", old, None, "A reviewer recorded the repair")
        if maybe:
            return Change("not seen again", old, None, f"It may be {', '.join(maybe)}", False)
        if (number := self._strings[old]) is not None:
            for (photo_id, index), match in self._new_layout.items():
                if match.sure == number and self._would_show(old, placed := self._flight.photos[photo_id], index):
                    return Change("repaired", old, None, f"{placed.name} shows its string clearly, without it")
        if self._place not in self._flight.coverage or not self._flight.coverage[self._place].photos:
            return Change("not seen again", old, None, "This place was not photographed")
        return Change("not seen again", old, None, "No new photo is known to show the spot clearly")

    def _would_show(self, old: Defect, placed: Placed, index: int) -> bool:
        string, settings = placed.photo.strings[index], self._flight.setup_of(placed).settings
        if old.kind not in settings.thresholds or (settings.min_confidence or 0) > settings.thresholds[old.kind]:
            return False
        # What the models missed once, they may have missed again.
        if settings.method != "learned" or not is_whole(string) or old.confidence is None:
            return False
        rows = max(len(one.string.rows) for one in old.sightings if one.string)
        if len(string.rows) < rows or any(
            finding.string == index and finding.disc is None for finding in placed.photo.findings
        ):
            return False
        if old.kind == MISSING_DISC:
            return not string.composite
        assert placed.standpoint  # A chip or a burn shows from one side only.
        now = placed.standpoint.strings[index]
        return string.shells_assessed and any(
            one.target and one.target.offset_m @ now.offset_m > _SAME_SIDE * one.target.range_m * now.range_m
            for one in old.sightings
        )


def _string_number(defect: Defect, layout: Mapping[StringKey, Match]) -> int | None:
    matches = (
        layout.get((one.photo_id, one.finding.string)) for one in defect.sightings if one.finding.string is not None
    )
    numbers = {match.sure for match in matches if match} - {None}
    return numbers.pop() if len(numbers) == 1 else None


def _still_there(old: Defect, new: Defect, sure: bool) -> Change:
    how = "" if sure else f". Paired with {old.id} by place and likeness only"
    how += f". It was {old.verdict}, {old.ruling.severity}, due {old.ruling.due}" * old.is_open
    if new.verdict == "repaired":
        return Change("repaired", old, new, "A reviewer recorded the repair", sure)
    if old.verdict in ("repaired", "rejected"):
        return Change("still there", old, new, f"It was marked as {old.verdict}, but is seen again{how}", sure)
    if new.count > old.count:
        return Change("worse", old, new, f"{old.count} before, {new.count} now{how}", sure)
    if new.figures.get("length_widths", 0) > _GROWTH * old.figures.get("length_widths", math.inf):
        return Change("worse", old, new, f"It is longer{how}", sure)
    graver = new.rank < old.rank
    if new.figures.get("strands", 0) > old.figures.get("strands", math.inf) or (
        new.kind == MISSING_DISC
        and (old.kind != MISSING_DISC or (graver and new.figures["on_string"] > old.figures["on_string"]))
    ):
        return Change("worse", old, new, f"Now: {new.ruling.rule}{how}", sure)
    return Change("still there", old, new, f"Seen again{how}", sure)
