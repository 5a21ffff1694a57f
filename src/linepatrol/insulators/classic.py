"""`--method classic`: from a found string to the paper's defect curve, with no network after the finder."""

from collections.abc import Sequence

import cv2
import numpy as np

from linepatrol.geometry import Array, Band, Found, Strip
from linepatrol.insulators import curves
from linepatrol.insulators.defect_curve import Anomaly, DefectCurve, defect_curve
from linepatrol.insulators.reading import (
    HIDDEN,
    STUBBY,
    UNCOUNTED,
    Gap,
    Reading,
    RowReading,
    from_disc_one,
    strip_along,
    why_unreadable,
)
from linepatrol.media import Frame

DEFAULT_ANOMALY_THRESHOLD = 1.3
"""The paper's T_a."""
_MIN_ASPECT = 4  # The paper's 4:1 rule, here on the turned rectangle, so that it does not defer every tilted string.
_RASTER_RADIUS_PX = 16


class ClassicReader:
    threshold = 0.5
    """The confidence of a spacing that is just at T_a."""

    def __init__(self, anomaly_threshold: float) -> None:
        self._anomaly_threshold = anomaly_threshold

    def read(self, frame: Frame, string: Found, others: Sequence[Found]) -> Reading:
        band = from_disc_one(_bounding_rectangle(string))
        if reason := _why_deferred(band, others):
            return Reading(band, [RowReading(reason=reason)])
        strip = strip_along(band)
        x0, x1 = strip.from_photo(band.axis_xy)[:, 0].round().astype(int)
        crop = np.s_[
            curves.STRIP_HEIGHT // 2 - curves.STRIP_RADIUS : curves.STRIP_HEIGHT // 2 + curves.STRIP_RADIUS, x0:x1
        ]
        grey = cv2.cvtColor(frame.straighten(strip), cv2.COLOR_RGB2GRAY)
        curve = defect_curve(grey[crop], _mask_in(strip, string.outline)[crop], self._anomaly_threshold)
        gaps = [self._gap(anomaly, curve, x0) for anomaly in curve.anomalies]
        discs = len(curve.peaks) + sum(gap.count for gap in gaps) if curve.judged else None
        shown = {"width": np.pad(curve.values, (x0, strip.width - x1))}
        return Reading(band, [RowReading(discs, gaps, None if curve.judged else UNCOUNTED, shown)])

    def _gap(self, anomaly: Anomaly, curve: DefectCurve, left: int) -> Gap:
        half_pitch = (anomaly.end - anomaly.start) / (anomaly.missing + 1) / 2
        before = (curve.peaks < anomaly.start + half_pitch).sum()
        before += sum(other.missing for other in curve.anomalies if other.start < anomaly.start)
        top, bottom = curves.STRIP_HEIGHT / 2 - curves.STRIP_RADIUS, curves.STRIP_HEIGHT / 2 + curves.STRIP_RADIUS
        box = (left + anomaly.start + half_pitch, top, left + anomaly.end - half_pitch, bottom)
        # Not a probability: it rises from one half at T_a towards 1.
        confidence = 1 - 0.5 * (self._anomaly_threshold / anomaly.score) ** 4
        return Gap(box, confidence, int(before) + 1, anomaly.missing)


def _bounding_rectangle(string: Found) -> Band:
    """Open the mask to take off its burrs, then take its minimum bounding rectangle."""
    scale, origin = _RASTER_RADIUS_PX / string.band.radius_px, np.array(string.box[:2])
    width, height = np.ceil((string.box[2:] - origin) * scale).astype(int) + 1
    mask = np.zeros((height, width), dtype=np.uint8)
    cv2.fillPoly(mask, [((polygon - origin) * scale).astype(np.int32) for polygon in string.outline], (1,))
    opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    points = np.argwhere(opened)[:, ::-1].astype(np.float32)
    if len(points) < _RASTER_RADIUS_PX**2:
        return Band.straight(string.band.axis_xy[0], string.band.axis_xy[-1], string.band.radius_px)
    centre, sides, angle_deg = cv2.minAreaRect(points)
    angle = np.radians(angle_deg + 90 * (sides[1] > sides[0]))
    reach = np.array([np.cos(angle), np.sin(angle)]) * max(sides) / 2
    return Band.straight((centre - reach) / scale + origin, (centre + reach) / scale + origin, min(sides) / 2 / scale)


def _why_deferred(band: Band, others: Sequence[Found]) -> str | None:
    """Section 3.1.4, by its prose: equations 7 and 8 as printed would keep the small strings."""
    if reason := why_unreadable(band):
        return reason
    if band.length_px < _MIN_ASPECT * 2 * band.radius_px:
        return STUBBY
    points = band.at(np.arange(0, band.length_px, band.radius_px))[0]
    return HIDDEN if any(other.band.covers(points).any() for other in others) else None


def _mask_in(strip: Strip, outline: list[Array]) -> Array:
    mask = np.zeros((strip.height, strip.width), dtype=np.uint8)
    cv2.fillPoly(mask, [strip.from_photo(polygon).round().astype(np.int32) for polygon in outline], (1,))
    return mask
