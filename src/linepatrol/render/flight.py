"""A small geotagged flight past four towers, one of which it leaves out, for the demo. All of it is procedural."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image

from linepatrol.datasets import LabelledPhoto
from linepatrol.geometry import Array
from linepatrol.media.metadata import RENDERED_BY
from linepatrol.render.backgrounds import land
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, heading
from linepatrol.render.conductors import Conductor, span
from linepatrol.render.line_hardware import damper, splice
from linepatrol.render.profiles import Material, Profile, random_profile
from linepatrol.render.rods import Lay, Metal
from linepatrol.render.scene import Scene, develop
from linepatrol.render.steelwork import draw_truss
from linepatrol.render.strings import StringDesign, draw_string
from linepatrol.render.unit import Look
from linepatrol.results import BROKEN_SHELL, FLASHOVER, Position
from linepatrol.survey.earth import moved

_SIZE_WH = (2400, 1500)
TOWERS_FILE = "towers.csv"
# In the open Atlantic, so that nobody takes it for a real place.
_START = Position(latitude=30, longitude=-40)
_SPAN_M, _TOWERS_FLOWN = 300, (0, 1, 3)
_SHOTS = ((0.0, 22, 1.0), (0.12, -34, 0.88))  # Camera roll in radians, the strings' tilt in degrees, and zoom.


@dataclass(frozen=True)
class _Tower:
    material: Material
    shell_rgb: tuple[float, float, float]
    rows: int
    missing: dict[int, set[tuple[int, int]]]
    """(row, disc) by string."""


class Shot(NamedTuple):
    """The camera's place, from the first tower."""

    east_m: float
    north_m: float
    height_m: float
    heading_deg: float
    roll_deg: float
    film_mm: int


_TOWERS = (
    _Tower("glass", (0.5, 0.78, 0.74), 1, {0: {(0, 5)}, 3: {(0, 13)}}),
    _Tower("porcelain", (0.5, 0.27, 0.22), 2, {1: {(1, 8)}}),
    _Tower("glass", (0.36, 0.66, 0.58), 1, {2: {(0, 4), (0, 5), (0, 6)}}),
)


def render_flight(folder: Path, seed: int = 0) -> list[LabelledPhoto]:
    """Write two photos of each tower and two through a zoom lens, and return what is in them."""
    folder.mkdir(parents=True, exist_ok=True)
    scenes = [
        (
            _photograph(tower, [seed, number], roll_rad, tilt_deg, zoom),
            Shot(0, _SPAN_M * along - 17 / zoom, 25, 0, -np.degrees(roll_rad), 50),
        )
        for number, (tower, along) in enumerate(zip(_TOWERS, _TOWERS_FLOWN, strict=True))
        for roll_rad, tilt_deg, zoom in _SHOTS
    ]
    scenes += [
        (_damaged_shells(np.random.default_rng([seed, 10])), Shot(-17, _SPAN_M, 31, 90, 0, 105)),
        (_damaged_span(np.random.default_rng([seed, 11])), Shot(-15, _SPAN_M / 2, 18, 90, 0, 250)),
    ]
    photos: list[LabelledPhoto] = []
    for number, (scene, shot) in enumerate(scenes, 1):
        file = folder / f"RENDERED_{number:04}.JPG"
        Image.fromarray(scene.rgb).save(file, quality=90, exif=exif_of(shot, number), xmp=xmp_of(shot))
        photos.append(LabelledPhoto(image=file, boxes=scene.boxes, strings=scene.strings, conductors=scene.conductors))
    return photos


def write_tower_list(file: Path) -> None:
    towers = [moved(_START, 0, _SPAN_M * along) for along in range(_TOWERS_FLOWN[-1] + 1)]
    rows = [f"Demo line,{number},{tower.latitude},{tower.longitude}\n" for number, tower in enumerate(towers, 12)]
    file.write_text("Line,Tower,Latitude,Longitude\n" + "".join(rows), encoding="utf-8")


def _unit(rng: Rng, tower: _Tower) -> tuple[Look, Profile]:
    look = replace(Look.random(rng, tower.material), shell_rgb=np.array(tower.shell_rgb), sun=0.55, ambient=0.9)
    # The commonest units are spaced a little over their radius: 146 mm on a 255 mm shell.
    while not 1.05 < (profile := random_profile(rng, tower.material)).pitch < 1.25:
        pass
    return replace(look, opacity=max(look.opacity, 0.8)), profile


def _field(rng: Rng, blur_px: float = 0) -> Canvas:
    field = land(rng, _SIZE_WH)
    field = cv2.addWeighted(field, 0.55, np.full_like(field, (92, 108, 62)), 0.45, 0)
    return Canvas(cv2.GaussianBlur(field, (0, 0), blur_px) if blur_px else field)


def _damaged_shells(rng: Rng) -> Scene:
    damaged = ((0, 3, BROKEN_SHELL), (0, 9, FLASHOVER))
    design = StringDesign(*_unit(rng, _TOWERS[1]), 14, frozenset(), np.radians(-32), np.zeros((1, 2)), damaged=damaged)
    canvas = _field(rng, 4)
    return develop(canvas, rng, [draw_string(canvas, rng, design, np.divide(_SIZE_WH, 2), 1.2, 58, on_tower=True)], 0.8)


def _damaged_span(rng: Rng) -> Scene:
    """Two conductors, one sound with a splice, and an earth wire that is too far off to assess."""
    canvas, sun = _field(rng, 4), np.array([-0.3, -0.5, 0.81])
    metal, lay = Metal(np.full(3, 0.68), sun, 0.5, 0.6, 0.25, 20), Lay(16, 11, 0.55, 1 + rng.normal(0, 0.03, 16))
    # Damage is marked on the conductor that was drawn last.
    _, sound, damaged = (
        Conductor.draw(canvas, rng, span(np.array([1200, y]), 0.2, 3000, radius_px, 0.01), metal, lay)
        for y, radius_px in ((230, 2.2), (1150, 15), (700, 17))
    )
    damaged.break_strands(rng, 0.36 * damaged.length, 9)
    damaged.damage_surface(rng, 0.55 * damaged.length, "burn")
    damper(damaged, rng, 0.72 * damaged.length)
    splice(sound, rng, 0.45 * sound.length)
    return develop(canvas, rng, [], 0.8)


def _photograph(tower: _Tower, seed: list[int], roll_rad: float, tilt_deg: float, zoom: float) -> Scene:
    rng = np.random.default_rng(seed)
    (look, profile), canvas = _unit(rng, tower), _field(rng)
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


def exif_of(shot: Shot, number: int) -> Image.Exif:
    exif, taken = Image.Exif(), datetime(2027, 1, 1, 10) + timedelta(minutes=number)
    exif[ExifTags.Base.Software] = RENDERED_BY
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
        ExifTags.Base.FocalLengthIn35mmFilm: shot.film_mm,
    }
    return exif


def xmp_of(shot: Shot) -> bytes:
    position = moved(_START, shot.east_m, shot.north_m)
    fields = {
        "GpsLatitude": position.latitude,
        "GpsLongitude": position.longitude,
        "RelativeAltitude": shot.height_m,
        "GimbalYawDegree": shot.heading_deg,
        "GimbalPitchDegree": 0,
        "GimbalRollDegree": shot.roll_deg,
    }
    attributes = " ".join(f'drone-dji:{name}="{value:+.7f}"' for name, value in fields.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {attributes}/></rdf:RDF></x:xmpmeta>'
    ).encode()
