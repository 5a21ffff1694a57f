"""A user's own kinds that lie on neither a string nor a conductor, such as nests and signs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from linepatrol.damage import maps
from linepatrol.damage.detector import Detector
from linepatrol.geometry import Band, Strip
from linepatrol.media import Frame
from linepatrol.results import Finding


@dataclass(frozen=True)
class ObjectFinder:
    detector: Detector
    input_px: int

    def findings(self, frame: Frame, least: Mapping[str, float]) -> list[Finding]:
        """The whole picture is one strip."""
        (width, height), scale = frame.size_wh, min(self.input_px / max(frame.size_wh), 1)
        rows = max(int(np.ceil(height * scale / maps.SIZE_STEP)), 2) * maps.SIZE_STEP
        strip = Strip.along(Band.straight((0, height / 2), (width, height / 2), 1 / scale), rows, 1, 2 * maps.SIZE_STEP)
        found = self.detector.scan(frame, strip).damage({kind: least[kind] for kind in self.detector.kinds})
        return [Finding(kind=one.kind, box=one.box, confidence=one.confidence) for one in found]
