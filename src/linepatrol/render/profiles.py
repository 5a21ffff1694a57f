"""Cross-sections of insulator units, in disc radii.

A profile is a polyline of (distance along the axis, distance from it), walked from the cap end to the pin end with
the solid on the axis side. A unit's origin is the middle of its shell.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.chance import Rng

Material = Literal["glass", "porcelain", "composite"]


@dataclass(frozen=True)
class Profile:
    pitch: float
    shell: Array
    core: Array
    """Cap and pin, or a composite string's sheathed rod."""
    stub: Array
    """The cap and pin with the cement and splinters that a burst shell leaves."""


def random_profile(rng: Rng, material: Material) -> Profile:
    return _sheds(rng) if material == "composite" else _cap_and_pin(rng, material)


def socket_profile(rng: Rng, pitch: float) -> Array:
    """The socket fitting that takes the last pin. It sits where one more cap would, and must not pass for one."""
    radius, length = pitch * rng.uniform(0.12, 0.27), pitch * rng.uniform(0.2, 0.75)
    neck, start = radius * rng.uniform(0.3, 0.9), -pitch * rng.uniform(0.55, 0.85)
    steps = [
        (0, 0),
        (0, 0.8 * radius),
        (0.06, radius),
        (rng.uniform(0.4, 0.9) * length, radius),
        (length, neck),
        (length + 0.25, neck),
    ]
    return np.array([(start + along, across) for along, across in [*steps, (length + 0.25, 0)]])


def eye_profile(rng: Rng, pitch: float) -> Array:
    """The ball and eye that hold the first cap: a lumpy casting, in the place of a unit before the first."""
    steps = np.sort(rng.uniform(-0.9, 0.15, size=5)) * pitch
    radii = rng.uniform(0.07, 0.3, size=5) * pitch
    return np.array([(steps[0] - 0.02, 0), *zip(steps, radii, strict=True), (0.2 * pitch, 0.08), (0.3 * pitch, 0.08)])


def _cap_and_pin(rng: Rng, material: Material) -> Profile:
    # Catalogue units run from 146 mm spacing on a 420 mm shell to 170 mm on a 255 mm one.
    pitch = rng.uniform(0.95, 1.4) if rng.random() < 0.75 else rng.uniform(0.68, 1.0)
    cap_radius = pitch * rng.uniform(0.24, 0.34)
    depth = pitch * rng.uniform(0.24, 0.46)
    top = -depth / 2
    # A deep skirt covers the top of the next cap, so a string's first cap shows longer than the others.
    cap_length = min((pitch - depth) * rng.uniform(0.85, 1.35), 0.82 * pitch)
    socket, shoulder = cap_radius * rng.uniform(0.58, 0.92), rng.uniform(0.25, 0.5)
    pin = rng.uniform(0.06, 0.1)
    cap = [
        (top - cap_length, 0),
        (top - cap_length, 0.75 * socket),
        (top - 0.92 * cap_length, socket),
        (top - (1 - shoulder) * cap_length, socket * rng.uniform(0.92, 1.05)),
        (top - (0.82 - shoulder) * cap_length, max(cap_radius * rng.uniform(0.78, 0.98), socket)),
        (top - 0.1 * cap_length, cap_radius),
        (top - 0.06 * cap_length, cap_radius * rng.uniform(1, 1.12)),
        (top + 0.03, cap_radius * rng.uniform(1, 1.12)),
    ]
    pin_end = [(pitch + top - cap_length + 0.02, pin), (pitch + top - cap_length + 0.02, 0)]
    remnant = cap_radius * rng.uniform(0.45, 1.05)
    reach = max((pitch - cap_length) * rng.uniform(0.1, 0.7), 0.03)
    stub = [*cap, (top + 0.03, remnant), (top + reach, remnant * rng.uniform(0.5, 1)), (top + reach, pin), *pin_end]
    two_skirts = material == "porcelain" and rng.random() < 0.45
    shell = (_skirts if two_skirts else _ribbed)(rng, cap_radius, depth) + np.array([top, 0])
    return Profile(pitch, shell, np.array([*cap, (top + 0.03, pin), *pin_end]), np.array(stub))


def _ribbed(rng: Rng, cap_radius: float, depth: float) -> Array:
    """A dome with concentric ribs beneath."""
    drop, bulge = depth * rng.uniform(0.35, 0.8), rng.uniform(1.2, 3.5)
    share = np.linspace(0, 1, 9)
    dome = np.stack([drop * (0.3 * share + 0.7 * share**bulge), cap_radius + (1 - cap_radius) * share**0.8], axis=1)
    rim = min(drop + rng.uniform(0.05, 0.2), depth)
    share = np.linspace(0, 1, 33)
    ribs = np.cos(np.pi * share * rng.integers(2, 5)) ** 2 * (rng.random() < 0.9)
    roof = 0.07 + drop * (1 - share) ** 2 * 0.8
    tips = np.interp(share, [0, 0.3, 1], [rim, depth, depth * rng.uniform(0.6, 1)])
    underside = np.stack([roof + (tips - roof) * ribs, 0.97 - 0.8 * share], axis=1)
    return np.concatenate([dome, [(rim, 1.0)], underside, [(0.1, 0.1)]])


def _skirts(rng: Rng, cap_radius: float, depth: float) -> Array:
    """Two or three smooth skirts on one body, as used where the air is dirty."""
    count = int(rng.choice([2, 2, 3]))
    step, body = depth / count, cap_radius * rng.uniform(1, 1.5)
    points = [(0.0, cap_radius)]
    for index in range(count):
        radius, start = (1.0 if index == 0 else rng.uniform(0.78, 1)), index * step
        points += [(start, body), (start + 0.45 * step, 0.96 * radius), (start + 0.6 * step, radius)]
        points += [(start + 0.8 * step, 0.97 * radius), (start + 0.7 * step, body)]
    return np.array([*points, (depth, 0.8 * body), (depth, 0.1)])


def _sheds(rng: Rng) -> Profile:
    """One period of a composite string: a large shed and up to three small ones."""
    small = int(rng.choice([0, 1, 1, 2, 3]))
    step, rod, slope = rng.uniform(0.3, 0.62), rng.uniform(0.18, 0.36), rng.uniform(0.08, 0.22)
    small_radius, pitch = rng.uniform(0.58, 0.85), step * (small + 1)
    points = []
    for index, radius in enumerate([1.0] + [small_radius] * small):
        start = index * step - slope / 2
        points += [(start, rod), (start + slope, radius), (start + slope + 0.04, radius), (start + slope + 0.03, rod)]
    core = np.array([(-slope / 2, rod), (pitch, rod)])
    return Profile(pitch, np.array(points), core, core)
