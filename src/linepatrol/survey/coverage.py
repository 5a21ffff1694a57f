"""What was assessed at each place, what was not, and where to fly again."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from linepatrol.results import MISSING_DISC
from linepatrol.survey.identities import StringKey
from linepatrol.survey.layout import Match
from linepatrol.survey.places import Place
from linepatrol.survey.placing import Placed, passed_over
from linepatrol.survey.targets import is_whole

CUT_OFF = "cut off by the picture's edge"
NOT_CHECKED = (
    "Not checked: hot spots (thermal), fittings, steelwork, vegetation and clearances, the far side of shells and "
    "conductors, and any string that no photo shows or that the models did not find."
)


@dataclass
class Coverage:
    place: Place
    photos: int = 0
    """That are of this place."""
    frames: int = 0
    """How many of those are frames of video."""
    strings: int = 0
    """Told apart from photo to photo where `matched`; otherwise each photo's count anew."""
    matched: bool = True
    shells_assessed: int = 0
    strings_not_assessed: Counter[str] = field(default_factory=Counter)
    conductors: int = 0
    """Each photo's count anew."""
    conductors_not_assessed: Counter[str] = field(default_factory=Counter)
    refly: list[str] = field(default_factory=list)
    """Why it should be flown again."""

    @property
    def strings_assessed(self) -> int:
        return self.strings - self.strings_not_assessed.total()

    @property
    def conductors_assessed(self) -> int:
        return self.conductors - self.conductors_not_assessed.total()


def coverage_of(
    photos: Sequence[Placed],
    listed: Sequence[Place],
    matches: Mapping[StringKey, Match],
    shots: Mapping[str, Sequence[Placed]],
) -> dict[Place, Coverage]:
    by_place: dict[Place, list[Placed]] = defaultdict(list)
    for placed in photos:
        by_place[placed.subject.place].append(placed)
    covered = {place: _covered(place, own, matches, shots) for place, own in by_place.items()}
    flown = [place for place in covered if place.kind == "tower" and place.source == "list"]
    return covered | {tower: Coverage(tower, refly=["no photo of it"]) for tower in passed_over(listed, flown)}


def _covered(
    place: Place, photos: Sequence[Placed], matches: Mapping[StringKey, Match], shots: Mapping[str, Sequence[Placed]]
) -> Coverage:
    coverage, views = Coverage(place, len(photos)), defaultdict(list)
    coverage.frames = sum(placed.photo.time_s is not None for placed in photos)
    for placed in photos:
        photo_id = placed.photo.photo_id or ""
        zoomed = _has_zoom_twin(placed, shots.get(photo_id, ()))
        for index in placed.foreground():
            match, track = matches.get((photo_id, index)), placed.photo.strings[index].track
            coverage.matched &= match is not None or track is not None
            key = match.likely if match and match.likely is not None else track or (photo_id, index)
            views[key].append((placed.photo.strings[index], zoomed))
        coverage.conductors += len(placed.photo.conductors)
        coverage.conductors_not_assessed.update(
            one.reason or "" for one in placed.photo.conductors if not one.assessable
        )
    wanting = Counter[str]()
    for own in views.values():
        coverage.strings += 1
        coverage.shells_assessed += any(string.shells_assessed for string, _ in own)
        if not any(is_whole(string) for string, _ in own):
            ((reason, _),) = Counter(string.reason or CUT_OFF for string, _ in own).most_common(1)
            coverage.strings_not_assessed[reason] += 1
            wanting[reason] += not all(zoomed for _, zoomed in own)
    noun = "string" if coverage.matched else "view of a string"
    coverage.refly = [f"{number} × {noun}: {reason}" for reason, number in (+wanting).most_common()]
    if place.kind == "tower" and not views and any(MISSING_DISC in placed.photo.checked for placed in photos):
        coverage.refly.append("no string was found in its photos")
    # A photo of a tower is not meant to show its wires' strands.
    closer_helps = not all(placed.photo.damage_only for placed in photos)
    if not views and place.kind != "tower" and not coverage.conductors_assessed and closer_helps:
        reasons = ", ".join(reason for reason, _ in coverage.conductors_not_assessed.most_common())
        coverage.refly.append(
            f"no conductor could be assessed: {reasons}" if reasons else "nothing was found to assess"
        )
    return coverage


def _has_zoom_twin(placed: Placed, shot: Sequence[Placed]) -> bool:
    focal_px = placed.photo.pose.focal_px if placed.photo.pose else 0
    return any(
        twin.photo.pose and twin.photo.pose.focal_px > 1.5 * focal_px > 0 and any(map(is_whole, twin.photo.strings))
        for twin in shot
    )
