"""Give each frame's strings and findings their tracks, and hold it back until its flickers can be told."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linepatrol.geometry import Array
from linepatrol.inspector import Inspector
from linepatrol.media.recordings import Moment, Sample
from linepatrol.media.recordings.moments import NEAREST_WITNESS_S
from linepatrol.results import Finding, PhotoResult, Record, StringResult
from linepatrol.runs.tracking.flow import motions
from linepatrol.runs.tracking.tracks import DefectTrack, StringTrack, Track, anchors_in, apart, moved_box, paired
from linepatrol.survey.sightings import alike, clarity_of
from linepatrol.survey.targets import is_whole

_HELD = 4
_ENOUGH = 2.7
"""A sighting weighs from 1 at its threshold to 2 at certainty. So one is never enough, and three always are."""
_STRING_MEMORY_S, _DEFECT_MEMORY_S = 5, 10
_BETTER_DEFECT, _BETTER_STRING = 1.08, 1.6
_Vote = tuple[float, float]
"""A sighting's weight, and its time."""


class Settled(NamedTuple):
    result: PhotoResult
    moment: Moment
    is_best: bool
    """It shows a string or a defect markedly better than any frame before."""


@dataclass
class _Held:
    sample: Sample
    result: PhotoResult
    strings: list[StringTrack]
    defects: list[DefectTrack]

    def confirmed(self) -> PhotoResult:
        findings = [one for one, track in zip(self.result.findings, self.defects, strict=True) if track.confirmed]
        return self.result.model_copy(update={"findings": findings})


class Tracker:
    """`on_defect` hears of each defect once, as soon as it is confirmed."""

    def __init__(
        self,
        inspector: Inspector,
        prefix: str,
        on_defect: Callable[[PhotoResult, Finding], None] = lambda result, finding: None,
    ) -> None:
        self._inspector, self._on_defect = inspector, on_defect
        self._ids = (f"{prefix}-{number}" for number in itertools.count(1))
        self._strings, self._defects, self._held = list[StringTrack](), list[DefectTrack](), deque[_Held]()
        self._grey: Array | None = None

    def add(self, sample: Sample, result: PhotoResult) -> PhotoResult:
        """Take the next frame's result. Returns it with the findings that are confirmed by now."""
        time_s = sample.moment.time_s
        self._move_on(sample)
        strings = [
            track or StringTrack(next(self._ids)) for track in paired(result.strings, self._strings, StringTrack.misfit)
        ]
        for track, string in zip(strings, result.strings, strict=True):
            track.see(time_s, string)
        seen: list[tuple[Finding, StringTrack | None, StringResult | None]] = [
            (one, None, None) if one.string is None else (one, strings[one.string], result.strings[one.string])
            for one in result.findings
        ]
        defects = [
            track or DefectTrack(next(self._ids))
            for track in paired(seen, self._defects, lambda track, one: track.misfit(*one))
        ]
        for defect, one in zip(defects, seen, strict=True):
            defect.see(time_s, *one)
        self._strings, self._defects = (
            [*dict.fromkeys(self._strings + strings)],
            [*dict.fromkeys(self._defects + defects)],
        )
        named = {"strings": _named(result.strings, strings), "findings": _named(result.findings, defects)}
        self._held.append(held := _Held(sample, result.model_copy(update=named), strings, defects))
        for finding, defect in zip(held.result.findings, defects, strict=True):
            if not defect.confirmed and _is_enough(self._weights_of(defect)):
                self._confirm(defect, held.result, finding)
        return held.confirmed()

    def settled(self, all_of_them: bool = False) -> list[Settled]:
        """The frames that no later one can change."""
        settled = []
        while len(self._held) > (0 if all_of_them else _HELD):
            self._hear_witnesses(held := self._held[0])
            settled.append(Settled(held.confirmed(), held.sample.moment, _is_best(held)))
            self._held.popleft()
        return settled

    def _move_on(self, sample: Sample) -> None:
        time_s = sample.moment.time_s
        strings = [one for one in self._strings if time_s - one.seen_s <= _STRING_MEMORY_S]
        defects = [
            one
            for one in self._defects
            if time_s - one.seen_s <= _DEFECT_MEMORY_S or (one.confirmed and one.host in strings)
        ]
        tracks: list[Track] = [*strings, *defects]
        lost = set()
        if self._grey is not None:
            found = motions([self._grey, *sample.greys], [one.anchors for one in tracks], sample.moment.size_wh[0])
            for track, matrix in zip(tracks, found, strict=True):
                if matrix is None:
                    lost.add(track)
                else:
                    track.move(matrix)
        self._strings, self._grey = [one for one in strings if one not in lost], sample.moment.grey
        self._defects = [one for one in defects if one not in lost]

    def _weight(self, finding: Finding) -> float:
        settings = self._inspector.settings
        least = settings.thresholds[finding.kind] if settings.min_confidence is None else settings.min_confidence
        return 1 + (finding.confidence - least) / (1 - least) if least < 1 else 2

    def _weights_of(self, defect: DefectTrack) -> list[_Vote]:
        return [
            (self._weight(held.result.findings[held.defects.index(defect)]), held.sample.moment.time_s)
            for held in self._held
            if defect in held.defects
        ]

    def _confirm(self, defect: DefectTrack, result: PhotoResult, finding: Finding) -> None:
        defect.confirmed = True
        self._on_defect(result, finding)

    def _hear_witnesses(self, held: _Held) -> None:
        """A defect that was only glimpsed is looked for in the frames beside its own.

        Where frames are too far apart to have any, a single sighting has to do, as in a photo.
        """
        doubts = {
            defect: finding
            for finding, defect in zip(held.result.findings, held.defects, strict=True)
            if not defect.confirmed
        }
        if not doubts:
            return
        moment, weights = held.sample.moment, {defect: self._weights_of(defect) for defect in doubts}
        counted = {other.sample.moment for other in self._held}
        for witness in held.sample.witnesses:
            if witness in counted or all(map(_is_enough, weights.values())):
                continue
            found = self._inspector.inspect_frame(witness.frame()).findings
            shapes = [anchors_in(finding) for finding in doubts.values()]
            for (defect, finding), matrix in zip(
                doubts.items(), motions([moment.grey, witness.grey], shapes, moment.size_wh[0]), strict=True
            ):
                box = moved_box(np.reshape(finding.box, (2, 2)), np.eye(2, 3) if matrix is None else matrix)
                same = (one for one in found if alike(one.kind, finding.kind) and apart(box, one) < 1)
                weights[defect] += [(self._weight(one), witness.time_s) for one in same]
        for defect, finding in doubts.items():
            if _is_enough(weights[defect]) or not held.sample.witnesses:
                self._confirm(defect, held.result, finding)


def _is_enough(votes: list[_Vote]) -> bool:
    """Frames close in time share their errors, and count as one. So the rate does not decide what is reported."""
    counted: list[_Vote] = []
    for weight, time_s in sorted(votes, reverse=True):
        if all(abs(time_s - other_s) >= NEAREST_WITNESS_S for _, other_s in counted):
            counted.append((weight, time_s))
    return sum(weight for weight, _ in counted) >= _ENOUGH


def _named(seen: Sequence[Record], tracks: Sequence[Track]) -> list[Record]:
    return [one.model_copy(update={"track": track.id}) for one, track in zip(seen, tracks, strict=True)]


def _is_best(held: _Held) -> bool:
    strings = held.result.strings
    better = [
        track.improves((one.kind, one.count), clarity_of(one, held.result), _BETTER_DEFECT)
        for one, track in zip(held.result.findings, held.defects, strict=True)
        if track.confirmed
    ]
    better += [
        track.improves(None, max(one.radii_px) * (3 if is_whole(one) else 1), _BETTER_STRING)
        for one, track in zip(strings, held.strings, strict=True)
        if track.sightings > 1 or not held.sample.witnesses
    ]
    return any(better)
