"""The hardware at a string's ends. It is what a reader is most apt to take for a bare cap."""

from typing import Literal

import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, either_sign, heading, quarter_turn, steel_colour

Holds = Literal["tower", "conductor", "anything"]


def draw_fittings(
    canvas: Canvas, rng: Rng, ends_xy: Array, outward_xy: Array, radius_px: float, rgb: Array, holds: Holds
) -> None:
    """Links from each row's end, a yoke where there are several rows, and a clamp."""
    reach = rng.uniform(0.4, 4) if len(ends_xy) > 1 or rng.random() < 0.3 else 0
    side, tip = quarter_turn(outward_xy), ends_xy.mean(axis=0)
    if reach:
        seed = rng.integers(2**32)
        corners = [
            _links(canvas, np.random.default_rng(seed), end, outward_xy, radius_px, reach, rgb) for end in ends_xy
        ]
        tip = np.mean(corners, axis=0) + outward_xy * radius_px * rng.uniform(0.6, 2)
        flare = side * radius_px * rng.uniform(0.2, 0.8) * (1 if (corners[-1] - corners[0]) @ side >= 0 else -1)
        yoke = [
            corners[0] - flare,
            corners[-1] + flare,
            tip + flare * rng.uniform(0.3, 2),
            tip - flare * rng.uniform(0.3, 2),
        ]
        canvas.plate(np.array(yoke), rgb * rng.uniform(0.5, 1.1))
    tip = _links(canvas, rng, tip, outward_xy, radius_px, rng.uniform(0.5, 5), rgb)
    if holds != "tower":
        in_tension = holds == "conductor" or rng.random() < 0.55
        (_tension_clamp if in_tension else _suspension_clamp)(canvas, rng, tip, outward_xy, radius_px, rgb)


def draw_guard(canvas: Canvas, rng: Rng, end_xy: Array, outward_xy: Array, radius_px: float, rgb: Array) -> None:
    """A grading ring, a racetrack ring or an arcing horn, reaching back over the last discs."""
    side, width, roll = quarter_turn(outward_xy), radius_px * rng.uniform(0.08, 0.26), rng.random()
    root = end_xy + outward_xy * radius_px * rng.uniform(0.3, 1.5)
    if roll < 0.3:
        horn = np.array([(0, 0), (-0.1, 1.2), (-0.6, 1.9), (-2, 2.1), (-2.5, 2.6)]) * rng.uniform(0.7, 1.4, size=2)
        canvas.tube(root + horn @ np.array([outward_xy, side * either_sign(rng)]) * radius_px, 0.7 * width, rgb)
        return
    angles = np.linspace(0, 2 * np.pi, 28)
    along, across, power = (
        (rng.uniform(0.1, 1.2), rng.uniform(1.2, 2), 1)
        if roll < 0.7
        else (rng.uniform(1.5, 3.5), rng.uniform(0.8, 2.2), 0.55)
    )
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    ring = np.sign(circle) * np.abs(circle) ** power * (along, across) @ np.array([outward_xy, side]) * radius_px
    for _ in range(1 + (roll > 0.85)):
        centre = end_xy + (outward_xy * rng.uniform(-1.3, 0.6) + side * rng.normal(0, 0.3)) * radius_px
        canvas.tube(np.array([centre + ring[7], root, centre + ring[20]]), 0.5 * width, rgb)
        canvas.tube(centre + ring, width, rgb)


def _links(
    canvas: Canvas, rng: Rng, start_xy: Array, way_xy: Array, radius_px: float, length: float, rgb: Array
) -> Array:
    """A chain of eyes, shackles, straps and bolted clevises, about `length` radii long."""
    frame, done = np.array([way_xy, quarter_turn(way_xy)]) * radius_px, 0.0
    while done < length:
        step, half, roll = rng.uniform(0.35, 1.3), rng.uniform(0.08, 0.34), rng.random()
        # Links come from different makers and weather differently.
        origin = start_xy + frame[0] * done
        shade = steel_colour(rng) if rng.random() < 0.25 else rgb * rng.uniform(0.45, 1.25)
        if roll < 0.3:
            canvas.tube(origin + np.array([(0, 0), (step, 0)]) @ frame, min(half, 0.16) * 2 * radius_px, shade)
        elif roll < 0.55:
            loop = np.array([(0, 0), (0.15, 1), (0.85, 1), (1, 0), (0.85, -1), (0.15, -1), (0, 0)]) * (step, half)
            canvas.tube(origin + loop @ frame, 0.13 * radius_px, shade)
        else:
            start, end = origin - 0.1 * frame[0], origin + step * frame[0]
            canvas.beam(start, end, 2 * half * radius_px, shade, shade * rng.uniform(0.4, 1))
        if rng.random() < 0.6:
            bolt = np.array([(step, -1), (step, 1)]) * (1, rng.choice([0.01, half + 0.12]))
            canvas.tube(origin + bolt @ frame, radius_px * rng.uniform(0.1, 0.24), rgb * rng.uniform(0.3, 1.2))
        for _ in range(rng.integers(3)):
            head = origin + rng.random() * step * frame[0] + rng.normal(0, 0.08) * frame[1]
            canvas.tube(
                np.array([head, head + 0.1]), radius_px * rng.uniform(0.12, 0.36), rgb * rng.choice([0.2, 0.4, 1.2])
            )
        done += step
    return np.asarray(start_xy + frame[0] * done)


def _tension_clamp(canvas: Canvas, rng: Rng, tip_xy: Array, way_xy: Array, radius_px: float, rgb: Array) -> None:
    frame, wire = (
        np.array([way_xy, quarter_turn(way_xy) * either_sign(rng)]) * radius_px,
        rng.uniform(0.1, 0.22) * radius_px,
    )
    canvas.wire(tip_xy + np.array([(0, 0), (90, rng.normal(0, 8))]) @ frame, wire, rgb)
    canvas.tube(tip_xy + np.array([(0, 0), (rng.uniform(1.5, 4), 0)]) @ frame, wire * rng.uniform(1.5, 2.5), rgb * 1.1)
    steps = np.linspace(0, 1, 14)
    jumper = np.stack([1.5 - 30 * steps**2, rng.uniform(4, 14) * np.sin(2.6 * steps)], axis=1)
    shade = rgb * rng.uniform(0.4, 1)
    for half in (jumper[:7], jumper[6:]):  # A band must not turn back on itself.
        canvas.wire(tip_xy + half @ frame, wire, shade)


def _suspension_clamp(canvas: Canvas, rng: Rng, tip_xy: Array, way_xy: Array, radius_px: float, rgb: Array) -> None:
    """A conductor, or a crossarm's bar, across the string's end."""
    across = heading(np.arctan2(way_xy[1], way_xy[0]) + np.pi / 2 + rng.normal(0, 0.5)) * radius_px
    if rng.random() < 0.5:
        canvas.beam(
            tip_xy - across * rng.uniform(1, 30),
            tip_xy + across * 30,
            radius_px * rng.uniform(0.4, 1.6),
            rgb,
            rgb * 0.5,
        )
        return
    canvas.wire(np.array([tip_xy - across * 80, tip_xy, tip_xy + across * 80]), radius_px * rng.uniform(0.1, 0.22), rgb)
    canvas.tube(np.array([tip_xy - across, tip_xy + across]), radius_px * rng.uniform(0.3, 0.5), rgb)
