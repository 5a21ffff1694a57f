"""A conductor with its damage. Places along it are in its own radii."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from linepatrol.geometry import Array, Band
from linepatrol.render.canvas import Canvas
from linepatrol.render.chance import Rng, colour, either_sign, heading, log_uniform, quarter_turn, wavering
from linepatrol.render.rods import Lay, Metal, Rod, draw_rod
from linepatrol.results import BROKEN_STRAND, SURFACE_DAMAGE

Surface = Literal["burn", "scratch", "abrasion", "corrosion"]
SURFACES: tuple[Surface, ...] = ("burn", "scratch", "abrasion", "corrosion")
_MIN_CONTRAST = 18
_LONG_BREAK_PX = 100
_STEPS = np.linspace(0, 1, 9)


def span(
    centre_xy: Array, angle_rad: float, length_px: float, radius_px: float, sag: float = 0, taper: float = 0
) -> Band:
    """A length of hanging wire. `sag` is a share of its length, and `taper` how much wider one end is."""
    place = np.linspace(-1, 1, 25)
    frame = np.array([heading(angle_rad), quarter_turn(heading(angle_rad))]) * length_px
    return Band(centre_xy + np.stack([place / 2, -sag * place**2], axis=1) @ frame, radius_px * (1 + taper * place))


@dataclass(frozen=True)
class Conductor:
    canvas: Canvas
    rod: Rod
    metal: Metal
    lay: Lay

    @classmethod
    def draw(cls, canvas: Canvas, rng: Rng, band: Band, metal: Metal, lay: Lay) -> Self:
        canvas.next_layer()
        canvas.conductors.append(band)
        return cls(canvas, draw_rod(canvas, rng, band, metal, lay), metal, lay)

    @classmethod
    def draw_if_visible(cls, canvas: Canvas, rng: Rng, band: Band, metal: Metal, lay: Lay) -> Self | None:
        """A label on what nobody could see teaches a network to find conductors in anything."""
        rgb, layers = canvas.rgb.copy(), canvas.layers.copy()
        conductor = cls.draw(canvas, rng, band, metal, lay)
        pixels, cover = conductor.rod.pixels_yx, conductor.rod.cover
        change = np.abs(canvas.rgb[pixels] - rgb[pixels].astype(np.float32)).sum() / 3
        if change > _MIN_CONTRAST * max(cover.sum(), 1) * max(1, 1.2 / band.radius_px):
            return conductor
        canvas.rgb, canvas.layers = rgb, layers
        canvas.conductors.pop()
        return None

    @property
    def radius_px(self) -> float:
        return self.rod.band.radius_px

    @property
    def length(self) -> float:
        return self.rod.band.length_px / self.radius_px

    def in_skin(self, skin_rgb: Array) -> Self:
        """Repaint it with a strip of a real conductor. What is added to it afterwards takes that colour."""
        rod, (height, width) = self.rod, skin_rgb.shape[:2]
        rows = np.clip((1 + np.sin(rod.angle_rad)) * height / 2 - 0.5, 0, height - 1)
        columns = np.clip(rod.along * self.radius_px, 0, width - 1).astype(int)
        above, share = rows.astype(int), rows[:, None] % 1
        rgb = skin_rgb[above, columns] * (1 - share) + skin_rgb[np.minimum(above + 1, height - 1), columns] * share
        rod.tint(self.canvas, rgb, np.ones(len(rows)))
        light = self.metal.ambient + 0.6 * self.metal.sun
        return replace(self, metal=replace(self.metal, rgb=1.1 * skin_rgb.mean(axis=(0, 1)) / light))

    def break_strands(self, rng: Rng, at: float, length: float) -> None:
        """Strands part at `at`, and spring out of their grooves over about `length`.

        A long break has a label for each side's loose ends, anchored where they leave the conductor.
        """
        side, long = either_sign(rng), length * self.radius_px > _LONG_BREAK_PX
        # Over a short length, ends that lift towards the camera show only on a conductor whose strands do.
        face_on = length < 4 and self.lay.strand_radius * self.lay.relief * self.radius_px > 1.6 and rng.random() < 0.5
        angle = rng.uniform(-0.8, 0.8) if face_on else side * rng.uniform(0.6, 1.4)
        ways, mark = (1, -1) if rng.random() < 0.65 else (either_sign(rng),), 0
        for way in ways:
            reach = length / len(ways) * rng.uniform(0.75, 1)
            root = at - way * reach
            if long or not mark:
                anchor = self.rod.place(np.array([root + way * 0.2 * reach]), np.array([side]))[0]
                mark = self.canvas.next_mark(BROKEN_STRAND, anchor if long else None)
            for _ in range(rng.choice([1, 2, 3, 4], p=[0.42, 0.3, 0.2, 0.08])):
                own_angle, start = angle + rng.normal(0, 0.3), root + rng.normal(0, 0.04 * reach)
                if not long or rng.random() < 0.5:
                    self._empty_groove(start + way * reach / 2, own_angle, reach / 2, mark)
                lift = max(reach * log_uniform(rng, 0.1, 0.7), 0.45 + 2 / self.radius_px)
                across = np.sin(np.clip(own_angle + way * np.pi * reach / self.lay.turn * 0.5, -1.3, 1.3))
                across = side * rng.uniform(0, 0.9) if long else across
                tip = np.sin(own_angle) + side * rng.uniform(0.15, 0.5) if face_on else side * (0.85 + min(lift, 7))
                bend = _STEPS ** rng.uniform(0.6, 1.5 if long else 2.2) + rng.normal(0, 0.05) * np.sin(6.3 * _STEPS)
                along = start + way * reach * rng.uniform(0.6, 0.95) * _STEPS
                self._loose_strand(rng, along, across + (tip - across) * bend, mark)
            if rng.random() < (0.5 if long else 0.2):
                side, angle = -side, -angle

    def lift_strands(self, rng: Rng, at: float, length: float) -> None:
        """Strands that are still whole bow out of the lay."""
        mark, side = self.canvas.next_mark(BROKEN_STRAND), either_sign(rng)
        for _ in range(rng.integers(1, 4)):
            start, end = rng.uniform(-0.2, 0.9, size=2)
            chord, bow = start + (end - start) * _STEPS, np.sin(np.pi * _STEPS)
            height = 1 + self.lay.strand_radius + 1.2 / self.radius_px + log_uniform(rng, 0.1, 0.09 * length + 0.1)
            along = at + (_STEPS - 0.5) * length * rng.uniform(0.8, 1)
            self._empty_groove(at, side * 0.9, length / 2.5, mark)
            self._loose_strand(rng, along, side * (chord + (height - chord[4]) * bow), mark)

    def damage_surface(self, rng: Rng, at: float, kind: Surface) -> None:
        rod, least = self.rod, 3.5 / self.radius_px
        along, across = rod.along - at, rod.angle_rad - rng.uniform(-0.7, 0.7)
        half_length = max(log_uniform(rng, 0.45, 1.8 if kind == "burn" else 3.2), 1.5 * least)
        half_width = max(min(rng.uniform(0.35, 1.3), 1.3 * half_length), least)
        near = np.abs(along) < 2 * half_length + 1

        def mottle(frequency: float) -> Array:
            waves = np.stack([along[near], across[near]], axis=1) @ rng.normal(0, frequency, size=(2, 8))
            noise = np.zeros_like(along)
            noise[near] = np.sin(waves + rng.uniform(0, 6.3, size=8)).sum(axis=1) / 2
            return noise

        slant = across + along * rng.normal(0, 0.25) * half_width / half_length
        depth = 1 - np.hypot(along / half_length, slant / half_width) + rng.uniform(0.05, 0.2) * mottle(3 / half_width)
        fine, bright = mottle(min(14, self.radius_px / 2)), self.metal.rgb.mean() > 0.45
        share = np.clip(depth * log_uniform(rng, 4, 15) + 0.5, 0, 1)
        if kind == "burn":
            soot = colour(rng, (0.03, 0.14), (0, 0.5), (0.03, 0.3))
            rod.tint(self.canvas, soot, np.clip(4 * depth + 0.6, 0, 1) * rng.uniform(0.45, 0.95))
            lumps = np.column_stack([mottle(5), mottle(5), np.full_like(along, 1.3)])
            molten = replace(self.metal, gloss=rng.uniform(0.5, 1.3), shininess=rng.uniform(6, 25))
            rgb = molten.lit(lumps / np.linalg.norm(lumps, axis=1, keepdims=True), np.full(3, rng.uniform(0.1, 0.65)))
            share = np.clip(8 * (depth - rng.uniform(0, 0.4) + 0.1 * fine), 0, 1)
        elif kind == "corrosion":
            rust = rng.random() < 0.75 or bright
            crust = (
                colour(rng, (0.02, 0.1), (0.45, 0.8), (0.25, 0.65))
                if rust
                else colour(rng, (0.1, 0.4), (0, 0.12), (0.8, 1))
            )
            rgb, share = crust * (1 + 0.25 * fine[:, None]), share * np.clip(0.8 + 0.2 * fine, 0, 1)
        else:  # Metal is worn flat or scored, which wipes out the grooves.
            worn = rng.uniform(0.8, 1.1) if not bright or rng.random() < 0.4 else rng.uniform(0.15, 0.45)
            scores = wavering(rng, (across + along * rng.normal(0, 0.8)) * min(12, self.radius_px / 2))
            rgb = (worn + (0.3 if kind == "scratch" else 0.1) * scores + 0.08 * fine)[:, None] * np.ones(3)
        before = self.canvas.rgb[rod.pixels_yx].astype(float)
        rod.tint(self.canvas, np.clip(rgb, 0, 1), share * near)
        marked = (depth > 0) & (rod.cover > 0.5) & near
        if kind != "burn" and marked.any() and np.abs(self.canvas.rgb[rod.pixels_yx] - before)[marked].mean() < 25:
            self.canvas.rgb[rod.pixels_yx] = before  # Nobody could see it.
            return
        self._mark(rod, marked, self.canvas.next_mark(SURFACE_DAMAGE))

    def weather(self, rng: Rng) -> None:
        """What a sound conductor shows too: shadows across it, soft stains, and glints on its strands."""
        rod = self.rod
        while rng.random() < 0.25:
            distance = np.abs(
                rod.along + rng.normal(0, 1) * np.sin(rod.angle_rad) - rng.uniform(0.3, 0.7) * self.length
            )
            edge = (log_uniform(rng, 0.4, 10) - distance) * log_uniform(rng, 0.5, 5)
            rod.tint(self.canvas, np.zeros(3), np.clip(edge, 0, 1) * rng.uniform(0.2, 0.65))
        if rng.random() < 0.35:
            phase = self.lay.phase(rod.along, rod.angle_rad)
            line = np.exp(-(((rod.angle_rad - rng.uniform(-0.7, 0.7)) / rng.uniform(0.12, 0.5)) ** 2))
            patches = np.clip(wavering(rng, rod.along / log_uniform(rng, 1, 12)) + rng.uniform(-0.8, 1), 0, 1)
            rod.tint(self.canvas, np.ones(3), line * patches * np.sin(np.pi * phase) ** 2)

    def _empty_groove(self, at: float, angle_rad: float, reach: float, mark: int) -> None:
        rod, lay = self.rod, self.lay
        off_strand = np.abs(lay.phase(rod.along, rod.angle_rad) - np.floor(lay.phase(at, angle_rad)) - 0.5)
        groove = np.clip(4 * (0.55 / lay.wires - off_strand) + 0.3, 0, 1) * (np.abs(rod.along - at) < reach)
        rod.tint(self.canvas, 0.15 * self.metal.rgb, 0.75 * groove)
        self._mark(rod, (groove > 0.5) & (rod.cover > 0.5), mark)

    def _loose_strand(self, rng: Rng, along: Array, across: Array, mark: int) -> None:
        radius_px = max(self.lay.strand_radius * self.radius_px, 0.6)
        points = self.rod.place(along, across)
        shadow = Band.of(points - self.metal.sun_xyz[:2] * 2 * radius_px, 1.3 * radius_px)
        near = np.abs(self.rod.along - along.mean()) < np.ptp(along)
        shaded = np.zeros_like(near)
        shaded[near] = shadow.covers(np.stack(self.rod.pixels_yx[::-1], axis=1)[near] + 0.5)
        self.rod.tint(self.canvas, np.zeros(3), 0.45 * shaded)
        metal = replace(self.metal, rgb=self.metal.rgb * rng.uniform(0.8, 1.15))
        strand = draw_rod(self.canvas, rng, Band.of(points, radius_px), metal)
        self._mark(strand, strand.cover > 0.3, mark)

    def _mark(self, rod: Rod, where: Array, mark: int) -> None:
        self.canvas.marks[rod.pixels_yx[0][where], rod.pixels_yx[1][where]] = mark
