"""Lay out and paint a whole string: its rows of units, with sag and perspective, and its fittings."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from linepatrol.datasets import DiscLabel, StringLabel
from linepatrol.geometry import Array, Band
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, either_sign, heading, quarter_turn, steel_colour
from linepatrol.render.fittings import Holds, draw_fittings, draw_guard
from linepatrol.render.profiles import Material, Profile, eye_profile, random_profile, socket_profile
from linepatrol.render.unit import Look, UnitView
from linepatrol.results import BROKEN_SHELL

_MATERIALS: tuple[Material, ...] = ("glass", "porcelain", "composite")


@dataclass(frozen=True)
class StringDesign:
    """What a string is and how it is seen, apart from its place and size in the picture. Lengths are in disc radii."""

    look: Look
    profile: Profile
    discs: int
    missing: frozenset[tuple[int, int]]
    """(row, disc), both from 0. Disc 0 is at the cap end."""
    tilt_rad: float
    row_offsets: Array
    """(along, across) for each row, from the farthest to the nearest."""
    sag: float = 0
    taper: float = 0
    """How much larger the nearer end is than the middle, as a share."""
    tilt_spread_rad: float = 0
    irregular: bool = False
    """Whether sound units may differ: in colour or in width."""
    damaged: tuple[tuple[int, int, str], ...] = ()
    """(row, disc, kind) of shells that are broken or burnt."""

    @classmethod
    def random(cls, rng: Rng, damage_share: float, tilted_share: float = 0.5, material: Material | None = None) -> Self:
        material = material or _MATERIALS[rng.choice(3, p=[0.53, 0.36, 0.11])]
        profile = random_profile(rng, material)
        discs = int(rng.integers(6, 18) if rng.random() < 0.55 else rng.integers(14, 34))
        if material == "composite":
            discs = int(rng.uniform(12, 45) / profile.pitch)
        tilt = np.radians(
            rng.choice(
                [rng.uniform(0, 22), rng.uniform(10, 62), rng.uniform(55, 76)],
                p=[0.92 - tilted_share, tilted_share, 0.08],
            )
        )
        rows = int(rng.choice([1, 2, 3, 4], p=[0.645, 0.33, 0.01, 0.015]))
        discs = discs + 8 * (rows > 1 and discs < 12)
        spacing = np.array(
            [rng.normal(0, 0.2 + np.sin(tilt)), rng.triangular(0.5 if rows == 2 else 1.3, 1.7, 4.3) * either_sign(rng)]
        )
        missing: set[tuple[int, int]] = set()
        while material != "composite" and rng.random() < (0.3 if missing else damage_share):
            row, run = (
                int(rng.integers(rows)),
                min(int(rng.choice([1, 2, 3, 4, 5], p=[0.6, 0.12, 0.1, 0.09, 0.09])), discs // 2),
            )
            first = int(rng.choice([0, discs - run, int(rng.integers(discs - run + 1))], p=[0.1, 0.13, 0.77]))
            if len(missing) + run <= discs // 2:
                missing |= {(row, first + step) for step in range(run)}
        chipped = np.argwhere(rng.random((rows, discs)) < 0.015 * (material == "porcelain")).tolist()
        return cls(
            Look.random(rng, material),
            profile,
            discs,
            frozenset(missing),
            tilt * either_sign(rng),
            np.outer(np.arange(rows) - (rows - 1) / 2, spacing),
            sag=rng.normal(0, 0.01),
            taper=rng.uniform(0, 0.22) * np.sin(tilt),
            tilt_spread_rad=rng.uniform(0, 0.22) * np.cos(tilt) * (rng.random() < 0.5),
            irregular=material != "composite",
            damaged=tuple((row, disc, BROKEN_SHELL) for row, disc in chipped),
        )

    def mirrored(self) -> Self:
        """The same string with its gaps counted from the other end."""
        return replace(self, missing=frozenset((row, self.discs - 1 - disc) for row, disc in self.missing))

    @property
    def length(self) -> float:
        return float((self.discs - 1) * self.profile.pitch * np.cos(self.tilt_rad))

    @property
    def half_width(self) -> float:
        return float(1 + np.abs(self.row_offsets[:, 1]).max())


@dataclass(frozen=True)
class PaintedString:
    design: StringDesign
    band: Band
    centres_xy: Array
    """Shape (rows, discs, 2)."""
    radii_px: Array
    row_layers: list[int]
    contrast: float
    """How far its pixels differ from what was behind them, on average, out of 255."""

    def label(self, canvas: Canvas) -> StringLabel:
        """Call it last, when all that may hide the string has been painted."""
        across = quarter_turn(self.band.tangents_xy.mean(axis=0))
        rows = []
        for row, (centres, layer) in enumerate(zip(self.centres_xy, self.row_layers, strict=True)):
            probes = centres[:, None] + np.linspace(-0.85, 0.85, 9)[:, None] * across * self.radii_px[:, None, None]
            probes = (
                probes[:, :, None]
                + np.outer([-0.15, 0, 0.15], quarter_turn(across)) * self.band.radius_px / self.design.half_width
            )
            x, y = np.clip(probes, 0, np.subtract(canvas.size_wh, 1)).astype(int).transpose(3, 0, 1, 2)
            hidden = (canvas.layers[y, x] > layer).mean(axis=(1, 2))
            missing = [(row, disc) in self.design.missing for disc in range(self.design.discs)]
            rows.append(list(map(DiscLabel, centres[:, 0], centres[:, 1], self.radii_px, missing, hidden, strict=True)))
        return StringLabel(
            axis=self.band.axis_xy.tolist(),
            radii_px=self.band.radii_px.tolist(),
            rows=rows,
            composite=self.design.look.material == "composite",
            tilt_deg=abs(np.degrees(self.design.tilt_rad)),
        )


def draw_string(
    canvas: Canvas,
    rng: Rng,
    design: StringDesign,
    centre_xy: Array,
    angle_rad: float,
    radius_px: float,
    on_tower: bool = False,
) -> PaintedString:
    """Paint a string whose discs have `radius_px` at its middle, with its pin end towards `angle_rad`.

    A string `on_tower` runs from a crossarm to its conductor. Any other gets random clamps, rings and horns.
    """
    place = np.linspace(-1, 1, design.discs)
    tilts = design.tilt_rad - design.tilt_spread_rad * place
    radii = radius_px * (1 + design.taper * np.sign(design.tilt_rad) * place)
    steps = radii * design.profile.pitch * np.cos(tilts)
    along = np.cumsum(steps) - steps / 2 - steps.sum() / 2
    frame = np.array([heading(angle_rad), quarter_turn(heading(angle_rad))])
    axis = centre_xy + np.stack([along, design.sag * steps.sum() * (1 - place**2) * 2], axis=1) @ frame
    middle = Band(axis, radii * design.half_width)
    tangents = middle.tangents_xy
    normals = tangents[:, ::-1] * [-1, 1]
    centres = np.array([axis + (a * tangents + b * normals) * radii[:, None] for a, b in design.row_offsets])

    hardware = steel_colour(rng) if rng.random() < 0.35 else design.look.bare_cap_rgb * rng.uniform(0.75, 1.15)
    canvas.next_layer()
    for end, sign in ((0, -1), (-1, 1)):
        clearance = steps[end] * (rng.uniform(0.65, 1) if design.look.material != "composite" else 0.5 + sign / 2)
        ends = centres[:, end] + sign * tangents[end] * clearance
        holds: Holds = "anything" if not on_tower else "conductor" if end else "tower"
        draw_fittings(canvas, rng, ends, sign * tangents[end], radii[end], hardware, holds)
    behind = canvas.rgb.copy()
    row_layers = _draw_units(canvas, rng, design, centres, tangents, radii, tilts, hardware)
    contrast = max(cv2.mean(cv2.absdiff(behind, canvas.rgb), (canvas.layers >= row_layers[0]).view(np.uint8)))
    canvas.next_layer()
    for end, sign in ((0, -1), (-1, 1)):
        if not on_tower and rng.random() < 0.22:
            size = radii[end] * design.half_width**0.7
            draw_guard(canvas, rng, axis[end], sign * tangents[end], size, hardware * rng.uniform(0.5, 1.2))

    if not on_tower and rng.random() < 0.16:  # Another string's ring or horn, in front of this one.
        draw_guard(
            canvas,
            rng,
            axis[rng.integers(design.discs)],
            heading(rng.uniform(0, 6.3)),
            radius_px * rng.uniform(0.3, 0.8),
            hardware,
        )

    overhang = np.abs(np.sin(tilts)) + 0.25 * np.cos(tilts) + np.abs(design.row_offsets[:, 0]).max()
    band = middle.extended(radii[0] * overhang[0], radii[-1] * overhang[-1])
    return PaintedString(design, band, centres, radii, row_layers, contrast)


def _draw_units(
    canvas: Canvas,
    rng: Rng,
    design: StringDesign,
    centres: Array,
    tangents: Array,
    radii: Array,
    tilts: Array,
    hardware: Array,
) -> list[int]:
    """Stamp each row from its far end to its near one. Returns the rows' layers."""
    look, profile = design.look, design.profile
    # Tilts within 7° of each other share a sprite.
    keys = np.round((tilts - design.tilt_rad) / 0.12).astype(int)
    views = {key: UnitView(profile, design.tilt_rad + 0.12 * key, float(radii.mean())) for key in set(keys)}
    sound = {key: view.whole(look) for key, view in views.items()}
    odd_look, odd_every = look.recoloured(rng), int(rng.choice([1000, 9, 4], p=[0.86, 0.1, 0.04]))
    socket = views[keys[-1]].metal(socket_profile(rng, profile.pitch), hardware, look)
    eye = views[keys[0]].metal(eye_profile(rng, profile.pitch), hardware, look) if rng.random() < 0.5 else None
    unevenness = rng.uniform(0, 0.07)
    # Against ice and dirt, some strings have one wide shell to every few narrow ones.
    wide_every = int(rng.integers(2, 5))
    narrow = rng.uniform(0.62, 0.85) if rng.random() < 0.09 and design.irregular else 1
    wide = views[0 if 0 in views else keys[0]].whole(odd_look) if narrow < 1 and rng.random() < 0.6 else None
    layers, damaged = [], {(row, disc): kind for row, disc, kind in design.damaged}
    for row, row_centres in enumerate(centres):
        layers.append(canvas.next_layer())
        order = range(-1, design.discs + 1)
        # Side-on, each skirt goes over the next cap.
        for disc in order if design.tilt_rad > 0.15 else reversed(order):
            if disc < 0:
                if eye is not None:
                    canvas.stamp(eye, 2 * row_centres[0] - row_centres[1], tangents[0], radii[0])
                continue
            if disc == design.discs:
                canvas.stamp(socket, 2 * row_centres[-1] - row_centres[-2], tangents[-1], radii[-1])
                continue
            view, sprite, mark = views[keys[disc]], sound[keys[disc]], 0
            if (row, disc) in design.missing:
                sprite = view.metal(profile.stub, look.bare_cap_rgb, look)
            elif kind := damaged.get((row, disc)):
                sprite, mark = (view.broken if kind == BROKEN_SHELL else view.burnt)(rng, look), canvas.next_mark(kind)
            elif wide is not None and disc % wide_every == 0:
                sprite = wide
            elif design.irregular and rng.integers(odd_every) == 0:
                sprite = view.whole(odd_look)
            wobble = tangents[disc] + rng.normal(0, 0.012, size=2)
            canvas.stamp(
                sprite,
                row_centres[disc],
                wobble,
                radii[disc] * (narrow if disc % wide_every else 1),
                gain=1 + rng.normal(0, unevenness),
                mark=mark,
            )
    return layers
