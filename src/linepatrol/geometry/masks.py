"""From masks to polygons and back."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from linepatrol.geometry.boxes import Array

# OpenCV's contours run through the middles of edge pixels, and so lose half a pixel all round. Zooming in shrinks that.
_ZOOM = 4
_SHIFT = 4


def outlines(mask: Array, tolerance_px: float = 0.6) -> list[Array]:
    """A polygon round each piece of the mask. Holes are filled."""
    zoomed = cv2.resize(mask.astype(np.uint8) * 255, None, fx=_ZOOM, fy=_ZOOM) > 112
    contours, _ = cv2.findContours(zoomed.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygons = (cv2.approxPolyDP(contour, tolerance_px * _ZOOM / 2, True)[:, 0] for contour in contours)
    return [(polygon + 0.5) / _ZOOM for polygon in polygons if len(polygon) > 2]


def filled(polygons: Iterable[ArrayLike], size_wh: tuple[int, int]) -> Array:
    """The pixels that lie mostly inside any of the polygons."""
    mask = np.zeros(size_wh[::-1], dtype=bool)
    for polygon in map(np.asarray, polygons):
        x0, y0 = np.clip(polygon.min(axis=0), 0, size_wh).astype(int)
        x1, y1 = np.clip(polygon.max(axis=0) + 1, 0, size_wh).astype(int)
        if x1 > x0 and y1 > y0:
            zoom = _ZOOM if (x1 - x0) * (y1 - y0) < 1e6 else 1
            part = np.zeros(((y1 - y0) * zoom, (x1 - x0) * zoom), dtype=np.uint8)
            points = (((polygon - (x0, y0)) * zoom - 0.5) * 2**_SHIFT).astype(np.int32)
            cv2.fillPoly(part, [points], (255,), cv2.LINE_8, _SHIFT)
            mask[y0:y1, x0:x1] |= cv2.resize(part, (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA) > 143
    return mask
