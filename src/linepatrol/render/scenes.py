"""Training pictures: tiles of a drone's view for the finder, and close views of strings."""

from dataclasses import replace

import cv2
import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.backgrounds import Backgrounds
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, either_sign, heading, log_uniform, steel_colour
from linepatrol.render.conductors import Conductor, span
from linepatrol.render.line_hardware import HARDWARE, draw_twig
from linepatrol.render.rods import Lay, Metal
from linepatrol.render.scene import Scene, develop
from linepatrol.render.steelwork import (
    draw_bar,
    draw_lattice,
    draw_lattice_shadow,
    draw_look_alike,
    draw_ribbed_roof,
    draw_verge,
)
from linepatrol.render.strings import PaintedString, StringDesign, draw_string
from linepatrol.results import BROKEN_SHELL, FLASHOVER

TILE_PX = 320
MIN_CONTRAST = 24


def tile(rng: Rng, backgrounds: Backgrounds) -> Scene:
    """Strings and conductors of any size and angle, among steelwork and look-alikes."""
    canvas = Canvas(backgrounds.pick(rng, (TILE_PX, TILE_PX)))
    size_px, steel = log_uniform(rng, 4.5, 30), steel_colour(rng)
    while rng.random() < 0.35:
        place, angle = rng.uniform(0, TILE_PX, size=2), rng.uniform(0, np.pi)
        draw_verge(canvas, rng, backgrounds.pick(rng, canvas.size_wh), place, angle, log_uniform(rng, 5, 40))
    while rng.random() < 0.3:
        draw_look_alike(canvas, rng, rng.uniform(0, TILE_PX, size=2), rng.uniform(0, np.pi), log_uniform(rng, 3, 20))
    _backdrop(canvas, rng, size_px, steel)
    if rng.random() < 0.1:
        draw_ribbed_roof(canvas, rng, rng.uniform(0, TILE_PX, size=2), rng.uniform(0, np.pi), log_uniform(rng, 8, 50))
    for _ in range(rng.choice([0, 1, 12], p=[0.8, 0.12, 0.08])):
        draw_twig(canvas, rng, rng.uniform(0, TILE_PX, size=2), log_uniform(rng, 0.7, 6), rng.uniform(80, 300))
    painted: list[PaintedString] = []
    strings = rng.choice(5, p=[0.36, 0.23, 0.2, 0.14, 0.07] if size_px < 14 else [0.36, 0.48, 0.16, 0, 0])
    for _ in range(rng.choice(3, p=[0.55, 0.38, 0.07] if strings else [0.12, 0.68, 0.2])):
        radii = ((0.4, 3), (2.5, 14), (12, 60))[
            rng.choice(3, p=[0.7, 0.3, 0] if strings or canvas.conductors else [0.2, 0.6, 0.2])
        ]
        _wires(canvas, rng, log_uniform(rng, *radii))
    for _ in range(strings):
        design, centre = (
            StringDesign.random(rng, damage_share=0.25, tilted_share=0.65),
            rng.uniform(20, TILE_PX - 20, size=2),
        )
        radius = max(size_px * log_uniform(rng, 0.6, 1.5) / design.half_width**0.6, 2.6)
        if all(abs(other.band.locate(centre[None])[1][0]) > 2 * other.band.radius_px + 2 * radius for other in painted):
            painted.append(draw_string(canvas, rng, design, centre, rng.uniform(0, 2 * np.pi), radius))
    if rng.random() < (0.3 if strings else 0.1):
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


def shell_view(rng: Rng, backgrounds: Backgrounds) -> Scene:
    """A few discs from close by. Most porcelain ones are broken or burnt; glass and composite ones are sound."""
    design = StringDesign.random(rng, 0.4, tilted_share=0.7, material="porcelain" if rng.random() < 0.6 else None)
    band_px = rng.uniform(20, 48)
    radius, size = band_px / design.half_width, (int(1.1 * TILE_PX), int(3.8 * band_px))
    if design.look.material == "porcelain":
        damaged = np.argwhere(rng.random((len(design.row_offsets), design.discs)) < 0.3 / design.half_width).tolist()
        kinds = (BROKEN_SHELL, FLASHOVER)
        design = replace(design, damaged=tuple((row, disc, kinds[rng.integers(2)]) for row, disc in damaged))
    canvas, steel = Canvas(backgrounds.pick(rng, size)), steel_colour(rng)
    _backdrop(canvas, rng, radius, steel)
    middle = np.divide(size, 2) + np.array([rng.choice([-0.5, 0, 0.5]) * max(design.length * radius - 120, 0), 0])
    painted = draw_string(canvas, rng, replace(design, sag=0), middle, 0.0, radius)
    while rng.random() < 0.25:
        draw_bar(canvas, rng, rng.uniform(0, size), radius * log_uniform(rng, 0.1, 1), steel)
    return develop(canvas, rng, [painted], log_uniform(rng, 0.4, 1.5))


def _wires(canvas: Canvas, rng: Rng, radius_px: float) -> None:
    """A conductor or a bundle of them, hanging nearly straight or looping like a jumper."""
    centre, angle, metal, lay = (
        rng.uniform(50, TILE_PX - 50, size=2),
        rng.uniform(0, np.pi),
        Metal.random(rng),
        Lay.random(rng),
    )
    sag = rng.normal(0, 0.4 if radius_px < 6 and rng.random() < 0.2 else 0.025)
    step = heading(angle + np.pi / 2) * max(radius_px * log_uniform(rng, 5, 40), 7)
    for index in range(rng.choice([1, 2, 3, 4], p=[0.55, 0.28, 0.08, 0.09]) if radius_px < 12 else 1):
        band = span(
            centre + index * step, angle + rng.normal(0, 0.015), 2.4 * TILE_PX, radius_px, sag, rng.normal(0, 0.15)
        )
        if not (conductor := Conductor.draw_if_visible(canvas, rng, band, metal, lay)):
            continue
        conductor.weather(rng)
        place = conductor.length / 2 + rng.uniform(-100, 100) / radius_px
        if (roll := rng.random()) < 0.25:
            HARDWARE[rng.integers(len(HARDWARE))](conductor, rng, place)
        elif roll < 0.4 and radius_px > 3:
            conductor.break_strands(rng, place, log_uniform(rng, 2, 16))


def _can_be_seen(string: PaintedString, canvas: Canvas) -> bool:
    """A label on what nobody could see teaches a network to find strings in anything."""
    x, y = (
        string.centres_xy[-1][((string.centres_xy[-1] >= 0) & (string.centres_xy[-1] < canvas.size_wh)).all(axis=1)]
        .astype(int)
        .T
    )
    return string.contrast >= MIN_CONTRAST and bool(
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
