"""A piece of a strip, cut as carelessly as the finder might, and mirrored at random."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linepatrol.geometry import Array, Band, Strip
from linepatrol.render.chance import Rng


@dataclass(frozen=True)
class Window:
    strip: Strip
    mirrored: bool

    @classmethod
    def cut(
        cls, rng: Rng, band: Band, size_wh: tuple[int, int], radius: float, wobble: float, focus_xy: Array | None
    ) -> Self:
        """The band's half-width becomes `radius`, and its axis strays by about `wobble` times that."""
        width, height = size_wh
        band = band.between(0, band.length_px)
        band = band if rng.random() < 0.5 else band.reversed()
        bends = np.vander(np.linspace(-1, 1, len(band.axis_xy)), 3) @ rng.normal(0, wobble, size=3)
        sideways = band.tangents_xy[:, ::-1] * (-1, 1) * (bends * band.radii_px)[:, None]
        band = Band(band.axis_xy + sideways, band.radii_px)
        step_px = band.radius_px / radius * np.exp(rng.normal(0, 0.12))
        reach = min(0.25 * width * step_px, band.length_px / 2)
        middle = rng.uniform(reach, band.length_px - reach + 1e-6) + rng.normal(0, 0.08 * width) * step_px
        if focus_xy is not None:
            middle = band.locate(focus_xy[None])[0][0] + rng.uniform(-0.27, 0.27) * width * step_px
        return cls(
            Strip(band, middle + (np.arange(width + 1) - width / 2) * step_px, height, radius), rng.random() < 0.5
        )

    def oriented(self, pixels: Array) -> Array:
        return pixels[::-1] if self.mirrored else pixels

    def place(self, points_xy: Array) -> Array:
        placed = self.strip.from_photo(points_xy)
        return placed * (1, -1) + (0, self.strip.height) if self.mirrored else placed

    def span(self, band: Band) -> tuple[float, float]:
        start, end = sorted(self.place(band.axis_xy[[0, -1]])[:, 0])
        return start, end
