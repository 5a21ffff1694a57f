"""A small geotagged flight past three towers, for the demo. All of it is procedural."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from linepatrol.datasets import LabelledPhoto
from linepatrol.geometry import Array
from linepatrol.media.metadata import RENDERED_BY
from linepatrol.render.backgrounds import land
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import heading
from linepatrol.render.profiles import Material, random_profile
from linepatrol.render.scenes import Scene, develop
from linepatrol.render.steelwork import draw_truss
from linepatrol.render.strings import StringDesign, draw_string
from linepatrol.render.unit import Look

_SIZE_WH = (2400, 1500)
_SHOTS = ((0.0, 22, 1.0), (0.12, -34, 0.88))  # Camera roll in radians, the strings' tilt in degrees, and zoom.


@dataclass(frozen=True)
class _Tower:
    material: Material
    shell_rgb: tuple[float, float, float]
    rows: int
    missing: dict[int, set[tuple[int, int]]]
    """(row, disc) by string."""


_TOWERS = (
    _Tower("glass", (0.5, 0.78, 0.74), 1, {0: {(0, 5)}, 3: {(0, 13)}}),
    _Tower("porcelain", (0.5, 0.27, 0.22), 2, {1: {(1, 8)}}),
    _Tower("glass", (0.36, 0.66, 0.58), 1, {2: {(0, 4), (0, 5), (0, 6)}}),
)


def render_flight(folder: Path, seed: int = 0) -> list[LabelledPhoto]:
    """Write two photos of each tower, and return what is in them."""
    folder.mkdir(parents=True, exist_ok=True)
    photos: list[LabelledPhoto] = []
    for number, tower in enumerate(_TOWERS):
        for shot, (roll, tilt_deg, zoom) in enumerate(_SHOTS):
            scene = _photograph(tower, [seed, number], roll, tilt_deg, zoom)
            file = folder / f"RENDERED_{len(photos) + 1:04}.JPG"
            # In the open Atlantic, so that nobody takes it for a real place. Towers are 300 m apart.
            exif = _exif(30.0 + 0.0027 * number, 40.0 + 0.0002 * shot)
            Image.fromarray(scene.rgb).save(file, quality=90, exif=exif)
            photos.append(LabelledPhoto(image=file, boxes=scene.boxes, strings=scene.strings))
    return photos


def _photograph(tower: _Tower, seed: list[int], roll_rad: float, tilt_deg: float, zoom: float) -> Scene:
    rng = np.random.default_rng(seed)
    look = replace(Look.random(rng, tower.material), shell_rgb=np.array(tower.shell_rgb), sun=0.55, ambient=0.9)
    look = replace(look, opacity=max(look.opacity, 0.8))
    # The commonest units are spaced a little over their radius: 146 mm on a 255 mm shell.
    while not 1.05 < (profile := random_profile(rng, tower.material)).pitch < 1.25:
        pass
    field = land(rng, _SIZE_WH)
    canvas = Canvas(cv2.addWeighted(field, 0.55, np.full_like(field, (92, 108, 62)), 0.45, 0))
    frame = np.array([heading(roll_rad), heading(roll_rad + np.pi / 2)]) * zoom

    def at(x: float, y: float) -> Array:
        return np.asarray(np.divide(_SIZE_WH, 2) + np.array([x, y]) @ frame)

    steel, radius = np.array([0.66, 0.68, 0.72]), 27 * zoom
    draw_truss(canvas, rng, at(0, 1100), at(0, -1100), (480 * zoom, 220 * zoom), 20 * zoom, steel)
    arms = [(side, height) for height in (-470, 130) for side in (-1, 1)]
    for side, height in arms:
        draw_truss(
            canvas, rng, at(side * 130, height), at(side * 520, height), (190 * zoom, 40 * zoom), 13 * zoom, steel
        )
    painted = []
    for index, (side, height) in enumerate(arms):
        offsets = np.outer(np.arange(tower.rows) - (tower.rows - 1) / 2, (0.2, 2.6))
        missing = frozenset(tower.missing.get(index, ()))
        design = StringDesign(look, profile, 14, missing, np.radians(tilt_deg), offsets, sag=0.008 * side)
        angle = roll_rad + np.pi / 2 - side * rng.uniform(0.7, 1.0)
        centre = at(side * 520, height) + heading(angle) * radius * (design.length / 2 + 3.5)
        painted.append(draw_string(canvas, rng, design, centre, angle, radius, on_tower=True))
    return develop(canvas, rng, painted, 0.7)


def _exif(north_deg: float, west_deg: float) -> Image.Exif:
    exif, tags = Image.Exif(), ExifTags.GPS
    exif[ExifTags.Base.Software] = RENDERED_BY
    exif[ExifTags.IFD.GPSInfo] = {
        tags.GPSLatitudeRef: "N",
        tags.GPSLatitude: (north_deg // 1, north_deg % 1 * 60, 0.0),
        tags.GPSLongitudeRef: "W",
        tags.GPSLongitude: (west_deg // 1, west_deg % 1 * 60, 0.0),
    }
    return exif
