"""What air, lens and sensor do to a picture. Training applies the same to real photos."""

import cv2
import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.chance import Rng, heading


def blur(rng: Rng, rgb: Array, sigma_px: float) -> Array:
    """Defocus, or motion along a random direction."""
    if sigma_px < 0.9 or rng.random() < 0.7:
        return cv2.GaussianBlur(rgb, (0, 0), sigma_px)
    half = int(np.ceil(2 * sigma_px))
    kernel = np.zeros((2 * half + 1, 2 * half + 1), dtype=np.float32)
    reach = heading(rng.normal(0, 0.5)) * half
    cv2.line(kernel, np.rint(half - reach).astype(int).tolist(), np.rint(half + reach).astype(int).tolist(), (1,))
    return cv2.GaussianBlur(cv2.filter2D(rgb, -1, kernel / kernel.sum()), (0, 0), 0.5)


def expose(rng: Rng, rgb: Array) -> Array:
    """White balance, saturation, exposure, haze, dusk, in-camera sharpening and noise."""
    saturation = rng.uniform(0.55, 1.35) if rng.random() < 0.96 else 0
    mix = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.02, size=(3, 3))
    haze = rng.uniform(0, 0.7) * (rng.random() < 0.35)
    dusk = rng.uniform(0.3, 0.7) if rng.random() < 0.08 and not haze else 1
    gain = np.exp(rng.normal(0, 0.18)) * (1 - haze) * dusk
    rgb = cv2.transform(rgb, np.column_stack([mix * gain, np.full(3, haze * rng.uniform(110, 230))]))
    rgb = cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.18))).astype(np.uint8))
    if rng.random() < 0.35:
        amount = rng.uniform(0.3, 1.3)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.8, 1.5)), -amount, 0)
    if rng.random() < 0.5:
        reach = int(rng.integers(2, 10) * (1 - haze)) + 1
        noise = rng.integers(0, 2 * reach + 1, size=rgb.shape[:2], dtype=np.uint8)
        rgb = cv2.addWeighted(rgb, 1, cv2.merge([noise] * 3), 1, -reach)
    return rgb


def weather(rng: Rng, rgb: Array) -> Array:
    """Blotches of dirt and shade over everything, so that no painted surface is perfectly even."""
    height, width = rgb.shape[:2]
    light = np.full((height, width), 128, dtype=np.float32)
    for cell_px, strength in ((int(rng.integers(25, 90)), 20), (int(rng.integers(2, 7)), 9)):
        grid = rng.standard_normal((height // cell_px + 2, width // cell_px + 2), dtype=np.float32)
        light += cv2.resize(grid, (width, height)) * np.float32(strength * rng.random())
    return cv2.multiply(rgb, cv2.merge([cv2.convertScaleAbs(light)] * 3), scale=1 / 128)
