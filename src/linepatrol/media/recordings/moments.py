"""One frame of a recording or a stream, and the choice of those that are inspected."""

import math
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import cv2

from linepatrol.geometry import Array
from linepatrol.media.frame import Frame
from linepatrol.media.metadata import Metadata

GREY_PX = 480
WITNESS_S = 0.1
"""Far enough from a frame for its noise to differ, and near enough to show what it shows."""
NEAREST_WITNESS_S, _FARTHEST_WITNESS_S = 0.075, 0.26
_MOST_NEIGHBOURS = 26  # On each side. Enough to reach a witness at 240 frames a second.
_OFF_MIDDLE_COST = 0.3
"""Of a frame's sharpness, for each stretch that it lies from the middle of its own. Equal frames are taken evenly."""


@dataclass(eq=False)
class Moment:
    time_s: float
    grey: Array
    """A small upright copy, to follow the motion in."""
    size_wh: tuple[int, int]
    decode: Callable[[float], Array]
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def of_pixels(cls, time_s: float, rgb: Array, metadata: Metadata) -> Self:
        size = rgb.shape[1], rgb.shape[0]
        grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), grey_size(size), interpolation=cv2.INTER_AREA)
        return cls(time_s, grey, size, lambda _: rgb, metadata)

    def frame(self, photo_id: str | None = None) -> Frame:
        return Frame(self.size_wh, self.decode, photo_id, self.metadata)

    @cached_property
    def sharpness(self) -> float:
        return float(cv2.norm(cv2.Laplacian(self.grey, cv2.CV_16S), cv2.NORM_L2))


@dataclass
class Sample:
    moment: Moment
    greys: list[Array]
    """Of every frame since the sample before, ending with its own."""
    witnesses: list[Moment]
    """Frames just before and after, to tell a defect from a flicker."""


def grey_size(size_wh: tuple[int, int]) -> tuple[int, int]:
    scale = min(GREY_PX / max(size_wh), 1)
    return max(round(size_wh[0] * scale), 1), max(round(size_wh[1] * scale), 1)


def witnesses_among(others: Iterable[Moment], moment: Moment) -> list[Moment]:
    near = [one for one in others if NEAREST_WITNESS_S <= abs(one.time_s - moment.time_s) <= _FARTHEST_WITNESS_S]
    sides = ([one for one in near if (one.time_s < moment.time_s) == before] for before in (True, False))
    return [min(side, key=lambda one: abs(abs(one.time_s - moment.time_s) - WITNESS_S)) for side in sides if side]


def remember(moment: Moment, past: deque[Moment]) -> None:
    """Add a frame, and drop those that are older than its witness."""
    past.append(moment)
    while len(past) > _MOST_NEIGHBOURS or (len(past) > 2 and moment.time_s - past[1].time_s >= WITNESS_S):
        past.popleft()


def sampled(moments: Iterable[Moment], per_second: float, also_s: Container[float] = ()) -> Iterator[Sample]:
    """The sharpest frame of each equal stretch of time, and those at some times, to the millisecond."""
    best, greys, own_greys, stretch, best_merit = None, list[Array](), 0, (0, 0.0), 0.0
    for moment, neighbours in _with_neighbours(moments):
        asked_for = round(moment.time_s, 3) in also_s
        own_stretch = math.floor(moment.time_s * per_second + 1e-6), moment.time_s if asked_for else -1
        if best and own_stretch != stretch:
            yield Sample(best[0], greys[:own_greys], best[1])
            best, greys = None, greys[own_greys:]
        greys.append(moment.grey)
        off_middle = abs(moment.time_s * per_second - own_stretch[0] - 0.5)
        if (merit := moment.sharpness * (1 - _OFF_MIDDLE_COST * off_middle)) > best_merit or not best:
            best, own_greys = (moment, witnesses_among(neighbours, moment)), len(greys)
            stretch, best_merit = own_stretch, merit
    if best:
        yield Sample(best[0], greys[:own_greys], best[1])


def _with_neighbours(moments: Iterable[Moment]) -> Iterator[tuple[Moment, list[Moment]]]:
    past, coming = deque[Moment](), deque[Moment]()

    def next_one() -> tuple[Moment, list[Moment]]:
        remember(moment := coming.popleft(), past)
        return moment, [*past, *coming]

    for latest in moments:
        coming.append(latest)
        while len(coming) > _MOST_NEIGHBOURS or latest.time_s - coming[0].time_s >= WITNESS_S:
            yield next_one()
    while coming:
        yield next_one()
