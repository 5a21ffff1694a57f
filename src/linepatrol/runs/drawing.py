"""Draw results on pixels."""

from collections import Counter

import cv2
import numpy as np

from linepatrol.geometry import Array, Band, filled, grow_box
from linepatrol.results import Finding, PhotoResult, Point

PREVIEW_PX = 1024
Colour = tuple[int, int, int]
_FINDING, _ASSESSED, _NOT_ASSESSED = (255, 80, 110), (70, 180, 255), (255, 200, 40)
_MASK = (255, 120, 0)


def annotate(rgb: Array, photo: PhotoResult, scale: float) -> None:
    """Only numbers stand beside strings and conductors. Words go in a corner, where they hide no damage."""
    pen = max(round(max(rgb.shape) / PREVIEW_PX), 1)
    legend = [(_caption(finding), _FINDING) for finding in photo.findings]
    for number, string in enumerate(photo.strings, 1):
        colour, band = _ASSESSED if string.assessable else _NOT_ASSESSED, Band.of(string.axis, string.radii_px)
        _draw_lines(rgb, [np.array(polygon) * scale for polygon in string.polygons], True, colour, pen)
        before_disc_one = band.at(np.array([-2 * string.radii_px[0] - 14 * pen / scale]))[0][0]
        _draw_label(rgb, str(number), before_disc_one * scale + (-8 * pen, 14 * pen), colour, pen)
        legend += [(f"string {number} not assessed: {string.reason}", colour)] * (not string.assessable)
    for number, conductor in enumerate(photo.conductors, 1):
        colour, band = (
            _ASSESSED if conductor.assessable else _NOT_ASSESSED,
            Band.of(conductor.axis, conductor.width_px / 2),
        )
        beside = np.split(band.polygon(1 + 4 * pen / scale / band.radius_px) * scale, 2)
        _draw_lines(rgb, beside if conductor.assessed_share else beside[:1], False, colour, pen)
        if conductor.assessed_share or any(finding.conductor == number - 1 for finding in photo.findings):
            _draw_label(rgb, f"C{number}", min((side[2] for side in beside), key=lambda point: point[1]), colour, pen)
    reasons = Counter(conductor.reason for conductor in photo.conductors if not conductor.assessable)
    legend += [(f"{count} x conductor not assessed: {reason}", _NOT_ASSESSED) for reason, count in reasons.items()]
    for finding in photo.findings:
        draw_finding(rgb, finding, (0, 0), scale, 3 * pen, pen)
    line_px = 21 * pen
    for line, (text, colour) in enumerate(legend[: len(rgb) // 3 // line_px]):
        _draw_label(rgb, text, np.array([0, len(rgb) - line * line_px]), colour, pen)


def draw_finding(rgb: Array, finding: Finding, origin_xy: Point, scale: float, margin_px: float, pen: int) -> None:
    """Its box, and its mask as a thin wash. `origin_xy` is the place in the photo of the pixels' corner."""
    if polygons := [(np.array(polygon) - origin_xy) * scale for polygon in finding.polygons]:
        mask = filled(polygons, (rgb.shape[1], rgb.shape[0]))
        rgb[mask] = 0.8 * rgb[mask] + 0.2 * np.array(_MASK)
        _draw_lines(rgb, polygons, True, _MASK, pen)
    corners = (np.reshape(grow_box(finding.box, margin_px / scale), (2, 2)) - origin_xy) * scale
    top_left, bottom_right = corners.round().astype(int).tolist()
    cv2.rectangle(rgb, top_left, bottom_right, _FINDING, 2 * pen)


def _caption(finding: Finding) -> str:
    where = "" if finding.string is None else f"string {finding.string + 1}: "
    where += "" if finding.conductor is None else f"C{finding.conductor + 1}: "
    what = f"{finding.count} x " * (finding.count > 1) + finding.kind.replace("_", " ")
    return f"{where}{what}, {finding.confidence:.2f}" + (f"; {finding.size.in_words()}" if finding.size else "")


def _draw_lines(rgb: Array, lines: list[Array], closed: bool, colour: Colour, pen: int) -> None:
    cv2.polylines(rgb, [line.astype(np.int32) for line in lines], closed, colour, pen, cv2.LINE_AA)


def _draw_label(rgb: Array, text: str, above_xy: Array, colour: Colour, pen: int) -> None:
    font, size, pad = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * pen, 4 * pen
    (width, height), _ = cv2.getTextSize(text, font, size, pen)
    x = int(max(min(above_xy[0], rgb.shape[1] - width - 2 * pad), 0))
    y = int(max(min(above_xy[1] - pad, rgb.shape[0]), height + 2 * pad))
    cv2.rectangle(rgb, (x, y - height - pad - pen), (x + width + 2 * pad, y), colour, cv2.FILLED)
    cv2.putText(rgb, text, (x + pad, y - pad), font, size, (0, 0, 0), pen, cv2.LINE_AA)
