"""What is on or behind a sound conductor, and could pass for damage. Lengths are in the conductor's radii."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from linepatrol.geometry import Array, Band
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, colour, either_sign, heading, log_uniform, steel_colour
from linepatrol.render.conductors import Conductor
from linepatrol.render.rods import Lay, Metal, draw_rod


def armour_rods(conductor: Conductor, rng: Rng, at: float) -> None:
    """A second layer of thick rods, whose ends are never quite level."""
    way, width = either_sign(rng), rng.uniform(1.3, 1.7)
    lay = replace(Lay.random(rng), strands=int(rng.integers(8, 13)), wires=1, shades=np.ones(13))
    metal = _other_metal(conductor, rng)
    _piece(conductor, rng, metal, [(at, 0), (at + way * 20, 0), (at + way * rng.uniform(25, 70), 0)], width, lay)
    for across in np.linspace(-0.8, 0.8, 5) * width:
        _piece(conductor, rng, metal, [(at + way, across), (at - way * rng.uniform(0, 1.2), 0.9 * across)], 0.2 * width)


def splice(conductor: Conductor, rng: Rng, at: float) -> None:
    """A compression sleeve, tapered at its ends and dented by the press."""
    along = np.linspace(-1, 1, 31)
    dents = 1 - rng.uniform(0, 0.12) * (np.arange(31) % 3 == 0)
    widths = np.interp(np.abs(along), [rng.uniform(0.6, 0.95), 1], [rng.uniform(1.35, 2), 1.1]) * dents
    points = np.stack([at + along * rng.uniform(4, 22), 0 * along], axis=1)
    _piece(conductor, rng, _other_metal(conductor, rng), points, widths)


def bolted_splice(conductor: Conductor, rng: Rng, at: float) -> None:
    """A second wire, held alongside by bolted clamps, with its cut ends standing past them."""
    side, step, metal = either_sign(rng), rng.uniform(8, 40), _other_metal(conductor, rng)
    places = at + step * np.arange(rng.integers(1, 4)) * either_sign(rng)
    along = np.linspace(places.min() - rng.uniform(4, 11), places.max() + rng.uniform(4, 11), 9)
    across = side * (rng.uniform(1.7, 2.6) + rng.uniform(0, 0.8) * np.sin(np.linspace(0, rng.uniform(3, 9), 9)) ** 2)
    _piece(conductor, rng, conductor.metal, np.stack([along, across], axis=1), rng.uniform(0.7, 1), conductor.lay)
    half, width, bolts, standing = rng.uniform(2, 6), rng.uniform(2, 3), rng.integers(1, 4), rng.uniform(0.5, 2.5)
    for place in places:
        _piece(conductor, rng, metal, [(place - half, side), (place + half, side)], width)
        for bolt in place + half * np.linspace(-1, 1, 2 * bolts + 1)[1::2]:
            _piece(conductor, rng, metal, [(bolt, side * (width + 1.6)), (bolt, side * (1 - width - standing))], 0.5)
            _piece(conductor, rng, metal, [(bolt, side * (1 - width)), (bolt, side * (0.3 - width))], 0.9)


def damper(conductor: Conductor, rng: Rng, at: float) -> None:
    """A Stockbridge damper: a clamp, a short steel wire and two weights."""
    drop, half, metal = either_sign(rng) * rng.uniform(1.5, 7), rng.uniform(6, 16), _other_metal(conductor, rng)
    _piece(conductor, rng, metal, [(at - half, 1.1 * drop), (at, drop), (at + half, 1.1 * drop)], rng.uniform(0.3, 0.5))
    weight, length = rng.uniform(1.2, 2.2) * np.array([0.7, 1, 1, 0.6]), rng.uniform(0.35, 0.6)
    for end in (-half, half):
        points = [(at + end * (1 - length * share), 1.1 * drop) for share in (1, 0.85, 0.15, 0)]
        _piece(conductor, rng, metal, points, weight)
    _clamp(conductor, rng, metal, at, (0, drop))


def spacer(conductor: Conductor, rng: Rng, at: float) -> None:
    _clamp(
        conductor, rng, _other_metal(conductor, rng), at, (rng.normal(0, 14), either_sign(rng) * rng.uniform(12, 32))
    )


def suspension_clamp(conductor: Conductor, rng: Rng, at: float) -> None:
    side, half, metal = either_sign(rng), rng.uniform(4, 10), _other_metal(conductor, rng)
    boat = [(at + half * along, side * 0.6 * along**2) for along in np.linspace(-1, 1, 5)]
    _piece(conductor, rng, metal, boat, rng.uniform(1.5, 2.2) * np.array([0.7, 0.9, 1, 0.9, 0.7]))
    for bolt in (at - half / 2, at + half / 2):
        _piece(conductor, rng, metal, [(bolt, -side * rng.uniform(2, 4.5)), (bolt, side * 3)], 0.45)
    _clamp(conductor, rng, metal, at, (rng.normal(0, 3), -side * 25))


def binding(conductor: Conductor, rng: Rng, at: float) -> None:
    """Tape, or a tie wire wound tightly round."""
    tape = replace(conductor.metal, rgb=colour(rng, (0, 1), (0, 0.7), (0.05, 0.9)))
    lay = Lay(1, rng.uniform(0.2, 1), rng.uniform(0.1, 0.6), np.ones(1))
    points = [(at, 0), (at + rng.uniform(1.5, 10), 0)]
    _piece(conductor, rng, tape if rng.random() < 0.5 else conductor.metal, points, rng.uniform(1.08, 1.3), lay)


HARDWARE: tuple[Callable[[Conductor, Rng, float], None], ...] = (
    armour_rods,
    splice,
    bolted_splice,
    damper,
    spacer,
    suspension_clamp,
    binding,
)


def draw_twig(canvas: Canvas, rng: Rng, start_xy: Array, radius_px: float, length_px: float) -> None:
    """A crooked, forking twig, a blade of grass or a crack."""
    canvas.next_layer()
    rgb = colour(rng, (0.04, 0.3), (0.15, 0.7), (0.08, 0.8))
    wood, crooked = replace(Metal.random(rng), rgb=rgb, gloss=0), rng.uniform(0.03, 0.25)
    shoots = [(start_xy, rng.uniform(0, 2 * np.pi), 1.0)]
    while shoots:
        start, angle, size = shoots.pop()
        angles = angle + np.cumsum(rng.normal(0, crooked, size=7))
        points = start + np.cumsum(heading(angles).T, axis=0) * length_px * size / 7
        draw_rod(canvas, rng, Band.of(points, np.linspace(1, 0.4, 7) * radius_px * size), wood)
        if size > 0.4:
            shoots += [
                (points[fork], angles[fork] + rng.normal(0, 0.7), 0.6 * size)
                for fork in rng.integers(6, size=rng.integers(3))
            ]


def _other_metal(conductor: Conductor, rng: Rng) -> Metal:
    own = conductor.metal.rgb
    return replace(
        conductor.metal,
        rgb=steel_colour(rng) if own.mean() > 0.12 and rng.random() < 0.5 else own * rng.uniform(0.7, 1.2),
    )


def _clamp(conductor: Conductor, rng: Rng, metal: Metal, at: float, arm: tuple[float, float]) -> None:
    half, side = rng.uniform(1, 2.2), np.sign(arm[1])
    _piece(conductor, rng, metal, [(at, 0), (at + arm[0], arm[1])], rng.uniform(0.6, 1.4))
    _piece(conductor, rng, metal, [(at - half, 0.3 * side), (at + half, 0.3 * side)], rng.uniform(1.5, 2.1))
    bolt = replace(metal, rgb=metal.rgb * log_uniform(rng, 0.3, 1.2))
    _piece(conductor, rng, bolt, [(at - 0.5, 1.6 * side), (at + 0.5, 1.6 * side)], 0.5)


def _piece(
    conductor: Conductor,
    rng: Rng,
    metal: Metal,
    places: Array | Sequence[tuple[float, float]],
    radii: Array | float,
    lay: Lay | None = None,
) -> None:
    conductor.canvas.next_layer()
    along, across = np.array(places, dtype=float).T
    draw_rod(
        conductor.canvas, rng, Band.of(conductor.rod.place(along, across), radii * conductor.radius_px), metal, lay
    )
