"""Pictures of conductors: close views for the detector, and whole zoom photos."""

import cv2
import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, either_sign, log_uniform, steel_colour
from linepatrol.render.conductors import SURFACES, Conductor, span
from linepatrol.render.line_hardware import HARDWARE, draw_twig
from linepatrol.render.rods import Lay, Metal
from linepatrol.render.scene import Scene, develop
from linepatrol.render.steelwork import draw_bar, draw_lattice, draw_look_alike, draw_ribbed_roof

_LEAST_DAMAGED_RADIUS_PX = 3.2


def conductor_view(rng: Rng, backgrounds: Backgrounds) -> Scene:
    """One conductor, lying about level. It is the first of the picture's conductors. A few views have none."""
    radius = (
        log_uniform(rng, 1, 4)
        if rng.random() < 0.1
        else log_uniform(rng, 3.5, 16)
        if rng.random() < 0.72
        else rng.uniform(16, 38)
    )
    size = (320, 150)
    canvas, middle = Canvas(backgrounds.pick(rng, size)), np.divide(size, 2)
    if rng.random() < 0.3:
        canvas.rgb = cv2.GaussianBlur(canvas.rgb, (0, 0), log_uniform(rng, 1, 8))
    if rng.random() < 0.12:
        _no_conductor(canvas, rng, max(radius, 3))
        return develop(canvas, rng, [], log_uniform(rng, 0.4, 1.5))
    metal, lay = Metal.random(rng), Lay.random(rng)
    _clutter(canvas, rng, radius, metal, lay)
    band = span(middle, rng.normal(0, 0.03), 400, radius, rng.normal(0, 0.012), rng.normal(0, 0.04))
    if not (conductor := Conductor.draw_if_visible(canvas, rng, band, metal, lay)):
        return conductor_view(rng, backgrounds)
    canvas.conductors.insert(0, canvas.conductors.pop())
    if radius > 5 and rng.random() < 0.35 and (skin := backgrounds.skins.pick(rng, radius, band.length_px)) is not None:
        conductor = conductor.in_skin(skin)
    conductor.weather(rng)

    def somewhere(spread_px: float) -> float:
        return conductor.length / 2 + rng.uniform(-spread_px, spread_px) / radius

    roll = rng.random() if radius >= _LEAST_DAMAGED_RADIUS_PX else 1
    if roll < 0.2 or 0.38 < roll < 0.4:
        conductor.break_strands(rng, somewhere(30), log_uniform(rng, max(1.2, 18 / radius), 100 / radius))
    elif roll < 0.31:
        conductor.break_strands(rng, somewhere(30), rng.uniform(100, 260) / radius)
    elif roll < 0.38:
        conductor.lift_strands(rng, somewhere(30), rng.uniform(min(5, 130 / radius), min(20, 180 / radius)))
    if 0.38 < roll < 0.62:
        conductor.damage_surface(rng, somewhere(60), SURFACES[rng.choice(4, p=[0.45, 0.15, 0.15, 0.25])])
    if rng.random() < (0.7 if roll > 0.62 else 0.15):
        HARDWARE[rng.integers(len(HARDWARE))](
            conductor, rng, somewhere(50) + (roll < 0.62) * either_sign(rng) * 150 / radius
        )
    if rng.random() < 0.08:
        draw_bar(canvas, rng, rng.uniform(0, size), radius * log_uniform(rng, 0.5, 4), steel_colour(rng))
    blur_px = log_uniform(rng, 0.35, 0.7 + radius / 14) if rng.random() < 0.9 else radius * rng.uniform(0.15, 0.6)
    return develop(canvas, rng, [], blur_px)


def zoom_photo(rng: Rng, background_rgb: Array, radius_px: float, break_px: float) -> Scene:
    """A conductor across a whole photo, with some hardware, and one break of about `break_px` along it."""
    canvas, size = Canvas(background_rgb), np.array(background_rgb.shape[1::-1])
    centre, length = size * rng.uniform(0.3, 0.7, size=2), 1.5 * np.hypot(*size)
    band = span(centre, rng.uniform(0, np.pi), length, radius_px, rng.normal(0, 0.015), rng.normal(0, 0.1))
    conductor = Conductor.draw(canvas, rng, band, Metal.random(rng), Lay.random(rng))
    conductor.weather(rng)
    place, side = rng.uniform(-0.22, 0.22) * size.min(), either_sign(rng)
    conductor.break_strands(rng, conductor.length / 2 + place / radius_px, break_px / radius_px)
    HARDWARE[rng.integers(len(HARDWARE))](conductor, rng, conductor.length / 2 + place / radius_px + side * 100)
    return develop(canvas, rng, [], rng.uniform(0.6, 1.1))


def _no_conductor(canvas: Canvas, rng: Rng, radius_px: float) -> None:
    """What a finder may take for one: a tower member with its bolts and braces, a fence, a roof or bare ground."""
    middle, steel, roll = np.divide(canvas.size_wh, 2), steel_colour(rng), rng.random()
    if roll < 0.15:
        draw_look_alike(canvas, rng, middle, 0, radius_px)
    elif roll < 0.4:
        draw_ribbed_roof(canvas, rng, middle, 0, rng.uniform(15, 45))
    elif roll < 0.9:
        if rng.random() < 0.6:
            draw_lattice(canvas, rng, radius_px * rng.uniform(0.6, 2), steel)
        canvas.beam(middle * (-1, 1), middle * (3, 1), 2 * radius_px, steel, steel * rng.uniform(0.2, 0.85))
        for x in rng.uniform(0, canvas.size_wh[0], size=rng.integers(6)):
            bolt = np.array([(x, middle[1]), (x, middle[1] + rng.normal(0, 1.5) * radius_px)])
            canvas.tube(bolt, 0.4 * radius_px, steel * rng.uniform(0.3, 1.2))


def _clutter(canvas: Canvas, rng: Rng, radius_px: float, metal: Metal, lay: Lay) -> None:
    """Behind the conductor: steel, twigs, and other wires that cross it or run beside it."""
    size = np.array(canvas.size_wh)
    if rng.random() < 0.15:
        draw_lattice(canvas, rng, radius_px * log_uniform(rng, 0.3, 3), steel_colour(rng))
    for _ in range(rng.integers(1, 7) * (rng.random() < 0.3)):
        draw_twig(canvas, rng, rng.uniform(0, size), log_uniform(rng, 0.6, 3.5), rng.uniform(40, 200))
    while rng.random() < 0.28:
        beside = rng.random() < 0.45
        place = size / 2 + (0, either_sign(rng) * radius_px * rng.uniform(1.5, 9)) if beside else rng.uniform(0, size)
        radius = radius_px * (rng.uniform(0.7, 1) if beside else log_uniform(rng, 0.1, 1))
        band = span(place, rng.normal(0, 0.03 if beside else 0.7), 800, max(radius, 0.4), rng.normal(0, 0.03))
        Conductor.draw(canvas, rng, band, metal if rng.random() < 0.7 else Metal.random(rng), lay)
