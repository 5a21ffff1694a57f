"""Broken shells and flashover marks on a string, each placed on its disc."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from linepatrol.damage import Damage, Detector
from linepatrol.damage.detector import WIDTH_STEP
from linepatrol.geometry import Array, Band, Box, Strip, iou, middle_of
from linepatrol.insulators.reading import Reading, strip_along
from linepatrol.media import Frame
from linepatrol.results import BROKEN_SHELL, Finding

MIN_SHELL_WIDTH_PX = 24
"""A flashover mark is about a fifth of a shell's width, and needs some five pixels."""
_STRIP_RADII = (24, 36, 48)
_OTHER_RADIUS = {24: 30, 36: 48, 48: 36}
_WORTH_A_SECOND_SIZE = 0.25
_ZOOM = 2


@dataclass(frozen=True)
class ShellExaminer:
    detector: Detector
    thresholds: Mapping[str, float]
    """From which each kind counts by default."""

    def findings(
        self, frame: Frame, band: Band, reading: Reading, least: Mapping[str, float], index: int
    ) -> list[Finding] | None:
        """None if the shells are too small to look at."""
        if 2 * band.radius_px / len(reading.rows) < MIN_SHELL_WIDTH_PX:
            return None
        frame.decode_for(_STRIP_RADII[0] / _ZOOM / band.radius_px)
        wanted = _ZOOM * band.radius_px * frame.decoded_scale
        radius = max((radius for radius in _STRIP_RADII if radius <= wanted), default=_STRIP_RADII[0])
        longer, findings = band.extended(band.radii_px[0], band.radii_px[-1]), []
        floors = {kind: min(least[kind], _WORTH_A_SECOND_SIZE) for kind in self.detector.kinds}
        candidates = self.detector.scan(frame, _strip(longer, radius)).damage(floors)
        if likely := [middle_of(damage.box) for damage in candidates if damage.confidence >= _WORTH_A_SECOND_SIZE]:
            scan = self.detector.scan_around(frame, _strip(longer, _OTHER_RADIUS[radius]), np.array(likely))
            others = scan.damage(floors)
            candidates = [_averaged(damage, others) for damage in candidates]
        for damage in (damage for damage in candidates if damage.confidence >= least[damage.kind]):
            middle = middle_of(damage.box)
            along, across = band.locate(middle[None])
            if (
                abs(across[0]) < 1.25 * band.at(along)[2][0]
                and abs(along[0] - band.length_px / 2) < band.length_px / 2 + band.radius_px
            ):
                row, disc = _row_and_disc(reading, middle)
                findings.append(
                    Finding(
                        kind=damage.kind, box=damage.box, confidence=damage.confidence, string=index, row=row, disc=disc
                    )
                )
        return findings

    def one_for_each_disc(self, gaps: list[Finding], damage: list[Finding]) -> list[Finding]:
        """A shell that is mostly gone shows as a gap too. It is reported as whichever is further past its threshold.

        A run of gaps is the graver finding and always stays, and a burn never displaces a gap.
        """

        def margin(finding: Finding) -> float:
            """The share of the way from its threshold to certainty."""
            threshold = self.thresholds[finding.kind]
            return (finding.confidence - threshold) / max(1 - threshold, 1e-3)

        def displaces(shell: Finding, gap: Finding) -> bool:
            return margin(shell) > margin(gap) and (margin(gap) < 0 or (gap.count == 1 and shell.kind == BROKEN_SHELL))

        pairs = [(shell, gap) for shell in damage for gap in gaps if _same_disc(shell, gap)]
        dropped = [gap if displaces(shell, gap) else shell for shell, gap in pairs]
        return [finding for finding in gaps + damage if finding not in dropped]


def _strip(band: Band, radius: int) -> Strip:
    return Strip.along(band, radius * 8 // 3, radius, WIDTH_STEP)


def _averaged(damage: Damage, others: list[Damage]) -> Damage:
    """With what a look at another size shows there. Where that shows nothing, it was under the least that is kept."""
    same = (other for other in others if other.kind == damage.kind and iou(other.box, damage.box) > 0.25)
    if not (other := next(same, None)):
        return replace(damage, confidence=(damage.confidence + min(damage.confidence, _WORTH_A_SECOND_SIZE) / 2) / 2)
    x0, y0, x1, y1 = np.average([damage.box, other.box], axis=0, weights=[damage.confidence, other.confidence])
    return replace(damage, box=(x0, y0, x1, y1), confidence=(damage.confidence + other.confidence) / 2)


def _same_disc(shell: Finding, gap: Finding) -> bool:
    def holds(outer: Box, inner: Box) -> bool:
        return bool((outer[:2] <= middle_of(inner)).all() and (middle_of(inner) <= outer[2:]).all())

    numbered = shell.row == gap.row and shell.disc is not None and 0 <= shell.disc - (gap.disc or 0) < gap.count
    return numbered or holds(shell.box, gap.box) or (shell.kind == BROKEN_SHELL and holds(gap.box, shell.box))


def _row_and_disc(reading: Reading, point_xy: Array) -> tuple[int, int | None]:
    """The nearest disc that the reader counted."""
    if not any(len(row.discs_xy) for row in reading.rows):
        return 0, None
    placed = strip_along(reading.band).from_photo(point_xy[None])
    distances = [np.hypot(*(row.discs_xy - placed).T) for row in reading.rows]
    row = int(np.argmin([own.min(initial=np.inf) for own in distances]))
    return row, int(distances[row].argmin()) + 1 if reading.rows[row].discs else None
