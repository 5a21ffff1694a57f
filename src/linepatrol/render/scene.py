"""A finished picture with its labels."""

from dataclasses import dataclass

import cv2
import numpy as np

from linepatrol.datasets import BandLabel, BoxLabel, StringLabel
from linepatrol.geometry import Array, bounding_box, clip_box, grow_box, outlines
from linepatrol.render import camera
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng
from linepatrol.render.strings import PaintedString
from linepatrol.results import MISSING_DISC, STRING, SURFACE_DAMAGE

_MIN_DAMAGE_PX = 12


@dataclass(frozen=True)
class Scene:
    rgb: Array
    mask: Array
    strings: list[StringLabel]
    boxes: list[BoxLabel]
    blur_px: float
    conductors: list[BandLabel]


def develop(canvas: Canvas, rng: Rng, painted: list[PaintedString], blur_px: float) -> Scene:
    """Photograph the canvas, and read the labels off it. A string that shows under a dozen pixels has none."""
    mask, strings, boxes = np.zeros_like(canvas.layers), [], []
    for string in painted:
        visible = (canvas.layers >= string.row_layers[0]) & (canvas.layers <= string.row_layers[-1])
        if visible.sum() < 12:
            continue
        strings.append(label := string.label(canvas))
        mask[visible] = len(strings)
        x, y, width, height = cv2.boundingRect(visible.view(np.uint8))
        boxes.append(BoxLabel(kind=STRING, box=(x, y, x + width, y + height)))
        for disc in (disc for row in label.rows for disc in row if disc.missing):
            if 0 <= disc.x < canvas.size_wh[0] and 0 <= disc.y < canvas.size_wh[1]:
                box = grow_box(bounding_box(np.array([disc[:2]])), disc.radius_px)
                boxes.append(BoxLabel(kind=MISSING_DISC, box=clip_box(box, canvas.size_wh)))
    for kind, pixels, anchor in canvas.damage():
        if len(pixels) >= _MIN_DAMAGE_PX:
            boxes.append(_damage_label(kind, pixels, anchor))
            if kind == SURFACE_DAMAGE and not strings:
                mask[pixels[:, 1], pixels[:, 0]] = sum(label.kind == kind for label in boxes)
    conductors = [BandLabel(axis=band.axis_xy.tolist(), radii_px=band.radii_px.tolist()) for band in canvas.conductors]
    return Scene(camera.blur(rng, camera.weather(rng, canvas.rgb), blur_px), mask, strings, boxes, blur_px, conductors)


def _damage_label(kind: str, pixels_xy: Array, anchor_xy: Array | None) -> BoxLabel:
    corner, far_corner = pixels_xy.min(axis=0), pixels_xy.max(axis=0) + 1
    mask = np.zeros((far_corner - corner)[::-1], dtype=bool)
    mask[tuple((pixels_xy - corner).T[::-1])] = True
    polygons = [(polygon + corner).tolist() for polygon in outlines(mask)]
    anchor = None if anchor_xy is None else anchor_xy.tolist()
    return BoxLabel(kind=kind, box=(*corner, *far_corner), polygons=polygons, anchor=anchor)
