"""Outline an insulator string."""

import cv2
import numpy as np

from linepatrol.finder import maps
from linepatrol.geometry import Array, Band, Found, bounding_box, clip_box, grow_box

_OUTLINE_ZOOM, _BODY = 4, 0.42
_SLENDER_RADII = (12, 20)


def outlined(band: Band, confidence: float, body: Array, to_photo: Array, size_wh: tuple[int, int]) -> Found:
    """The part of the body map that lies along the band. The box also takes in ends that are hidden or bare."""
    fence = band.extended(0.5 * band.radius_px, 0.5 * band.radius_px).polygon(1.25 + 2 / band.radius_px) / maps.STRIDE
    x0, y0 = np.clip(fence.min(axis=0), 0, np.subtract(body.shape[::-1], 1)).astype(int)
    x1, y1 = np.maximum(fence.max(axis=0) + 1, (x0 + 1, y0 + 1)).astype(int)
    zoomed = cv2.resize(body[y0:y1, x0:x1], None, fx=_OUTLINE_ZOOM, fy=_OUTLINE_ZOOM)
    mask = np.zeros(zoomed.shape, dtype=np.uint8)
    cv2.fillPoly(mask, [((fence - (x0, y0)) * _OUTLINE_ZOOM).astype(np.int32)], (1,))
    contours, _ = cv2.findContours(mask & (zoomed > _BODY), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    least_area = (band.radius_px * _OUTLINE_ZOOM / maps.STRIDE) ** 2 / 4
    simplified = (
        cv2.approxPolyDP(contour, 0.8, True)[:, 0] for contour in contours if cv2.contourArea(contour) > least_area
    )
    polygons = [
        ((polygon + 0.5) / _OUTLINE_ZOOM + (x0, y0)) * maps.STRIDE for polygon in simplified if len(polygon) > 2
    ]
    outline = [np.clip(polygon * to_photo, 0, size_wh) for polygon in polygons or [band.polygon()]]
    # People's boxes hug a string that fills the picture, and take in the caps and yokes of a slender one.
    slender = float(np.interp(band.length_px / band.radius_px, _SLENDER_RADII, (0, 1)))
    envelope = band.extended(*[0.3 * slender * band.radius_px] * 2).polygon(0.7 + 0.2 * slender)
    margin_px = (0.025 + 0.1 * slender) * band.radius_px * to_photo.mean()
    box = grow_box(bounding_box(np.concatenate([*outline, envelope * to_photo])), margin_px)
    in_photo = Band(band.axis_xy * to_photo, band.radii_px * to_photo.mean())
    return Found(in_photo, clip_box(box, size_wh), outline, confidence)
