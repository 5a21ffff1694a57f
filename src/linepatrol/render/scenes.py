"""Training pictures: tiles of a drone's view for the finder, and close views of one string for the reader."""

from dataclasses import dataclass

import cv2
import numpy as np

from linepatrol.datasets import BoxLabel, StringLabel
from linepatrol.geometry import Array, bounding_box, clip_box, grow_box
from linepatrol.render import camera
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, either_sign, log_uniform, steel_colour
from linepatrol.render.steelwork import draw_bar, draw_lattice, draw_lattice_shadow, draw_look_alike, draw_verge
from linepatrol.render.strings import PaintedString, StringDesign, draw_string
from linepatrol.results import MISSING_DISC, STRING

TILE_PX = 320
_MIN_CONTRAST = 24


@dataclass(frozen=True)
class Scene:
    rgb: Array
    mask: Array
    strings: list[StringLabel]
    boxes: list[BoxLabel]
    blur_px: float


def tile(rng: Rng, backgrounds: Backgrounds) -> Scene:
    """Up to four strings of any size and angle, among steelwork and look-alikes."""
    canvas = Canvas(backgrounds.pick(rng, (TILE_PX, TILE_PX)))
    size_px, steel = log_uniform(rng, 4.5, 30), steel_colour(rng)
    while rng.random() < 0.35:
        place, angle = rng.uniform(0, TILE_PX, size=2), rng.uniform(0, np.pi)
        draw_verge(canvas, rng, backgrounds.pick(rng, canvas.size_wh), place, angle, log_uniform(rng, 5, 40))
    while rng.random() < 0.3:
        draw_look_alike(canvas, rng, rng.uniform(0, TILE_PX, size=2), rng.uniform(0, np.pi), log_uniform(rng, 3, 20))
    _backdrop(canvas, rng, size_px, steel)
    painted: list[PaintedString] = []
    for _ in range(
        rng.choice([0, 1, 2, 3, 4], p=[0.08, 0.32, 0.3, 0.2, 0.1] if size_px < 14 else [0.08, 0.7, 0.22, 0, 0])
    ):
        design, centre = (
            StringDesign.random(rng, damage_share=0.25, tilted_share=0.65),
            rng.uniform(20, TILE_PX - 20, size=2),
        )
        radius = max(size_px * log_uniform(rng, 0.6, 1.5) / design.half_width**0.6, 2.6)
        if all(abs(other.band.locate(centre[None])[1][0]) > 2 * other.band.radius_px + 2 * radius for other in painted):
            painted.append(draw_string(canvas, rng, design, centre, rng.uniform(0, 2 * np.pi), radius))
    if rng.random() < 0.3:
        draw_lattice(canvas, rng, size_px * rng.uniform(0.4, 1.3), steel)
    while rng.random() < 0.4:
        draw_bar(canvas, rng, rng.uniform(0, TILE_PX, size=2), size_px * log_uniform(rng, 0.2, 1.8), steel)
    if not all(_can_be_seen(string, canvas) for string in painted):
        return tile(rng, backgrounds)
    return develop(
        canvas,
        rng,
        painted,
        log_uniform(rng, 0.25, 0.7) if rng.random() < 0.88 else rng.uniform(0.6, 0.6 + size_px / 12),
    )


def close_view(rng: Rng, backgrounds: Backgrounds) -> Scene:
    """One string lying level, with its fittings. One view in nine has only look-alikes."""
    design = StringDesign.random(rng, damage_share=0.6)
    band_px = rng.triangular(7, 24, 34) * design.half_width**0.35
    radius = band_px / design.half_width
    size = (
        int(design.length * radius * 1.05 + 12 * band_px),
        int(band_px * 3.8 + abs(design.sag) * design.length * radius * 4),
    )
    canvas, steel, middle = Canvas(backgrounds.pick(rng, size)), steel_colour(rng), np.divide(size, 2)
    _backdrop(canvas, rng, radius, steel)
    painted = []
    if (roll := rng.random()) < 0.05:
        draw_look_alike(canvas, rng, middle, rng.normal(0, 0.02), band_px)
    elif roll < 0.11:
        draw_verge(canvas, rng, backgrounds.pick(rng, size), middle, rng.normal(0, 0.02), band_px)
    else:
        if rng.random() < 0.12:
            # A neighbour at the strip's edge, whose own gaps must not be read.
            beside = middle + np.array(
                [rng.normal(0, radius), either_sign(rng) * (band_px * 2 + radius * rng.uniform(-0.3, 0.5))]
            )
            draw_string(canvas, rng, design.mirrored(), beside, 0.0, radius)
        painted.append(draw_string(canvas, rng, design, middle, 0.0, radius))
    if rng.random() < 0.1:
        draw_lattice(canvas, rng, radius * rng.uniform(0.4, 1.3), steel)
    while rng.random() < 0.42:
        draw_bar(
            canvas, rng, np.array([rng.uniform(0, size[0]), middle[1]]), radius * log_uniform(rng, 0.2, 1.8), steel
        )
    if not all(_can_be_seen(string, canvas) for string in painted):
        return close_view(rng, backgrounds)
    sharp = rng.random() < 0.92
    return develop(canvas, rng, painted, log_uniform(rng, 0.3, 1.3) if sharp else radius * rng.uniform(0.08, 0.45))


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
    return Scene(camera.blur(rng, camera.weather(rng, canvas.rgb), blur_px), mask, strings, boxes, blur_px)


def _can_be_seen(string: PaintedString, canvas: Canvas) -> bool:
    """A label on what nobody could see teaches a network to find strings in anything."""
    x, y = (
        string.centres_xy[-1][((string.centres_xy[-1] >= 0) & (string.centres_xy[-1] < canvas.size_wh)).all(axis=1)]
        .astype(int)
        .T
    )
    return string.contrast >= _MIN_CONTRAST and bool(
        (canvas.layers[y, x] <= string.row_layers[-1]).sum() >= 0.4 * len(x)
    )


def _backdrop(canvas: Canvas, rng: Rng, radius_px: float, steel_rgb: Array) -> None:
    """Shadows on the ground and steel behind the strings, sometimes out of focus."""
    if rng.random() < 0.2:
        draw_lattice_shadow(canvas, rng, log_uniform(rng, 1.5, 8))
    if rng.random() < 0.15:
        canvas.rgb = cv2.GaussianBlur(canvas.rgb, (0, 0), rng.uniform(1, 3))
    while rng.random() < 0.36:
        draw_lattice(canvas, rng, radius_px * log_uniform(rng, 0.2, 1.2), steel_rgb)
