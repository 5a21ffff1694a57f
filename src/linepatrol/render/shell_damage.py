"""What happens to a porcelain shell short of losing it: a piece breaks off, or an arc burns its glaze."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.chance import Rng, colour, log_uniform

_KNOTS_RAD = np.linspace(-np.pi, np.pi, 24, endpoint=False)


@dataclass(frozen=True)
class Fracture:
    """A jagged line across the shell, beyond which it is gone. The unglazed body shows along it."""

    limits: Array
    """How far from the axis the shell still reaches, all round it, in disc radii."""
    flakes: Array
    """How much glaze has come off with it."""
    body_rgb: Array

    @classmethod
    def random(cls, rng: Rng) -> Self:
        limits = np.full(len(_KNOTS_RAD), 3.0)
        for _ in range(rng.choice([1, 2, 3], p=[0.55, 0.3, 0.15])):
            facing = np.cos(_KNOTS_RAD - rng.uniform(-0.3, np.pi + 0.3))
            limits = np.minimum(limits, rng.uniform(0.35, 0.88) / np.maximum(facing, 0.1))
        jagged = np.maximum(limits * (1 + rng.normal(0, rng.uniform(0.02, 0.11), len(limits))), 0.36)
        flakes = rng.uniform(0.03, 0.16) * rng.uniform(0.3, 1.7, len(limits))
        return cls(jagged, flakes, colour(rng, (0.05, 0.15), (0, 0.12), (0.88, 1)))

    def limit(self, angle_rad: Array) -> Array:
        return np.asarray(np.interp(angle_rad, _KNOTS_RAD, self.limits, period=2 * np.pi))

    def bares(self, radius: Array, angle_rad: Array) -> Array:
        limit = self.limit(angle_rad)
        return (limit < 1.02) & (radius > limit - np.interp(angle_rad, _KNOTS_RAD, self.flakes, period=2 * np.pi))


def burn(rng: Rng, position_xyz: Array, glaze_rgb: Array) -> tuple[Array, Array]:
    """An arc's mark somewhere on these points of a shell: the colour of each, and whether it is marked."""
    flat = position_xyz[:, 1:]
    outer = np.flatnonzero(np.hypot(*flat.T) > 0.55)
    centre = flat[rng.choice(outer)]
    outward = centre / np.hypot(*centre)
    along, across = (flat - centre) @ outward, (flat - centre) @ (-outward[1], outward[0])

    def ripple(frequency: float) -> Array:
        waves = np.sin(flat @ rng.normal(0, frequency, size=(2, 5)) + rng.uniform(0, 6.3, size=5))
        return np.asarray(waves.mean(axis=1))

    width = log_uniform(rng, 0.11, 0.4) * np.maximum(1 + rng.uniform(0, 2) * along, 0.3)
    depth = 1 - np.hypot(along / rng.uniform(0.2, 0.5), across / width) + rng.uniform(0.1, 0.5) * ripple(9)
    cover = np.clip(depth * log_uniform(rng, 2.5, 12), 0, 1)[:, None]
    if rng.random() < 0.6:  # The glaze has melted and run thin, so the pale body shines through.
        dark = glaze_rgb.mean() < 0.5
        thin = colour(rng, (0.05, 0.12), (0.3, 0.7) if dark else (0.08, 0.3), (0.6, 1) if dark else (0.55, 0.8))
        return glaze_rgb + (thin - glaze_rgb) * cover * rng.uniform(0.55, 1), depth > 0.05
    soot, bare = colour(rng, (0.05, 0.12), (0.1, 0.6), (0.12, 0.5)), colour(rng, (0.05, 0.15), (0, 0.2), (0.8, 1))
    blistered = np.clip(10 * (depth * rng.uniform(-0.5, 1) + ripple(22) - 0.1), 0, 1)[:, None]
    return glaze_rgb + (soot + (bare - soot) * blistered - glaze_rgb) * cover, depth > 0.05
