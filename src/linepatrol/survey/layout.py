"""Which string of a tower is which, from photo to photo.

A drone's position is out by as much as two strings are apart, but by the same amount for all the strings of one photo.
So the pattern of a photo's strings is fitted to the pattern that the other photos have built up. Every way to pair
them off is weighed, in a beam search with a Kalman update of the photo's errors, and a pair is taken only if the ways
that hold it have nearly all the weight.
"""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linepatrol.geometry import Array
from linepatrol.survey.earth import Camera
from linepatrol.survey.targets import GPS_M

SURE = 0.98
_GOOD_ENOUGH_TO_BUILD_ON = 0.8
_BEAM, _LEAST_LOG_WEIGHT = 32, -8.0
# Strings that no photo has shown yet: where none has looked, and at the least. The first is so high that a pattern
# which may go on outside the pictures is never sure by GPS alone. Each photo of a place leaves a share of them.
_UNSEEN_PER_M3, _LEAST_PER_M3, _OVERLOOKED = 0.004, 0.0001, 0.25
_LOOK_MARGIN_M = 2
_FOUND_AGAIN = (0.6, 0.8)  # The chance that a string in view is found, if one photo has shown it, or several.
_DEGREES_OF_FREEDOM = 15  # Real errors have longer tails than normal ones.
_OTHER_TAKE_OFF_M = 8.0
_LANDMARK_M = 0.3  # A deviation that no number of photos takes away, since some of them may be of its neighbour.
_LEAST_APART_M = 1.8
# Odds, where a string's discs number otherwise than before, where it shows damage again, and where it does not.
_OTHER_COUNT, _DAMAGED_AGAIN, _DAMAGED_ONCE = math.log(0.2), math.log(3), math.log(0.4)
_MAX_LANDMARKS, _MAX_LOOKS, _EARLY = 64, 6, 30


@dataclass(frozen=True)
class View:
    """One photo's strings on a tower, in metres east, north and up of it."""

    camera: Camera
    camera_m: Array
    points_m: Array
    spreads: Array
    """The covariance of each point's own error."""
    effects: Array
    """How the photo's errors move each point. The first three are those of the camera's position."""
    discs: Array
    """NaN where they were not counted."""
    damaged: Array
    """1 where a string has a finding, −1 where it was assessed and has none, and otherwise 0."""
    sortie: Hashable
    """Photos of one sortie have their heights from one take-off point."""


class Match(NamedTuple):
    sure: int | None
    likely: int | None


def lay_out(views: Sequence[View]) -> list[list[Match]]:
    """A number for each string of each view. Strings that share a sure number are one."""
    layout, matches = _Layout(), [[Match(None, None)] * len(view.points_m) for view in views]
    order = sorted(range(len(views)), key=lambda index: -len(views[index].points_m))
    # Those that came early are then taken out, one by one, and fitted to all the others.
    for index in order + order[:_EARLY][::-1] * (len(views) > 2):
        matches[index] = layout.refit(index, views[index], matches[index])
    clear = layout.clear_of_others()
    return [
        [Match(sure if sure in clear else None, likely if likely in layout.marks else None) for sure, likely in own]
        for own in matches
    ]


class _Landmark:
    """A string of the layout: the sum of what each photo says of it."""

    def __init__(self, discs: float) -> None:
        self.discs = discs
        self.information = np.zeros((3, 4))
        """The inverse covariance, and that times the point."""
        self.damaged = 0.0
        self.views: dict[int, tuple[Array, float]] = {}

    def add(self, index: int, point: Array, spread: Array, discs: float, damaged: float) -> None:
        inverse = np.linalg.inv(spread)
        # A finding outweighs two views without it, since the models miss more than they make up.
        self.views[index] = information, vote = np.column_stack([inverse, inverse @ point]), damaged + 2 * (damaged > 0)
        self.information, self.damaged = self.information + information, self.damaged + vote
        self.discs = discs if math.isnan(self.discs) else self.discs

    def remove(self, index: int) -> None:
        if index in self.views:
            information, vote = self.views.pop(index)
            self.information, self.damaged = self.information - information, self.damaged - vote


class _Layout:
    def __init__(self) -> None:
        self.marks: dict[int, _Landmark] = {}
        self._lifts: dict[Hashable, float] = {}
        self._looks: dict[int, tuple[Camera, Array]] = {}
        self._shifts: dict[int, Array] = {}
        """How far east and north each fitted photo was moved, and 1, all times the weight of its position."""
        self._numbers = itertools.count()

    def refit(self, index: int, view: View, before: list[Match]) -> list[Match]:
        for mark in self.marks.values():
            mark.remove(index)
        self.marks = {number: mark for number, mark in self.marks.items() if mark.views}
        self._looks.pop(index, None)
        self._shifts.pop(index, None)
        gps_m, numbers = view.effects[0, 0, 0], list(self.marks)
        if not numbers:
            self._lifts, self._looks, self._shifts = {view.sortie: 0}, {}, {}
            shares, points, spreads, shift = np.ones((len(before), 1)), view.points_m, view.spreads, np.zeros(3)
        else:
            # The layout lies where its first photo put it. The others tell how far off that was.
            east, north, weight = sum(self._shifts.values(), np.array([0, 0, 0.01 / gps_m**2]))
            shift = np.array([east / weight, north / weight, self._lifts.get(view.sortie, 0)])
            effects = view.effects * math.sqrt(1 + 1 / max(len(self._shifts), 1))
            effects[:, (0, 1), (0, 1)] = math.sqrt(gps_m**2 + min(1 / weight, GPS_M**2))
            if view.sortie not in self._lifts:
                effects[:, 2, 2] = _OTHER_TAKE_OFF_M
            shares, errors, doubt = self._weigh(view, view.points_m + shift, view.camera_m + shift, effects, numbers)
            points = view.points_m + shift + effects @ errors
            spreads = view.spreads + effects @ doubt @ effects.transpose(0, 2, 1)
            shift = shift + effects[0, :, :3] @ errors[:3]
        if not numbers or (shares[:, :-1] >= _GOOD_ENOUGH_TO_BUILD_ON).sum() >= 2:
            self._shifts[index] = np.append(shift[:2], 1) / gps_m**2
            self._looks |= {index: (view.camera, view.camera_m + shift)} if len(self._looks) < _MAX_LOOKS else {}
        if (shares[:, :-1] >= SURE).sum() >= 2:
            self._lifts.setdefault(view.sortie, float(shift[2]))
        matches = []
        for own, was, *seen in zip(shares, before, points, spreads, view.discs, view.damaged, strict=True):
            share, number = max(zip(own, numbers, strict=False), default=(0, None))
            alone = was.sure is not None and was.sure not in self.marks and own[-1] > 0.1  # Others may be likely on it.
            if share < _GOOD_ENOUGH_TO_BUILD_ON and (alone or own[-1] > 0.5) and len(self.marks) < _MAX_LANDMARKS:
                share, number = 1, was.sure if alone and was.sure is not None else next(self._numbers)
                self.marks[number] = _Landmark(math.nan)
            if number is not None and share >= _GOOD_ENOUGH_TO_BUILD_ON:
                self.marks[number].add(index, *seen)
            matches.append(Match(number if share >= SURE else None, number if share == 1 or own[-1] <= 0.5 else None))
        return matches

    def clear_of_others(self) -> set[int]:
        """Two strings that have come out closer than any hang have been mixed up with each other."""
        sums = np.array([mark.information for mark in self.marks.values()]).reshape(-1, 3, 4)
        points = np.linalg.solve(sums[..., :3], sums[..., 3:])[..., 0]
        several = np.array([len(mark.views) > 1 for mark in self.marks.values()], dtype=bool)
        close = (np.linalg.norm(points - points[:, None], axis=2) < _LEAST_APART_M) & several
        return {number for number, others in zip(self.marks, close.sum(axis=1) - several, strict=True) if not others}

    def _weigh(
        self, view: View, points: Array, camera_m: Array, effects: Array, numbers: list[int]
    ) -> tuple[Array, Array, Array]:
        """For each point, the share of the weight on each landmark and on none. Then the photo's errors, with doubt."""
        known = [self.marks[number] for number in numbers]
        sums = np.array([mark.information for mark in known])
        spreads = np.linalg.inv(sums[..., :3])
        marks, count = (spreads @ sums[..., 3:])[..., 0], len(numbers)
        spreads = spreads + _LANDMARK_M**2 * np.eye(3)
        found = np.array([_FOUND_AGAIN[len(mark.views) > 1] for mark in known])
        other_count = np.abs(view.discs[:, None] - [mark.discs for mark in known]) > 2
        damaged = np.sign([mark.damaged for mark in known])
        both = view.damaged[:, None] * damaged
        looks = sum(camera.sees(points - at, _LOOK_MARGIN_M) for camera, at in self._looks.values())
        unseen = _LEAST_PER_M3 + _UNSEEN_PER_M3 * _OVERLOOKED ** (looks + np.zeros(len(points)))
        odds = np.log(found / unseen[:, None]) - 1.5 * math.log(2 * math.pi) + _OTHER_COUNT * other_count
        odds += _DAMAGED_AGAIN * ((both > 0) & (damaged > 0)) + _DAMAGED_ONCE * (both < 0)

        size = effects.shape[2]
        errors, doubts, weights = np.zeros((1, size)), np.eye(size)[None], np.zeros(1)
        pairs, used = np.full((1, len(points)), count), np.zeros((1, count + 1), dtype=bool)
        for index, (point, effect) in enumerate(zip(points, effects, strict=True)):
            moved = doubts @ effect.T
            covariances = (effect @ moved)[:, None] + (spreads + view.spreads[index])
            inverses, misses = np.linalg.inv(covariances), marks - (point + errors @ effect.T)[:, None]
            pulls = (inverses @ misses[..., None])[..., 0]
            surprise = (_DEGREES_OF_FREEDOM + 3) * np.log1p((pulls * misses).sum(axis=2) / _DEGREES_OF_FREEDOM)
            options = np.repeat(weights[:, None], count + 1, axis=1)
            options[:, :-1] += odds[index] - (surprise + np.log(np.linalg.det(covariances))) / 2
            options[:, :-1][used[:, :-1]] = -np.inf
            kept = np.argsort(-options, axis=None)[:_BEAM]
            parent, choice = np.divmod(kept[options.flat[kept] > options.max() + _LEAST_LOG_WEIGHT], count + 1)
            gains, paired = moved[parent] * (choice < count)[:, None, None], np.minimum(choice, count - 1)
            errors = errors[parent] + (gains @ pulls[parent, paired, :, None])[..., 0]
            doubts = doubts[parent] - gains @ inverses[parent, paired] @ gains.transpose(0, 2, 1)
            weights, pairs, used = options[parent, choice], pairs[parent], used[parent]
            pairs[:, index], used[np.arange(len(choice)), choice] = choice, True

        # A string that should be in the picture, and is not, counts against a way of pairing.
        cameras = camera_m + errors[:, :3] * effects[0, (0, 1, 2), (0, 1, 2)]
        turned = (errors[:, 3:] @ effects[:, :, 3:].mean(axis=0).T) + cameras
        weights = weights + (view.camera.sees(marks - turned[:, None]) & ~used[:, :-1]) @ np.log1p(-found)
        weights = np.exp(weights - weights.max())
        weights /= weights.sum()
        mean = weights @ errors
        doubt = np.tensordot(weights, doubts, 1) + (errors - mean).T * weights @ (errors - mean)
        return np.tensordot(weights, pairs[..., None] == np.arange(count + 1), 1), mean, doubt
