"""Find and outline insulator strings."""

import cv2
import numpy as np

from linepatrol.finder import maps
from linepatrol.finder.tracing import Trace, trace_bands
from linepatrol.geometry import Array, Band, Found, bounding_box, clip_box, iou
from linepatrol.media import Frame
from linepatrol.runtime import Model

# The network knows radii up to about 60 px. A second look at a third of the size finds strings that fill the frame.
# Each look is (how much the overview is shrunk, the least radius kept, the greatest), with radii in its own pixels.
_LOOKS = ((1, 0, 60), (3, 9, np.inf))
_OUTLINE_ZOOM = 2


class StringFinder:
    def __init__(self, model: Model, input_px: int) -> None:
        self._model, self._input_px = model, input_px

    def find(self, frame: Frame) -> list[Found]:
        found = []
        for shrink, least, greatest in _LOOKS:
            pixels = frame.overview(max(min(self._input_px, max(frame.size_wh)) // shrink, 1))
            outputs = self._model(_padded(pixels))
            to_photo = np.divide(frame.size_wh, pixels.shape[1::-1])
            for trace in trace_bands(outputs):
                if least <= trace.band.radius_px <= greatest and trace.band.length_px >= 2 * maps.STRIDE:
                    found.append(_outlined(trace, outputs["string_body"], to_photo, frame.size_wh))
        return _distinct(
            [string for string in found if string.box[2] > string.box[0] and string.box[3] > string.box[1]]
        )


def _padded(pixels: Array) -> Array:
    below, right = (max(-side % maps.SIZE_STEP, 2 * maps.SIZE_STEP - side) for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT)


def _outlined(trace: Trace, body: Array, to_photo: Array, size_wh: tuple[int, int]) -> Found:
    """The part of the body map that lies along the band. The box also takes in ends that are hidden or bare."""
    band = trace.band
    fence = band.extended(0.5 * band.radius_px, 0.5 * band.radius_px).polygon(1.25 + 2 / band.radius_px) / maps.STRIDE
    x0, y0 = np.clip(fence.min(axis=0), 0, np.subtract(body.shape[::-1], 1)).astype(int)
    x1, y1 = np.maximum(fence.max(axis=0) + 1, (x0 + 1, y0 + 1)).astype(int)
    zoomed = cv2.resize(body[y0:y1, x0:x1], None, fx=_OUTLINE_ZOOM, fy=_OUTLINE_ZOOM)
    mask = np.zeros(zoomed.shape, dtype=np.uint8)
    cv2.fillPoly(mask, [((fence - (x0, y0)) * _OUTLINE_ZOOM).astype(np.int32)], (1,))
    contours, _ = cv2.findContours(mask & (zoomed > 0.35), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    least_area = (band.radius_px * _OUTLINE_ZOOM / maps.STRIDE) ** 2 / 4
    simplified = (
        cv2.approxPolyDP(contour, 0.8, True)[:, 0] for contour in contours if cv2.contourArea(contour) > least_area
    )
    polygons = [
        ((polygon + 0.5) / _OUTLINE_ZOOM + (x0, y0)) * maps.STRIDE for polygon in simplified if len(polygon) > 2
    ]
    outline = [np.clip(polygon * to_photo, 0, size_wh) for polygon in polygons or [band.polygon()]]
    box = bounding_box(np.concatenate([*outline, band.polygon(0.7) * to_photo]))
    in_photo = Band(band.axis_xy * to_photo, band.radii_px * to_photo.mean())
    return Found(in_photo, clip_box(box, size_wh), outline, trace.confidence)


def _distinct(found: list[Found]) -> list[Found]:
    """Of two bands that lie along each other, keep the surer and more complete."""
    kept: list[Found] = []
    for string in sorted(found, key=lambda string: -(string.confidence**2) * np.sqrt(string.band.length_px)):
        if not any(_same(string, other) for other in kept):
            kept.append(string)
    return kept


def _same(a: Found, b: Found) -> bool:
    if not iou(a.box, b.box):
        return False
    return bool(max(a.band.covers(b.band.axis_xy).mean(), b.band.covers(a.band.axis_xy).mean()) > 0.5)
