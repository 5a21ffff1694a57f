"""Paper A's cascade: box the damage in the whole picture, then outline the surface damage."""

from collections.abc import Mapping
from dataclasses import dataclass

from linepatrol.conductors.segmenter import Segmenter
from linepatrol.damage.boxes import BoxDetector
from linepatrol.geometry import Found
from linepatrol.media import Frame
from linepatrol.results import SURFACE_DAMAGE, ConductorResult, Finding


@dataclass(frozen=True)
class BoxExaminer:
    detector: BoxDetector
    segmenter: Segmenter
    thresholds: Mapping[str, float]

    def assess(self, frame: Frame, found: list[Found]) -> tuple[list[ConductorResult], list[Finding]]:
        """It knows of no conductor, and so calls none assessed. A candidate whose mask is empty is dropped."""
        findings = []
        for kind, box, confidence in self.detector.detect(frame, self.thresholds):
            if kind != SURFACE_DAMAGE:
                findings.append(Finding(kind=kind, box=box, confidence=confidence))
            elif outline := self.segmenter.outline(frame, box):
                polygons = [polygon.tolist() for polygon in outline.polygons]
                findings.append(Finding(kind=kind, box=box, confidence=confidence, polygons=polygons))
        return [], findings
