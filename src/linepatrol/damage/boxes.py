"""A detector of upright boxes in the whole picture, as both papers use.

It takes the picture squeezed to a square. For each candidate it gives the corners, as shares of the sides, and a
confidence for each kind.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from linepatrol.geometry import Array, Box
from linepatrol.media import Frame
from linepatrol.runtime import Model

IMPLEMENTATION = "boxes"
CORNERS = ("x0", "y0", "x1", "y1")
NMS_IOU = 0.45  # Neither paper gives one. It is the usual one for YOLOv5 and SSD.
_MAX_BOXES = 100  # Of one kind, as COCO scores them.


class Boxed(NamedTuple):
    kind: str
    box: Box
    confidence: float


def squeezed(frame: Frame, side_px: int) -> Array:
    return cv2.resize(frame.overview(2 * side_px), (side_px, side_px), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class BoxDetector:
    model: Model
    input_px: int
    kinds: tuple[str, ...]
    nms_iou: float = NMS_IOU

    def detect(self, frame: Frame, least: Mapping[str, float]) -> list[Boxed]:
        """Each kind's boxes from its least confidence up, after non-maximum suppression."""
        outputs = self.model(squeezed(frame, self.input_px))
        boxes = np.stack([outputs[name] for name in CORNERS], axis=1).clip(0, 1) * np.tile(frame.size_wh, 2)
        xywh = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        found = []
        for kind in self.kinds:
            confidences = outputs[kind] * (xywh[:, 2:].min(axis=1) >= 1)
            for index in cv2.dnn.NMSBoxes(xywh.tolist(), confidences.tolist(), least[kind], self.nms_iou)[:_MAX_BOXES]:
                found.append(Boxed(kind, tuple(boxes[index].tolist()), float(confidences[index])))
        return found
