"""From found conductors to results: which could be assessed, and what damage they show."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from linepatrol.conductors.maps import strip_scale
from linepatrol.conductors.reading import Reading, glance, read_whole
from linepatrol.conductors.segmenter import Segmenter
from linepatrol.conductors.sizes import measure
from linepatrol.damage import Damage, Detector
from linepatrol.damage import maps as damage_maps
from linepatrol.geometry import Band, Found, shared_share
from linepatrol.media import Frame
from linepatrol.results import CONDUCTOR, SURFACE_DAMAGE, ConductorResult, Finding

TOO_THIN = "too thin"
BLURRED = "blurred"
HIDDEN = "hidden or unclear"

MIN_WIDTH_PX = 12
"""An outer strand is about a sixth of the diameter, and needs two pixels to be told from its neighbours."""
# The finder sees the photo shrunk, and a glance only a few places, so both may put a width too low.
_WORTH_A_GLANCE_PX, _WORTH_READING_PX = 0.75 * MIN_WIDTH_PX, 0.9 * MIN_WIDTH_PX
_SURELY_WIDE_PX = 4 * MIN_WIDTH_PX
_SHORT_STRIP_PX = 1000  # Reading it costs little more than a glance.
_LEAST_LIKENESS = 0.5
_PLAIN, _LEAST_LIKENESS_IF_PLAIN = 0.7, 0.1
_AGREEING = 1.35
_LEAST_SHARE = 0.7  # Of the threshold, that the finder alone must reach.
_WHOLLY = 0.95
_FAINTEST = 0.08  # Sound conductors have such peaks every few widths, and each would cost a run of the segmenter.


@dataclass(frozen=True)
class ConductorExaminer:
    detector: Detector
    segmenter: Segmenter
    thresholds: Mapping[str, float]
    diameter_mm: float | None

    def assess(self, frame: Frame, found: list[Found]) -> tuple[list[ConductorResult], list[Finding]]:
        """Damage that can be seen is reported even where the conductor as a whole cannot be assessed."""
        conductors: list[ConductorResult] = []
        findings: list[Finding] = []
        likely = [conductor for conductor in found if conductor.confidence >= _LEAST_SHARE * self.thresholds[CONDUCTOR]]
        for conductor in likely:
            settled = self._at_a_glance(frame, conductor)
            reading = None if settled else read_whole(frame, conductor.band, self.detector)
            result = _judged(frame, conductor, reading) if reading else settled
            if result and result.confidence >= self.thresholds[CONDUCTOR]:
                findings += self._confirmed(frame, conductor, reading, len(conductors)) if reading else []
                conductors.append(result)
        return conductors, _distinct(findings)

    def _at_a_glance(self, frame: Frame, conductor: Found) -> ConductorResult | None:
        """The result, if it is plain without reading the whole that it cannot be assessed."""
        band, widest_px = conductor.band, 2 * conductor.band.radii_px.max()
        if widest_px < _WORTH_A_GLANCE_PX:
            return _result(frame, conductor, 2 * band.radius_px, conductor.confidence, TOO_THIN)
        short = band.length_px * strip_scale(band.radius_px) < _SHORT_STRIP_PX
        if short or (widest_px > _SURELY_WIDE_PX and conductor.confidence >= _PLAIN):
            return None
        widths, likeness = glance(frame, band, self.detector)
        like = np.sort(widths[likeness >= _LEAST_LIKENESS])
        # Along steelwork and roads, the glances disagree on the width.
        telling = like if conductor.confidence >= _PLAIN else like[1:][like[1:] < _AGREEING * like[:-1]]
        if (telling >= _WORTH_READING_PX).any():
            return None
        reason = TOO_THIN if np.median(widths) < MIN_WIDTH_PX else HIDDEN
        return _result(frame, conductor, float(np.median(widths)), float(likeness.mean()), reason)

    def _confirmed(self, frame: Frame, conductor: Found, reading: Reading, index: int) -> list[Finding]:
        """In a low strip, bindings and clamps pass for surface damage. That must show at the trained height too."""
        findings = self._findings(frame, conductor, reading, index)
        doubted = [finding.box for finding in findings if finding.kind == SURFACE_DAMAGE]
        if not doubted or reading.scan.strip.height == damage_maps.STRIP_HEIGHT:
            return findings
        higher = read_whole(frame, conductor.band, self.detector, damage_maps.STRIP_HEIGHT)
        return [finding for finding in findings if finding.kind != SURFACE_DAMAGE] + [
            finding
            for finding in self._findings(frame, conductor, higher, index)
            if finding.kind == SURFACE_DAMAGE and any(shared_share(finding.box, box) > 0 for box in doubted)
        ]

    def _findings(self, frame: Frame, conductor: Found, reading: Reading, index: int) -> list[Finding]:
        least = {kind: self.thresholds[kind] for kind in self.detector.kinds}
        # The relaxed threshold. With a mask that is certain, a candidate from here up is reported.
        relaxed = {kind: max(value**2, _FAINTEST) if kind == SURFACE_DAMAGE else value for kind, value in least.items()}
        findings = []
        for damage in reading.scan.damage(relaxed):
            column = int(np.clip(damage.middle_xy[0] / damage_maps.STRIDE, 0, len(reading.own) - 1))
            width_px = float(reading.widths_px[column])
            if width_px >= _WORTH_READING_PX and reading.likeness[column] >= _least_likeness(conductor):
                finding = self._finding(frame, conductor.band, damage, width_px, index)
                findings += [finding] if finding and finding.confidence >= least[damage.kind] else []
        return findings

    def _finding(self, frame: Frame, band: Band, damage: Damage, width_px: float, index: int) -> Finding | None:
        if damage.kind != SURFACE_DAMAGE:
            return Finding(kind=damage.kind, box=damage.box, confidence=damage.confidence, conductor=index)
        # The finder places the axis to a pixel or two of its overview.
        radii = np.maximum(band.radii_px, width_px / 2) + max(frame.size_wh) / 400
        beyond_px = 3 * band.radius_px + max(frame.size_wh) / 20  # It is read past its ends.
        within = Band(band.axis_xy, radii).extended(beyond_px, beyond_px)
        if not (outline := self.segmenter.outline(frame, damage.box, within)):
            return None
        return Finding(
            kind=damage.kind,
            box=damage.box,
            confidence=(damage.confidence * outline.confidence) ** 0.5,
            conductor=index,
            polygons=[polygon.tolist() for polygon in outline.polygons],
            size=measure(outline.polygons, band, width_px, self.diameter_mm),
        )


def _least_likeness(conductor: Found) -> float:
    """From close by, a wide conductor's strands look like a ribbed roof. The finder sees more of it, and can tell."""
    plain = conductor.confidence >= _PLAIN and 2 * conductor.band.radius_px > 3 * MIN_WIDTH_PX
    return _LEAST_LIKENESS_IF_PLAIN if plain else _LEAST_LIKENESS


def _judged(frame: Frame, conductor: Found, reading: Reading) -> ConductorResult:
    widths, likeness = reading.widths_px[reading.own], reading.likeness[reading.own]
    failing = [widths < MIN_WIDTH_PX, reading.blurred[reading.own] > 0.5, likeness < _least_likeness(conductor)]
    *counts, passed = np.bincount(np.select(failing, range(3), 3), minlength=4)
    share = float(passed / len(widths))
    reason = None if share >= _WHOLLY else (TOO_THIN, BLURRED, HIDDEN)[np.argmax(counts)]
    return _result(frame, conductor, float(np.median(widths)), float(likeness.mean()), reason, share)


def _result(
    frame: Frame, conductor: Found, width_px: float, likeness: float, reason: str | None, share: float = 0
) -> ConductorResult:
    return ConductorResult(
        axis=np.clip(conductor.band.axis_xy, 0, frame.size_wh).tolist(),
        width_px=width_px,
        confidence=(conductor.confidence * likeness) ** 0.5,
        assessable=reason is None,
        reason=f"partly {reason}" if reason and share > 1 - _WHOLLY else reason,
        assessed_share=share,
    )


def _distinct(findings: list[Finding]) -> list[Finding]:
    """Conductors that run close together show in each other's strips."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: -finding.confidence):
        if not any(
            other.conductor != finding.conductor and shared_share(finding.box, other.box) > 0.5 for other in kept
        ):
            kept.append(finding)
    return kept
