"""From readings of strips to results in the photo."""

import numpy as np

from linepatrol.geometry import Band, Box, Found, bounding_box, clip_box, shared_share
from linepatrol.insulators.bridging import bridged
from linepatrol.insulators.reading import (
    BLURRED,
    CROWDED,
    END_ON,
    HIDDEN,
    Reader,
    Reading,
    RowReading,
    from_disc_one,
    lies_level,
    strip_along,
)
from linepatrol.insulators.shells import ShellExaminer
from linepatrol.media import Frame
from linepatrol.results import MISSING_DISC, STRING, Finding, Row, StringResult

_MOST_BRIDGES, _OVERRUN_RADII = 2, 3
_SURE_HOST = 0.7
_FITTING_WIDTH, _FITTINGS_RADII = 0.6, 8


def assess_strings(
    frame: Frame, found: list[Found], reader: Reader, shells: ShellExaminer | None, thresholds: dict[str, float]
) -> tuple[list[StringResult], list[Finding]]:
    """Read each string. Gaps that can be seen are reported even where the string as a whole cannot be assessed."""
    strings: list[StringResult] = []
    findings: list[Finding] = []
    read = [(*one, _confidence(*one)) for one in _readings(frame, found, reader, thresholds[STRING])]
    for string, reading, confidence in read:
        surer = (other.band for _, other, its in read if its > max(confidence, _SURE_HOST))
        if confidence >= thresholds[STRING] and not any(_is_fitting(reading.band, host) for host in surer):
            gaps = _findings(reading, len(strings), thresholds[MISSING_DISC], frame.size_wh)
            damage = (
                shells.findings(frame, string.band, reading, thresholds, len(strings))
                if shells and not string.deferred and reading.rows[0].reason != BLURRED
                else None
            )
            findings += shells.one_for_each_disc(gaps, damage) if shells and damage else gaps
            strings.append(_string_result(string, reading, confidence, damage is not None, frame.size_wh))
    return strings, _gaps_once(findings)


def _is_fitting(band: Band, host: Band) -> bool:
    """Seen by themselves, the links and sockets in line with a string look like a few tiny discs with a gap."""
    if band.radius_px > _FITTING_WIDTH * host.radius_px:
        return False
    reach = _FITTINGS_RADII * host.radius_px
    return bool(host.extended(reach, reach).covers(band.axis_xy).all())


def _gaps_once(findings: list[Finding]) -> list[Finding]:
    """Two pieces of one string both reach the gap between them. The one that saw more of it reports it."""
    gaps = sorted((one for one in findings if one.kind == MISSING_DISC), key=lambda one: (one.count, one.confidence))
    again = [
        one
        for index, one in enumerate(gaps)
        if any(other.string != one.string and shared_share(one.box, other.box) > 0.7 for other in gaps[index + 1 :])
    ]
    return [one for one in findings if one not in again]


def _confidence(string: Found, reading: Reading) -> float:
    """The reader sees more detail than the finder did, so its opinion counts twice."""
    return string.confidence if reading.likeness is None else string.confidence**0.5 * reading.likeness


def _readings(frame: Frame, found: list[Found], reader: Reader, least: float) -> list[tuple[Found, Reading]]:
    def read(string: Found) -> Reading:
        if string.deferred:
            return Reading(from_disc_one(string.band), [RowReading(reason=string.deferred)])
        return reader.read(frame, string, [other for other in found if other is not string and other.confidence > 0.5])

    waiting, readings = (
        {id(one): one for one in found if one.confidence >= least**2},
        dict[int, tuple[Found, Reading]](),
    )
    while waiting:
        reading = read(string := waiting.pop(key := next(iter(waiting))))
        for _ in range(_MOST_BRIDGES):
            if not (bridge := bridged(string, reading, [*waiting.values(), *(one for one, _ in readings.values())])):
                break
            if (longer := read(bridge[0])).likeness is None or longer.likeness < 0.85 * (reading.likeness or 0):
                break
            (string, pieces), reading = bridge, longer
            waiting = {key: one for key, one in waiting.items() if all(one is not piece for piece in pieces)}
            readings = {key: own for key, own in readings.items() if all(own[0] is not piece for piece in pieces)}
        readings[key] = string, reading
    return list(readings.values())


def _string_result(
    string: Found, reading: Reading, confidence: float, shells_seen: bool, size_wh: tuple[int, int]
) -> StringResult:
    reason = next((row.reason for row in reading.rows if row.reason), None)
    return StringResult(
        box=_without_fittings(string.box, reading),
        confidence=confidence,
        assessable=reason is None,
        reason=reason,
        shells_assessed=shells_seen and reason not in (BLURRED, END_ON, HIDDEN, CROWDED),
        rows=[Row(discs=row.discs, assessable=row.reason is None, reason=row.reason) for row in reading.rows],
        polygons=[polygon.tolist() for polygon in string.outline],
        axis=reading.band.axis_xy.tolist(),
        radii_px=reading.band.radii_px.tolist(),
        disc_radius_px=reading.disc_radius_px,
        composite=reading.composite,
        cut_off=_reaches_edge(reading.band, size_wh),
        numbered_from="left end" if lies_level(reading.band) else "upper end",
    )


def _without_fittings(box: Box, reading: Reading) -> Box:
    """The finder can run on along a link or a clamp. Where every disc was counted, the reader knows better."""
    if any(row.reason or not row.discs or not len(row.discs_xy) for row in reading.rows):
        return box
    band, discs = reading.band, np.concatenate([row.discs_xy for row in reading.rows])
    along = band.locate(strip_along(band).to_photo(discs))[0]
    if max(along.min(), band.length_px - along.max()) < _OVERRUN_RADII * band.radius_px:
        return box
    own = bounding_box(band.between(along.min() - band.radius_px, along.max() + band.radius_px).polygon(1.2))
    return max(box[0], own[0]), max(box[1], own[1]), min(box[2], own[2]), min(box[3], own[3])


def _findings(reading: Reading, string_index: int, threshold: float, size_wh: tuple[int, int]) -> list[Finding]:
    gaps = [
        (index, row, gap) for index, row in enumerate(reading.rows) for gap in row.gaps if gap.confidence >= threshold
    ]
    if not gaps:
        return []
    strip = strip_along(reading.band)
    return [
        Finding(
            kind=MISSING_DISC,
            box=clip_box(strip.box_in_photo(gap.box), size_wh),
            confidence=gap.confidence,
            string=string_index,
            row=index,
            disc=gap.disc,
            count=gap.count,
            strip_span=(gap.box[0] / strip.width, gap.box[2] / strip.width),
            curves={name: curve.astype(float).round(2).tolist() for name, curve in row.curves.items()},
        )
        for index, row, gap in gaps
    ]


def _reaches_edge(band: Band, size_wh: tuple[int, int]) -> bool:
    ends = band.at(np.array([-band.radius_px, band.length_px + band.radius_px]))[0]
    return bool((ends < 0).any() or (ends > size_wh).any())
