"""Upright boxes, as (x0, y0, x1, y1)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[float, float, float, float]


def bounding_box(points_xy: Array) -> Box:
    (x0, y0), (x1, y1) = points_xy.min(axis=0), points_xy.max(axis=0)
    return float(x0), float(y0), float(x1), float(y1)


def middle_of(box: Box) -> Array:
    return np.asarray(np.add(box[:2], box[2:]) / 2)


def clip_box(box: Box, size_wh: tuple[int, int]) -> Box:
    x0, y0, x1, y1 = (min(max(value, 0.0), limit) for value, limit in zip(box, size_wh * 2, strict=True))
    return x0, y0, x1, y1


def grow_box(box: Box, margin_px: float) -> Box:
    return box[0] - margin_px, box[1] - margin_px, box[2] + margin_px, box[3] + margin_px


def scale_box(box: Box, factor: float) -> Box:
    """About its middle. A side counts as at least 4 px."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    reach_x, reach_y = (factor * max(side, 4) / 2 for side in (box[2] - box[0], box[3] - box[1]))
    return x - reach_x, y - reach_y, x + reach_x, y + reach_y


def iou(a: Box, b: Box) -> float:
    return shared / (_area(a) + _area(b) - shared) if (shared := _shared_area(a, b)) else 0.0


def shared_share(a: Box, b: Box) -> float:
    """How much of the smaller box lies in the other."""
    return shared / min(_area(a), _area(b)) if (shared := _shared_area(a, b)) else 0.0


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _shared_area(a: Box, b: Box) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
