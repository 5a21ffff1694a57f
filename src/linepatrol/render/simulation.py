"""Flights without pictures: what the models would report of towers whose strings and defects are known.

Twin lines run north, 35 m apart. Only the western one is flown; the other shows behind it. Every tower has three
levels of strings, and on each level the strings are 3 m apart in pairs.
"""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from linepatrol.geometry import Array, bounding_box, clip_box, grow_box
from linepatrol.render.chance import Rng
from linepatrol.results import MISSING_DISC, Finding, PhotoResult, Pose, Position, Row, Settings, StringResult
from linepatrol.survey import Place, Survey
from linepatrol.survey.earth import Camera, moved
from linepatrol.survey.recorder import Entry
from linepatrol.survey.store import Setup

SETTINGS = Settings(
    method="learned",
    models="simulated",
    strips=False,
    thresholds={MISSING_DISC: 0.9},
    min_confidence=None,
    anomaly_threshold=None,
)
_START, _SIZE_WH = Position(latitude=30, longitude=-40), (4000, 3000)
_DISCS, _PITCH_M, _SPAN_M, _APART_M = 14, 0.146, 250, 35


class Gap(NamedTuple):
    tower: int
    string: int
    disc: int


@dataclass(frozen=True)
class Errors:
    """Standard deviations, and chances."""

    gps_m: float = 2
    """East and north, each, and anew for every photo."""
    heading_deg: float = 3
    height_m: float = 0.4
    pitch_deg: float = 0.7
    size: float = 0.1
    """Of a disc's measured radius, as a share."""
    string_missed: float = 0.15
    string_hidden: float = 0.15
    gap_missed: float = 0.2
    off_by_one: float = 0.3


@dataclass
class Line:
    towers: list[Place]
    """The flown line's come first."""
    strings: list[Array]
    """For each tower, both ends of each string, in metres from the first tower."""
    radii_m: Array
    gaps: dict[Gap, int] = field(default_factory=dict)
    """With the number of discs missing."""

    @classmethod
    def random(cls, rng: Rng, count: int) -> Self:
        """Each tower has defects. On half of them, the string beside the first defect's has a like one."""
        line = cls([], [], rng.uniform(0.127, 0.15, 2 * count))
        for index in range(2 * count):
            ground = np.array([_APART_M * (index >= count), _SPAN_M * (index % count) + rng.normal(0, 15), 0])
            position = moved(_START, *(ground[:2] + rng.normal(0, 2, 2)))
            line.towers.append(
                Place(name=str(index % count + 1), line="AB"[index >= count], position=position, source="list")
            )
            tension = rng.random() < 0.5
            if tension:  # Their middles are 3 m apart along the line.
                ends = [
                    [(x, 0.5 * y, z), (x, 2.5 * y, z - 0.4)] for z in (18, 23, 28) for x in (-4, 4) for y in (-1, 1)
                ]
            else:
                ends = [[(x, 0, z), (x, 0, z - _DISCS * _PITCH_M)] for z in (18, 23, 28) for x in (-6, -3, 3, 6)]
            line.strings.append(ground + np.array(ends) + (0, 0, rng.normal(0, 2)))
            for number, string in enumerate(rng.choice(len(ends), 1, replace=False).tolist()):
                disc = int(rng.integers(2, _DISCS - 1))
                for own in (string, string ^ 1)[: 1 + (index % 2 == number == 0)]:
                    line.gaps[Gap(index, own, disc)] = 1
        return line


@dataclass
class SimulatedFlight:
    photos: list[PhotoResult] = field(default_factory=list)
    truth: dict[tuple[str, tuple[float, ...]], Gap] = field(default_factory=dict)
    """By a finding's photo and box."""

    def store(self, folder: Path, line: Line | None) -> Survey:
        survey, entries = Survey(folder), [Entry(photo.path or "", 0, Path(photo.path or "")) for photo in self.photos]
        with survey.recording(
            Setup(id="simulated", settings=SETTINGS, started=datetime.now().astimezone()), entries
        ) as recorder:
            for entry, photo in zip(entries, self.photos, strict=True):
                recorder.file(entry, photo)
        survey.set_towers(line.towers if line else [])
        return survey


def fly(
    rng: Rng,
    line: Line,
    towers: Iterable[int],
    day: datetime,
    errors: Errors | None = None,
    shots: int = 14,
    zoomed: float = 0.4,
) -> SimulatedFlight:
    """Circle each tower at random. A share of the photos is zoomed in on a string or two."""
    flight, errors, take_off_m = SimulatedFlight(), errors or Errors(), rng.normal(0, 5)
    for tower in towers:
        middles = line.strings[tower].mean(axis=1)
        for _ in range(shots):
            close, bearing = rng.random() < zoomed, rng.uniform(0, 2 * np.pi)
            aim = (middles[rng.integers(len(middles))] if close else middles.mean(axis=0)) + rng.normal(
                0, (0.6, 2)[not close], 3
            )
            at = np.append(
                middles.mean(axis=0)[:2] + rng.uniform(13, 22) * np.array([np.sin(bearing), np.cos(bearing)]),
                aim[2] + rng.uniform(0, 8),
            )
            east, north, up = aim - at
            pose = Pose(
                heading_deg=math.degrees(math.atan2(east, north)),
                pitch_deg=math.degrees(math.atan2(up, math.hypot(east, north))),
                focal_px=rng.uniform(7000, 14000) if close else 2800,
                height_m=at[2] - take_off_m,
            )
            photo = PhotoResult(
                path=f"{len(flight.photos):05}.JPG",
                photo_id=hashlib.sha256(rng.bytes(8)).hexdigest()[:12],
                width=_SIZE_WH[0],
                height=_SIZE_WH[1],
                position=moved(_START, *(at[:2] + rng.normal(0, errors.gps_m, 2))),
                pose=pose,
                taken=day + timedelta(seconds=10 * len(flight.photos)),
                checked=[MISSING_DISC],
            )
            flight.photos.append(_taken(rng, line, photo, at, errors, flight))
    return flight


def _taken(rng: Rng, line: Line, photo: PhotoResult, at: Array, errors: Errors, flight: SimulatedFlight) -> PhotoResult:
    camera, strings, findings = Camera.of(photo), list[StringResult](), []
    assert camera
    count = len(line.towers) // 2
    here = round(at[1] / _SPAN_M)
    for tower in (side + index for side in (0, count) for index in range(max(here - 1, 0), min(here + 2, count))):
        offsets = line.strings[tower] - at
        for number in np.flatnonzero(camera.sees(offsets.mean(axis=1))).tolist():
            radius = camera.pose.focal_px * line.radii_m[tower] / (offsets[number].mean(axis=0) @ camera.axes[2])
            if radius < 3 or rng.random() < errors.string_missed:
                continue
            ends = camera.pixels(offsets[number])
            string, flipped = _string(rng, ends, radius, bool(camera.sees(offsets[number]).all()), errors)
            for disc in range(1, _DISCS + 1) if string.rows[0].discs else ():
                if (missing := line.gaps.get(gap := Gap(tower, number, disc))) and rng.random() > errors.gap_missed:
                    x, y = ends[0] + (ends[1] - ends[0]) * (disc - 1 + missing / 2) / _DISCS
                    told = (_DISCS + 2 - disc - missing if flipped else disc) + _slip(rng, errors)
                    finding = Finding(
                        kind=MISSING_DISC,
                        box=grow_box((x, y, x, y), radius),
                        confidence=rng.uniform(0.9, 1),
                        string=len(strings),
                        row=0,
                        disc=max(told, 1),
                        count=missing,
                    )
                    findings.append(finding)
                    flight.truth[photo.photo_id or "", finding.box] = gap
            strings.append(string)
    pose = camera.pose
    told_pose = {
        "heading_deg": pose.heading_deg + rng.normal(0, errors.heading_deg),
        "pitch_deg": pose.pitch_deg + rng.normal(0, errors.pitch_deg),
        "height_m": pose.height_m + rng.normal(0, errors.height_m),
    }
    return photo.model_copy(
        update={"strings": strings, "findings": findings, "pose": pose.model_copy(update=told_pose)}
    )


def _string(rng: Rng, ends: Array, radius: float, whole: bool, errors: Errors) -> tuple[StringResult, bool]:
    """And whether disc 1 is at its far end."""
    flipped, length = bool(ends[0, 1] > ends[1, 1]), math.dist(*ends)
    reason = "too small" if radius < 5 else "seen end-on" if length < 7.5 * radius else None
    discs = None if reason else _DISCS + _slip(rng, errors)
    reason = reason or ("partly hidden" if rng.random() < errors.string_hidden else None)
    measured = radius * math.exp(rng.normal(0, errors.size))
    axis = np.linspace(ends[int(flipped)], ends[1 - flipped], 3) + rng.normal(0, 0.5 * radius, 2)
    string = StringResult(
        box=clip_box(grow_box(bounding_box(ends), radius), _SIZE_WH),
        confidence=0.9,
        assessable=reason is None,
        reason=reason,
        rows=[Row(discs=discs, assessable=reason is None, reason=reason)],
        axis=axis.tolist(),
        radii_px=[measured] * 3,
        cut_off=not whole,
    )
    return string, flipped


def _slip(rng: Rng, errors: Errors) -> int:
    return int(rng.choice([-1, 1])) if rng.random() < errors.off_by_one else 0


def a_year_on(rng: Rng, line: Line) -> Line:
    """A third of the defects are repaired and a fifth have grown, and some towers have a new one."""
    fates = dict(zip(line.gaps, rng.random(len(line.gaps)), strict=True))
    gaps = {gap: 1 + bool(fate > 0.8) for gap, fate in fates.items() if fate > 1 / 3}
    for tower, strings in enumerate(line.strings):
        string = int(rng.integers(len(strings)))
        if rng.random() < 0.4 and not any(gap[:2] == (tower, string) for gap in line.gaps):
            gaps[Gap(tower, string, int(rng.integers(2, _DISCS - 1)))] = 1
    return replace(line, gaps=gaps)
