"""Shade anything long and round, pixel by pixel: a stranded conductor, a loose strand, a sleeve or a twig."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from linepatrol.geometry import Array, Band
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, colour, either_sign, log_uniform, wavering


@dataclass(frozen=True)
class Metal:
    """A surface in its light. The sun's direction is in the picture's frame, with z towards the camera."""

    rgb: Array
    sun_xyz: Array
    sun: float
    ambient: float
    gloss: float
    shininess: float

    @classmethod
    def random(cls, rng: Rng) -> Self:
        """New or weathered aluminium, sooty, rusty steel, black against the light, or glaring white."""
        rgb = (
            colour(rng, (0, 1), (0, 0.07), (0.6, 1)),
            colour(rng, (0.5, 0.7), (0, 0.2), (0.3, 0.8)),
            colour(rng, (0, 0.14), (0.03, 0.25), (0.3, 0.8)),
            colour(rng, (0, 1), (0, 0.2), (0.12, 0.35)),
            colour(rng, (0, 1), (0, 0.3), (0.01, 0.12)),
            colour(rng, (0, 1), (0, 0.06), (1, 1.5)),
        )[rng.choice(6, p=[0.27, 0.2, 0.18, 0.17, 0.08, 0.1])]
        sun, overcast = rng.normal(size=3) * (1, 1, 0.5) + (0, 0, 0.7), rng.random() < 0.45
        return cls(
            rgb,
            sun / np.linalg.norm(sun),
            sun=rng.uniform(0.05, 0.3) if overcast else rng.uniform(0.4, 1),
            ambient=rng.uniform(0.7, 1.1) if overcast else rng.uniform(0.25, 0.8),
            gloss=rng.uniform(0, 0.9) ** 2 * min(4 * rgb.mean(), 1),
            shininess=log_uniform(rng, 5, 60),
        )

    def lit(self, normal_xyz: Array, rgb: Array | None = None) -> Array:
        halfway = self.sun_xyz + np.array([0, 0, 1])
        highlight = np.maximum(normal_xyz @ (halfway / np.linalg.norm(halfway)), 0) ** self.shininess
        light = self.ambient * (0.7 + 0.3 * normal_xyz[:, 2]) + self.sun * np.maximum(normal_xyz @ self.sun_xyz, 0)
        return np.asarray((self.rgb if rgb is None else rgb) * light[:, None] + (self.gloss * highlight)[:, None])


@dataclass(frozen=True)
class Lay:
    """How the outer strands are wound."""

    strands: int
    turn: float
    """The length of one turn, in diameters. Its sign is the hand."""
    groove: float
    """How dark it is between two strands."""
    shades: Array
    wires: int = 1
    """How many wires show across each strand: more than one in a steel rope."""
    relief: float = 1
    """How much of the strands' shape shows."""

    @classmethod
    def random(cls, rng: Rng) -> Self:
        strands = int(rng.choice([6, 10, 12, 16, 18, 24], p=[0.2, 0.1, 0.2, 0.2, 0.2, 0.1]))
        wires = int(rng.integers(3, 7)) if strands == 6 and rng.random() < 0.5 else 1
        # Standards ask for 10 to 14 diameters. A slanting view shortens that.
        turn = either_sign(rng) * rng.uniform(5.5, 15)
        # Dirt, glare and a camera's noise reduction often leave a conductor looking smooth.
        relief = rng.uniform(0, 0.3) if rng.random() < 0.3 else 1
        shades = 1 + rng.normal(0, rng.uniform(0, 0.1) * relief, strands)
        return cls(strands, turn, rng.uniform(0.2, 0.85), shades, wires, relief)

    @property
    def strand_radius(self) -> float:
        """In conductor radii."""
        return float(np.pi / (self.strands + np.pi) / self.wires**0.7)

    def phase(self, along: Array | float, angle_rad: Array | float) -> Array:
        """The strand at a place, counted round the conductor, with its fraction. `along` is in radii."""
        return np.asarray(self.strands * (angle_rad / (2 * np.pi) + along / (2 * self.turn)))


@dataclass(frozen=True)
class Rod:
    """A painted rod's pixels, each with its place on the surface."""

    band: Band
    layer: int
    pixels_yx: tuple[Array, Array]
    along: Array
    """In radii from its start."""
    angle_rad: Array
    """Round the axis, from the line that faces the camera."""
    cover: Array
    normal_xyz: Array

    def tint(self, canvas: Canvas, rgb: Array, share: Array) -> None:
        share = (share * self.cover * (canvas.layers[self.pixels_yx] == self.layer))[:, None]
        canvas.rgb[self.pixels_yx] = np.clip(canvas.rgb[self.pixels_yx] * (1 - share) + 255 * rgb * share, 0, 255)

    def place(self, along: Array, across: Array) -> Array:
        """Points in the picture, from distances in radii."""
        points, tangents, radii = self.band.at(along * self.band.radius_px)
        return np.asarray(points + tangents[:, ::-1] * (-1, 1) * (across * radii)[:, None])


def draw_rod(canvas: Canvas, rng: Rng, band: Band, metal: Metal, lay: Lay | None = None) -> Rod:
    """Paint on the present layer. The band must not turn back on itself."""
    ys, xs = _pixels_near(band, canvas.size_wh)
    along_px, across_px = band.locate(np.stack([xs, ys], axis=1) + 0.5)
    _, tangents, radii = band.at(along_px)
    along, sine = along_px / band.radius_px, np.clip(across_px / np.maximum(radii, 0.8), -0.97, 0.97)
    angle = np.arcsin(sine)
    tilt, shade, edge = angle, 1 + rng.uniform(0, 0.13) * wavering(rng, along / 5), radii
    if lay is not None and band.radius_px > 1.5:
        phase = lay.phase(along, angle)
        spacing_px = 2 * np.pi * radii * np.cos(angle) / lay.strands
        windings = [(phase, spacing_px)]
        if lay.wires > 1:
            windings.append((lay.wires * lay.strands * angle / 6.3 + 0.37 * np.floor(phase), spacing_px / lay.wires))
        for winding, spacing in windings:
            off_crown, resolved = 2 * (winding % 1) - 1, np.clip((spacing - 1.3) / 2.5, 0, 1) * lay.relief
            tilt = tilt + 0.8 * off_crown * resolved
            groove = 0.3 * (1 - resolved) + resolved * np.abs(off_crown) ** np.clip(spacing / 2.5, 1.5, 5)
            shade = shade * (1.1 - lay.groove * groove)
        strand = np.floor(phase).astype(int)
        grain = rng.uniform(0, 0.12) * lay.relief * wavering(rng, along * log_uniform(rng, 0.3, 3) + 7.3 * strand)
        grain = grain + log_uniform(rng, 0.01, 0.25) * lay.relief * rng.standard_normal(len(along))
        shade = shade * (lay.shades[strand % lay.strands] + grain)
        edge = radii * (1 - 0.25 * lay.strand_radius * (2 * (lay.phase(along, 1.57 * np.sign(sine)) % 1) - 1) ** 2)
    cover = np.clip(edge - np.abs(across_px) + 0.5, 0, np.minimum(2 * radii, 1))
    cover *= np.clip(np.minimum(along_px, band.length_px - along_px) + 0.5, 0, 1)
    normal = np.column_stack([tangents[:, ::-1] * (-1, 1) * np.sin(tilt)[:, None], np.cos(tilt)])
    rgb = np.clip(metal.lit(normal) * shade[:, None], 0, 1)
    canvas.rgb[ys, xs] = canvas.rgb[ys, xs] * (1 - cover[:, None]) + 255 * rgb * cover[:, None]
    canvas.layers[ys[cover > 0.3], xs[cover > 0.3]] = canvas.layer
    return Rod(band, canvas.layer, (ys, xs), along, angle, cover, normal)


def _pixels_near(band: Band, size_wh: tuple[int, int]) -> tuple[Array, Array]:
    polygon = Band(band.axis_xy, band.radii_px + 1.5).polygon()
    corner = np.clip(polygon.min(axis=0), 0, size_wh).astype(int)
    width, height = np.clip(polygon.max(axis=0) + 1, 0, size_wh).astype(int) - corner
    mask = np.zeros((height + 1, width + 1), dtype=np.uint8)
    cv2.fillPoly(mask, [(polygon - corner).astype(np.int32)], (1,))
    ys, xs = np.nonzero(mask[:-1, :-1].view(bool))
    return ys + corner[1], xs + corner[0]
