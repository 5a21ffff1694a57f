"""Tell a tower's strings apart, and find the photos that were taken from one spot."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from linepatrol.results import Pose, StringResult
from linepatrol.survey.earth import centred, level_axes
from linepatrol.survey.layout import Match, View, lay_out
from linepatrol.survey.places import Place
from linepatrol.survey.placing import Placed
from linepatrol.survey.targets import SAME_TAKE_OFF_M, Standpoint, is_whole, take_off_m

StringKey = tuple[str, int]
"""A photo's ID and an index into its strings."""

_WHOLE_M, _PART_M = 0.3, 0.6  # Deviations of a string's middle. One that is partly seen has it in the wrong place.
_VAGUEST_M = 5  # A deviation of the range, past which a string could be any of the tower's.
_SAME_SHOT_M, _SAME_SHOT_S = 0.6, 4


def strings_by_place(photos: Iterable[Placed]) -> dict[Place, list[tuple[Placed, list[int]]]]:
    by_place = defaultdict(list)
    for placed in photos:
        own = defaultdict(list)
        for index, spot in enumerate(placed.strings):
            if spot:
                own[spot.place].append(index)
        for place, indices in own.items():
            by_place[place].append((placed, indices))
    return by_place


def identify(place: Place, *flights: Sequence[tuple[Placed, list[int]]]) -> list[dict[StringKey, Match]]:
    """For each flight's strings on a tower, their numbers in one layout. Strings with no ray are left out."""
    if not place.position:
        return [{} for _ in flights]
    ground, level = centred(place.position), level_axes(place.position)
    views, keys, take_offs = [], [], list[float]()
    for flight, photos in enumerate(flights):
        for placed, indices in photos:
            if not (standpoint := placed.standpoint) or not standpoint.camera:
                continue
            if near := [index for index in indices if standpoint.strings[index].doubt_m < _VAGUEST_M]:
                sortie, height_m = _height(standpoint.camera.pose, take_offs)
                camera_m = np.append(level @ (standpoint.ground - ground), height_m)
                views.append(_view(standpoint, near, camera_m, sortie if sortie == "rtk" else (flight, sortie)))
                keys.append([(flight, placed.photo.photo_id or "", index) for index in near])
    found: list[dict[StringKey, Match]] = [{} for _ in flights]
    for own_keys, matches in zip(keys, lay_out(views), strict=True):
        for (flight, photo_id, index), match in zip(own_keys, matches, strict=True):
            found[flight][photo_id, index] = match
    return found


def _height(pose: Pose, take_offs: list[float]) -> tuple[Hashable, float]:
    """A sortie, and a height that holds within it. RTK's altitude holds from one to the next."""
    if pose.rtk and pose.altitude_m is not None:
        return "rtk", pose.altitude_m
    own = take_off_m(pose)
    known = next((take_off for take_off in take_offs if abs(take_off - own) < SAME_TAKE_OFF_M), None)
    take_offs += [own] * (known is None)
    return own if known is None else known, pose.height_m


def _view(standpoint: Standpoint, indices: list[int], camera_m: np.ndarray, sortie: Hashable) -> View:
    assert standpoint.camera
    pairs = [(standpoint.strings[index], standpoint.photo.strings[index]) for index in indices]
    offsets = np.array([target.offset_m for target, _ in pairs])
    spreads = np.array([target.spread(_WHOLE_M if is_whole(string) else _PART_M) for target, string in pairs])
    discs = np.array([discs_of(string) or math.nan for _, string in pairs])
    flagged = {finding.string for finding in standpoint.photo.findings}
    damaged = np.array([1 if index in flagged else -is_whole(standpoint.photo.strings[index]) for index in indices])
    effects = standpoint.effects(offsets)
    return View(standpoint.camera, camera_m, camera_m + offsets, spreads, effects, discs, damaged, sortie)


def discs_of(string: StringResult) -> int | None:
    return max((row.discs or 0 for row in string.rows), default=0) or None if is_whole(string) else None


def shots(photos: Iterable[Placed]) -> dict[str, list[Placed]]:
    """For each photo, those taken from the same spot within seconds, itself too: a wide shot and its zoom twin."""
    timed = [
        (placed.photo.taken, placed.standpoint, placed) for placed in photos if placed.standpoint and placed.photo.taken
    ]
    groups: list[list[Placed]] = []
    first = None
    for taken, standpoint, placed in sorted(timed, key=lambda own: own[0]):
        height = standpoint.camera.pose.height_m if standpoint.camera else 0
        if (
            not first
            or (taken - first[0]).total_seconds() > _SAME_SHOT_S
            or (math.hypot(math.dist(standpoint.ground, first[1]), height - first[2]) > _SAME_SHOT_M)
        ):
            first = taken, standpoint.ground, height
            groups.append([])
        groups[-1].append(placed)
    return {placed.photo.photo_id or "": group for group in groups for placed in group}
