"""Tower lattice, wires, and other repeating things that are not strings."""

import cv2
import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, colour, heading, log_uniform, quarter_turn, steel_colour


def draw_truss(
    canvas: Canvas, rng: Rng, start_xy: Array, end_xy: Array, widths_px: tuple[float, float], bar_px: float, rgb: Array
) -> None:
    """Two faces of a tapering box truss: a tower's body or a crossarm."""
    canvas.next_layer()
    length = float(np.hypot(*(end_xy - start_xy)))
    side = quarter_turn(end_xy - start_xy) / length
    panels = int(np.clip(length / np.mean(widths_px) * rng.uniform(0.8, 1.5), 2, 16))
    steps = np.linspace(0, 1, panels + 1)[:, None]
    half = (widths_px[0] + (widths_px[1] - widths_px[0]) * steps) / 2
    shade = rng.uniform(0.15, 0.8)
    for face in (0.7, 1.0):
        spine = start_xy + (end_xy - start_xy) * steps + half * rng.normal(0, 0.3, size=2) * (face < 1)
        left, right = spine - side * half, spine + side * half
        bars = [(a[index], b[index + 1], 0.55) for index in range(panels) for a, b in ((left, right), (right, left))]
        bars += [(left[index], right[index], 0.55) for index in range(panels) if rng.random() < 0.5]
        for start, end, weight in [*bars, (left[0], left[-1], 1.0), (right[0], right[-1], 1.0)]:
            lit = rgb * face * rng.uniform(0.55, 1.2)
            canvas.beam(start, end, bar_px * weight, lit, lit * shade)


def draw_lattice(canvas: Canvas, rng: Rng, bar_px: float, rgb: Array) -> None:
    """A truss through a random part of the picture."""
    width = bar_px * rng.uniform(7, 26)
    through, way = (
        rng.uniform(0, canvas.size_wh),
        heading(rng.uniform(0, 2 * np.pi)) * max(0.7 * max(canvas.size_wh), 2 * width),
    )
    draw_truss(canvas, rng, through - way, through + way, (width, width * rng.uniform(0.2, 1)), bar_px, rgb)


def draw_lattice_shadow(canvas: Canvas, rng: Rng, bar_px: float) -> None:
    shadow = Canvas(np.full_like(canvas.rgb, 255))
    draw_lattice(shadow, rng, bar_px, np.full(3, rng.uniform(0.3, 0.65)))
    canvas.rgb = cv2.multiply(canvas.rgb, cv2.GaussianBlur(shadow.rgb, (0, 0), rng.uniform(0.5, 2)), scale=1 / 255)


def draw_bar(canvas: Canvas, rng: Rng, through_xy: Array, width_px: float, rgb: Array) -> None:
    """One bar or wire across the whole picture."""
    canvas.next_layer()
    way = heading(rng.uniform(0, np.pi)) * max(canvas.size_wh)
    if rng.random() < 0.65 and width_px > 12:  # On its own, a thinner bar cannot be told from a wire.
        canvas.beam(
            through_xy - way, through_xy + way, width_px, rgb * rng.uniform(0.7, 1.2), rgb * rng.uniform(0.2, 0.9)
        )
    else:
        canvas.wire(np.array([through_xy - way, through_xy + way]), 0.4 * width_px, rgb)


def draw_verge(
    canvas: Canvas, rng: Rng, texture_rgb: Array, centre_xy: Array, angle_rad: float, radius_px: float
) -> None:
    """A long ragged band of other ground, such as a hedge, a verge or a tree line. Its grain may run across it."""
    canvas.next_layer()
    width, height = canvas.size_wh
    squeeze = log_uniform(rng, 1, 5)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), -np.degrees(angle_rad), 1)
    texture = cv2.resize(texture_rgb[: max(int(height / squeeze), 1)], (width, height))
    texture = cv2.warpAffine(texture, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    steps = np.arange(-(half := rng.uniform(3, 25)), half, 0.4)
    roughness = rng.uniform(0, 0.25)
    edges = [np.stack([side * steps, side * (1 + rng.normal(0, roughness, len(steps)))], axis=1) for side in (1, -1)]
    frame = np.array([heading(angle_rad), quarter_turn(heading(angle_rad))]) * radius_px
    canvas.plate(centre_xy + np.concatenate(edges) @ frame, np.array(cv2.mean(texture)[:3]) / 255)
    cv2.copyTo(texture, (canvas.layers == canvas.layer).view(np.uint8), canvas.rgb)


def draw_ribbed_roof(canvas: Canvas, rng: Rng, centre_xy: Array, angle_rad: float, radius_px: float) -> None:
    """A flat sheet with fine ribs at any slant, or a grating. They look much like strands."""
    canvas.next_layer()
    frame = np.array([heading(angle_rad), quarter_turn(heading(angle_rad))]) * radius_px
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (rng.uniform(2, 12), rng.choice([1, rng.uniform(1, 5)]))
    canvas.plate(centre_xy + corners @ frame, colour(rng, (0, 1), (0, 0.5), (0.3, 0.95)))
    ys, xs = np.nonzero(canvas.layers == canvas.layer)
    across = np.stack([xs, ys], axis=1) @ heading(angle_rad + np.pi / 2 + rng.normal(0, 0.6)) / log_uniform(rng, 3, 14)
    ribs = 1 - rng.uniform(0.1, 0.6) * np.sin(np.pi * across) ** rng.choice([2, 6])
    canvas.rgb[ys, xs] = canvas.rgb[ys, xs] * ribs[:, None]


def draw_look_alike(canvas: Canvas, rng: Rng, centre_xy: Array, angle_rad: float, radius_px: float) -> None:
    """A fence, a ladder, a ribbed roof, a pipe or a row of blotches: long, and repeating or pale, but no string."""
    canvas.next_layer()
    frame = np.array([heading(angle_rad), quarter_turn(heading(angle_rad))]) * radius_px
    half, roll = rng.uniform(5, 25), rng.random()
    rgb = steel_colour(rng) if rng.random() < 0.5 else colour(rng, (0, 1), (0.05, 0.5), (0.3, 1))
    if roll < 0.15 and radius_px > 14:  # A thinner pipe would be a smooth conductor.
        canvas.tube(centre_xy + np.array([(-3 * half, 0), (3 * half, 0)]) @ frame, radius_px * rng.uniform(0.6, 2), rgb)
        return
    height = rng.uniform(1, 6) if roll < 0.5 else 1
    if roll < 0.62:
        canvas.plate(centre_xy + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (half, height) @ frame, rgb)
        rgb = rgb * rng.choice([0.5, 0.75, 1.4, 2])
    elif roll < 0.85:
        for rail in (-rng.uniform(0.7, 1), rng.uniform(0.7, 1)):
            canvas.line(centre_xy + np.array([(-half, rail), (half, rail)]) @ frame, 0.25 * radius_px, rgb)
    slant, thickness = rng.normal(0, 0.4), radius_px * rng.uniform(0.12, 0.45)
    for step in np.arange(-half, half, log_uniform(rng, 0.6, 2.5)):
        if roll < 0.85:
            canvas.line(centre_xy + np.array([(step - slant, -height), (step + slant, height)]) @ frame, thickness, rgb)
        else:
            blotch = np.array([step, 0]) + rng.normal(0, 0.5, size=(2, 2))
            canvas.line(centre_xy + blotch @ frame, radius_px * rng.uniform(0.3, 1.5), rgb * rng.uniform(0.5, 1.3))
