"""Paper B's way to find strings: box them, defer the unfit, and segment the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linepatrol.damage.boxes import BoxDetector
from linepatrol.finder.looks import Parts
from linepatrol.geometry import Array, Band, Box, Found, bounding_box, filled, outlines, scale_box, shared_share
from linepatrol.media import Frame
from linepatrol.results import STRING
from linepatrol.runtime import Model

MASK = STRING
CONTEXT = 1.1
"""A crop's sides, in those of its box. The margin keeps the discs that a tight box cuts."""

TOO_SMALL = "too small"
STUBBY = "tilted, or seen end-on"
HIDDEN = "partly hidden"
NO_OUTLINE = "could not be outlined"
_HIDING_SHARE = 0.1  # Of the smaller box. The paper gives no rule.
_RASTER_PX = 256
_LEAST_SHARE_OF_BOX = 0.02
_LEAST_PIECE = 0.1  # Of the largest. A scrap of another string in the box would swell the bounding rectangle.


@dataclass(frozen=True)
class Filter:
    """Section 3.1.4, by its prose: equations 7 and 8 as printed would keep the small strings."""

    t_crop: float
    min_aspect: float

    def why_deferred(self, box: Box, others: Sequence[Box], size_wh: tuple[int, int]) -> str | None:
        sides = np.subtract(box[2:], box[:2])
        if np.sqrt(np.prod(size_wh) / sides.prod()) > self.t_crop:
            return TOO_SMALL
        if sides.max() < self.min_aspect * sides.min():
            return STUBBY
        return HIDDEN if any(shared_share(box, other) > _HIDING_SHARE for other in others) else None


@dataclass(frozen=True)
class Outliner:
    model: Model
    input_px: int

    def probabilities(self, frame: Frame, crop: Box) -> Array:
        """Of a string, over a crop that is squeezed to the network's square."""
        return self.model(frame.crop(crop, (self.input_px, self.input_px)))[MASK]

    def outline(self, frame: Frame, box: Box) -> list[Array]:
        crop = scale_box(box, CONTEXT)
        mask, step = self.probabilities(frame, crop) > 0.5, np.subtract(crop[2:], crop[:2]) / self.input_px
        polygons = outlines(mask) if mask.mean() >= _LEAST_SHARE_OF_BOX else []
        areas = [cv2.contourArea(polygon.astype(np.float32)) for polygon in polygons]
        own = [polygon for polygon, area in zip(polygons, areas, strict=True) if area >= _LEAST_PIECE * max(areas)]
        return [np.clip(crop[:2] + polygon * step, 0, frame.size_wh) for polygon in own]


@dataclass(frozen=True)
class BoxFinder:
    detector: BoxDetector
    filter: Filter
    outliner: Outliner
    threshold: float
    least: float
    """Boxes from here up are reported, but only those from `threshold` up can hide another."""

    def find(self, frame: Frame) -> Parts:
        boxed, strings = self.detector.detect(frame, {STRING: self.least}), []
        for one in boxed:
            others = [other.box for other in boxed if other is not one and other.confidence >= self.threshold]
            reason = self.filter.why_deferred(one.box, others, frame.size_wh)
            outline = [] if reason else self.outliner.outline(frame, one.box)
            band = _around(outline) if outline else _along(one.box)
            strings.append(Found(band, one.box, outline, one.confidence, reason or (None if outline else NO_OUTLINE)))
        return Parts(strings, [])


def _around(outline: list[Array]) -> Band:
    box = bounding_box(np.concatenate(outline))
    step = max(*np.subtract(box[2:], box[:2]), 1) / _RASTER_PX
    mask = filled([(polygon - box[:2]) / step for polygon in outline], (_RASTER_PX, _RASTER_PX))
    return Band.around(mask).transformed(np.column_stack([step * np.eye(2), box[:2]])) if mask.any() else _along(box)


def _along(box: Box) -> Band:
    sides, middle = np.subtract(box[2:], box[:2]), np.add(box[:2], box[2:]) / 2
    reach = sides / 2 * np.eye(2)[sides.argmax()]
    return Band.straight(middle - reach, middle + reach, sides.min() / 2)
