"""Random draws that the renderer shares."""

import colorsys

import numpy as np

from linepatrol.geometry import Array

Rng = np.random.Generator
Range = tuple[float, float]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def either_sign(rng: Rng) -> int:
    return 1 if rng.random() < 0.5 else -1


def colour(rng: Rng, hue: Range, saturation: Range, value: Range) -> Array:
    """RGB from 0 to 1. The hue is in turns, and may wrap below 0."""
    return np.array(colorsys.hsv_to_rgb(rng.uniform(*hue) % 1, rng.uniform(*saturation), rng.uniform(*value)))


def steel_colour(rng: Rng) -> Array:
    """Galvanised, weathered dark, rusty, or now and then painted."""
    roll = rng.random()
    if roll < 0.55:
        return colour(rng, (0.5, 0.7), (0, 0.15), (0.45, 0.95))
    if roll < 0.72:
        return colour(rng, (0, 1), (0, 0.2), (0.08, 0.4))
    if roll < 0.94:
        return colour(rng, (-0.06, 0.09), (0.1, 0.45), (0.15, 0.7))
    return colour(rng, (0, 1), (0.2, 0.6), (0.4, 0.9))


def heading(angle_rad: float | Array) -> Array:
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def quarter_turn(vector_xy: Array) -> Array:
    return np.array([-vector_xy[1], vector_xy[0]])


def wavering(rng: Rng, places: Array) -> Array:
    """Noise with a deviation of about 1, which changes over a distance of about 1."""
    return np.asarray(np.interp(places % 64, np.arange(65), np.resize(rng.normal(0, 1.2, size=64), 65)))
