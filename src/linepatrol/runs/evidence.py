"""Pictures of a result, cut while the photo is still decoded: crops, strips and the annotated preview."""

import cv2
import numpy as np
import simplejpeg

from linepatrol.files import replacing
from linepatrol.geometry import Array, Band, Box, Strip, grow_box
from linepatrol.insulators import strip_along
from linepatrol.media import Frame
from linepatrol.results import Finding, PhotoResult, StringResult
from linepatrol.survey import Survey
from linepatrol.survey.store import EVIDENCE

_PREVIEW_PX = 1024
_CROP_PX = 320
_STRIP_ZOOM = 1.5
_FINDING, _ASSESSED, _NOT_ASSESSED = (255, 80, 110), (70, 180, 255), (255, 200, 40)


def with_evidence(photo: PhotoResult, frame: Frame, survey: Survey, full_size: bool) -> PhotoResult:
    """Write the pictures of a photo that needs a look, and return its result with their names."""
    if not photo.findings and all(string.assessable for string in photo.strings):
        return photo

    def saved(rgb: Array, suffix: str) -> str:
        name = f"{EVIDENCE}/{photo.photo_id}{suffix}.jpg"
        with replacing(survey.folder / name) as draft:
            draft.write_bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), 85, colorsubsampling="420"))
        return name

    findings = []
    for index, finding in enumerate(photo.findings):
        names = {"crop": saved(_crop(frame, finding.box), f"-{index}-crop")}
        if finding.string is not None:
            names["strip"] = saved(_strip(frame, photo.strings[finding.string]), f"-{index}-strip")
        findings.append(finding.model_copy(update=names))
    preview = _annotated(
        frame.overview(max(frame.size_wh) if full_size else _PREVIEW_PX).copy(), photo, frame.size_wh[0]
    )
    return photo.model_copy(update={"findings": findings, "preview": saved(preview, "")})


def _crop(frame: Frame, box: Box) -> Array:
    x, y, half = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, max(2 * (box[2] - box[0]), 2 * (box[3] - box[1]), 24)
    around = grow_box((x, y, x, y), half)
    # Asking for no more than the reader did keeps the photo from being decoded again.
    pixels, covers = frame.detail(around, min(_CROP_PX / 4 / half, 1))
    scale = _CROP_PX / max(covers[2] - covers[0], covers[3] - covers[1])
    size = np.maximum(np.subtract(covers[2:], covers[:2]) * scale, 1).round().astype(int)
    crop = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_CUBIC)
    _draw_box(crop, np.subtract(grow_box(box, half / 16), covers[:2] * 2) * scale, _FINDING, 2)
    return crop


def _strip(frame: Frame, string: StringResult) -> Array:
    read = strip_along(_band(string))
    shown = Strip.along(read.band, round(read.height * _STRIP_ZOOM), read.radius * _STRIP_ZOOM)
    return shown.sample(*frame.detail(read.box, read.scale))


def _annotated(rgb: Array, photo: PhotoResult, full_width: int) -> Array:
    """Only numbers stand beside the strings. Words go in a corner, where they hide no disc."""
    scale, pen = rgb.shape[1] / full_width, max(round(max(rgb.shape) / _PREVIEW_PX), 1)
    legend = [(_caption(finding), _FINDING) for finding in photo.findings]
    for number, string in enumerate(photo.strings, 1):
        colour = _ASSESSED if string.assessable else _NOT_ASSESSED
        outline = [(np.array(polygon) * scale).astype(np.int32) for polygon in string.polygons]
        cv2.polylines(rgb, outline, True, colour, pen, cv2.LINE_AA)
        before_disc_one = _band(string).at(np.array([-2 * string.radii_px[0] - 14 * pen / scale]))[0][0]
        _draw_label(rgb, str(number), before_disc_one * scale + (-8 * pen, 14 * pen), colour, pen)
        legend += [(f"string {number} not assessed: {string.reason}", colour)] * (not string.assessable)
    for finding in photo.findings:
        _draw_box(rgb, np.array(grow_box(finding.box, 3 * pen / scale)) * scale, _FINDING, 2 * pen)
    line_px = 21 * pen
    for line, (text, colour) in enumerate(legend[: len(rgb) // 3 // line_px]):
        _draw_label(rgb, text, np.array([0, len(rgb) - line * line_px]), colour, pen)
    return rgb


def _caption(finding: Finding) -> str:
    where = "" if finding.string is None else f"string {finding.string + 1}: "
    return f"{where}{finding.count} x {finding.kind.replace('_', ' ')}, {finding.confidence:.2f}"


def _band(string: StringResult) -> Band:
    return Band(np.array(string.axis), np.array(string.radii_px))


def _draw_box(rgb: Array, box: Array, colour: tuple[int, int, int], thickness: int) -> None:
    x0, y0, x1, y1 = box.round().astype(int).tolist()
    cv2.rectangle(rgb, (x0, y0), (x1, y1), colour, thickness)


def _draw_label(rgb: Array, text: str, above_xy: Array, colour: tuple[int, int, int], pen: int) -> None:
    font, size, pad = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * pen, 4 * pen
    (width, height), _ = cv2.getTextSize(text, font, size, pen)
    x = int(max(min(above_xy[0], rgb.shape[1] - width - 2 * pad), 0))
    y = int(max(min(above_xy[1] - pad, rgb.shape[0]), height + 2 * pad))
    cv2.rectangle(rgb, (x, y - height - pad - pen), (x + width + 2 * pad, y), colour, cv2.FILLED)
    cv2.putText(rgb, text, (x + pad, y - pad), font, size, (0, 0, 0), pen, cv2.LINE_AA)
