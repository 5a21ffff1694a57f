"""Shade one unit, a surface of revolution, into a sprite that is stamped along its string."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from linepatrol.geometry import Array
from linepatrol.render.chance import Rng, colour, log_uniform, steel_colour
from linepatrol.render.profiles import Material, Profile
from linepatrol.render.shell_damage import Fracture, burn

_MAX_SHADED_RADIUS_PX = 48
_HALF_WIDTH, _HALF_HEIGHT = 1.3, 1.05  # Of a sprite, in disc radii; composite periods add their pitch to the width.


class Sprite(NamedTuple):
    rgba: Array
    """Premultiplied, from 0 to 1. The unit's origin is in the middle and its axis points right."""
    radius_px: float
    damage: Array | None = None
    """From 0 to 1, where the unit is damaged."""


@dataclass(frozen=True)
class Look:
    """Material and light. Directions are in the sprite's frame, with z towards the camera."""

    material: Material
    shell_rgb: Array
    cap_rgb: Array
    bare_cap_rgb: Array
    sun_xyz: Array
    sky_xyz: Array
    sun: float
    ambient: float
    gloss: float
    shininess: float
    opacity: float
    recess: float
    """How much less of the sky is seen deep between two opaque shells than at their rims."""
    pin_shade: float
    """Pins are darker than caps: rusty, greased or in shadow."""
    streak: tuple[float, float, float]
    """Sunlight that a glass string scatters back in a line along it: its place across, its width and its strength."""
    marks: Array
    """Dark spots on the cap, such as its socket's slot and its pin: (along, across, radius)."""
    rings: Array
    """Brightness from the axis to the rim: the light that a glass shell's ribs gather, or dirt on porcelain."""

    @classmethod
    def random(cls, rng: Rng, material: Material) -> Self:
        shell, cap = _shell_colour(rng, material), steel_colour(rng)
        if material == "composite":
            cap = shell * rng.uniform(0.7, 1.1)
        elif rng.random() < 0.5:
            cap = colour(rng, (0, 1), (0, 0.1), (0.5, 0.92))
        tint = rng.uniform(0, 0.8) * (material == "glass" or rng.random() < 0.3)
        tinted = cap * (1 - tint) + tint * cap.mean() * (shell + np.array([0, 0, rng.uniform(0, 0.15)])) / shell.mean()
        sun, sky = rng.normal(size=3) + np.array([0, 0, 0.6]), rng.normal(size=3) + np.array([0, 0, 1.0])
        overcast = rng.random() < 0.4
        contrast = rng.uniform(0.08, 0.4) if material == "glass" else rng.uniform(0, 0.08)
        return cls(
            material,
            shell,
            tinted,
            (tinted if rng.random() < 0.55 else cap) * rng.uniform(0.9, 1.15),
            sun / np.linalg.norm(sun),
            sky / np.linalg.norm(sky),
            sun=rng.uniform(0, 0.25) if overcast else rng.uniform(0.35, 1.1),
            ambient=rng.uniform(0.8, 1.15) if overcast else rng.uniform(0.35, 0.95),
            gloss=rng.uniform(0, 0.15) if material == "composite" else rng.uniform(0.05, 1),
            shininess=log_uniform(rng, 6, 80),
            opacity=rng.uniform(0.3, 0.92) if material == "glass" else 1.0,
            recess=rng.uniform(0.25, 0.95),
            pin_shade=rng.uniform(0.15, 1),
            streak=(rng.normal(0, 0.3), rng.uniform(0.12, 0.45), rng.uniform(0.15, 0.8) * (rng.random() < 0.4)),
            marks=rng.uniform((-0.75, -0.2, 0.04), (-0.4, 0.2, 0.11), size=(rng.integers(3), 3)),
            rings=1 + contrast * rng.uniform(-1.3, 1.3, size=rng.integers(7, 24)),
        )

    def recoloured(self, rng: Rng) -> Self:
        """A replacement disc of another make."""
        return replace(self, shell_rgb=_shell_colour(rng, "glass" if rng.random() < 0.3 else "porcelain"))


class _Surface(NamedTuple):
    """The visible point of a surface at each pixel that it covers."""

    pixel: Array
    depth: Array
    normal_xyz: Array
    position_xyz: Array
    """In the unit's own frame, with x along the axis."""


class UnitView:
    """A profile at one tilt and size. A positive tilt turns the pin end towards the camera."""

    def __init__(self, profile: Profile, tilt_rad: float, radius_px: float) -> None:
        self._profile, self._radius_px = profile, min(max(radius_px, 2.0), _MAX_SHADED_RADIUS_PX)
        self._scale = min(2 * self._radius_px, max(self._radius_px, 36))
        half_width = _HALF_WIDTH + (profile.pitch if profile.stub is profile.core else 0)
        self._size_hw = (int(2 * _HALF_HEIGHT * self._scale) + 2, int(2 * half_width * self._scale) + 2)
        cos, sin = np.cos(tilt_rad), np.sin(tilt_rad)
        self._to_camera = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], dtype=np.float32)
        self._core, self._shell = self._project(profile.core), self._project(profile.shell)

    def whole(self, look: Look) -> Sprite:
        return self._unit(look, self._shell, look.shell_rgb)

    def broken(self, rng: Rng, look: Look) -> Sprite:
        fracture = Fracture.random(rng)
        shell = self._project(self._profile.shell, fracture)
        _, y, z = shell.position_xyz.T
        bare = fracture.bares(np.hypot(y, z), np.arctan2(z, y))
        return self._unit(look, shell, np.where(bare[:, None], 1.15 * fracture.body_rgb, look.shell_rgb), bare)

    def burnt(self, rng: Rng, look: Look) -> Sprite:
        return self._unit(look, self._shell, *burn(rng, self._shell.position_xyz, look.shell_rgb))

    def _unit(self, look: Look, shell: _Surface, shell_rgb: Array, damaged: Array | None = None) -> Sprite:
        rgba, depth = self._blank(), np.full(self._size_hw[0] * self._size_hw[1], -9.0)
        rgba[self._core.pixel, :3] = self._lit(self._core, look.cap_rgb, look, gloss=0.15, shaded_by=(-1, 0, 1))
        rgba[self._core.pixel[self._marked(self._core, look)], :3] *= 0.3
        rgba[self._core.pixel, 3], depth[self._core.pixel] = 1, self._core.depth
        glass = look.material == "glass"
        _, y, z = shell.position_xyz.T
        radius, angle = np.hypot(y, z), np.arctan2(z, y)
        rings = np.interp(radius, np.linspace(0.2, 1, len(look.rings)), look.rings)
        rgb = self._lit(shell, shell_rgb * rings[:, None], look, look.gloss, shaded_by=() if glass else (-1, 1))
        alpha = np.ones(len(radius))
        if glass:
            # Light passes through, so shading is flat, and grazing views cross more glass.
            grazing = (1 - np.abs(shell.normal_xyz[:, 2])) ** 2
            glow = look.shell_rgb * (rings * (1 + (look.rings[0] - 1) * 2 * grazing))[:, None]
            caustic = look.sun * look.gloss * np.maximum(np.cos(angle - 6 * look.sun_xyz[0]), 0) ** 6 * (rings - 0.7)
            place, width, strength = look.streak
            streak = strength * np.exp(-(((y - place) / width) ** 2)) * rings**2 * np.clip(8 * (0.97 - radius), 0, 1)
            rgb = 0.5 * rgb + 0.5 * glow + (caustic + streak)[:, None]
            alpha = np.clip(look.opacity + 0.5 * grazing + np.abs(rings - 1) + streak, 0, 1)
        else:
            rgb += 0.25 * look.gloss * np.clip(14 * (radius - 0.92), 0, 1)[:, None]  # The rounded rim mirrors the sky.
        alpha = (alpha * (shell.depth > depth[shell.pixel]))[:, None]
        rgba[shell.pixel] = rgba[shell.pixel] * (1 - alpha) + np.c_[rgb, np.ones(len(rgb))] * alpha
        if damaged is None:
            return self._finish(rgba)
        damage = self._blank()
        damage[shell.pixel[damaged]] = alpha[damaged]
        return self._finish(rgba)._replace(damage=self._finish(damage).rgba[..., 0].copy())

    def metal(self, outline: Array, rgb: Array, look: Look) -> Sprite:
        """A bare cap, or a fitting."""
        surface, rgba = self._project(outline), self._blank()
        rgba[surface.pixel, :3] = self._lit(surface, rgb, look, gloss=0.15, shaded_by=())
        rgba[surface.pixel, 3] = 1
        rgba[surface.pixel[self._marked(surface, look)], :3] *= 0.3
        pin = (np.hypot(*surface.position_xyz[:, 1:].T) < 0.2) & (surface.position_xyz[:, 0] > -0.15)
        rgba[surface.pixel[pin], :3] *= look.pin_shade
        return self._finish(rgba)

    def _marked(self, surface: _Surface, look: Look) -> Array:
        offsets = surface.position_xyz[:, None, :2] - look.marks[:, :2] * (self._profile.pitch, 1)
        return np.asarray((np.linalg.norm(offsets, axis=2) < look.marks[:, 2]).any(axis=1))

    def _blank(self) -> Array:
        return np.zeros((self._size_hw[0] * self._size_hw[1], 4), dtype=np.float32)

    def _finish(self, rgba: Array) -> Sprite:
        height, width = self._size_hw
        new_height = max(round(height * self._radius_px / self._scale), 3)
        size = (round(width * new_height / height), new_height)
        small = cv2.resize(np.clip(rgba, 0, 1).reshape(height, width, 4), size, interpolation=cv2.INTER_AREA)
        return Sprite(small, self._scale * new_height / height)

    def _project(self, outline: Array, fracture: Fracture | None = None) -> _Surface:
        """A z-buffer: scatter the surface's points from far to near, so that the nearest stays."""
        lengths = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(outline, axis=0).T))])
        stations = np.linspace(0, lengths[-1], int(lengths[-1] * self._scale * 1.5) + 3)
        along, radius = (np.interp(stations, lengths, column).astype(np.float32) for column in outline.T)
        slope_along, slope_radius = np.gradient(along), np.gradient(radius)
        norm = np.hypot(slope_along, slope_radius) + 1e-9
        angles = np.linspace(0, 2 * np.pi, int(9.5 * self._scale * radius.max()) + 8, dtype=np.float32)
        cos, sin, m = np.cos(angles), np.sin(angles), self._to_camera
        # Points beyond a fracture are drawn in to it, and so make its face.
        reach = np.minimum(radius[:, None], fracture.limit(angles) if fracture else np.full_like(angles, np.inf))
        z = reach * sin
        depth = (m[2, 0] * along[:, None] + m[2, 2] * z).ravel()
        height, width = self._size_hw
        columns = ((m[0, 0] * along[:, None] + m[0, 2] * z) * self._scale + width / 2).astype(np.int32)
        rows = (reach * cos * self._scale + height / 2).astype(np.int32)
        pixel = (rows * width + columns.clip(0, width - 1)).ravel()
        order = np.argsort((depth * 2000).astype(np.int16), kind="stable")
        nearest = np.full(height * width, -1)
        nearest[pixel[order]] = order
        covered = np.flatnonzero(nearest >= 0)
        ring, spoke = np.divmod(nearest[covered], len(angles))
        out, on_face = reach[ring, spoke], reach[ring, spoke] < radius[ring]
        outward = np.where(on_face, 1, (slope_along / norm)[ring])
        axial = np.where(on_face, 0, (-slope_radius / norm)[ring])
        normal = np.stack([axial, outward * cos[spoke], outward * sin[spoke]], axis=1) @ m.T
        position = np.stack([along[ring], out * cos[spoke], out * sin[spoke]], axis=1)
        return _Surface(covered, depth[nearest[covered]], normal, position)

    def _lit(self, surface: _Surface, rgb: Array, look: Look, gloss: float, shaded_by: tuple[int, ...]) -> Array:
        """Sun, sky and a highlight. `shaded_by` lists the shells that cast a shadow, in pitches from this one."""
        normal, sun = surface.normal_xyz, look.sun_xyz @ self._to_camera
        sunlit = np.ones(len(normal))
        for neighbour in shaded_by:
            travel = (neighbour * self._profile.pitch - surface.position_xyz[:, 0]) / (sun[0] + 1e-6)
            reach = np.hypot(*(surface.position_xyz[:, 1:] + travel[:, None] * sun[1:]).T)
            sunlit *= np.where(travel > 0, np.clip((reach - 0.95) * 10, 0.6 * (look.material == "glass"), 1), 1)
        halfway = look.sun_xyz + np.array([0, 0, 1])
        highlight = np.maximum(normal @ (halfway / np.linalg.norm(halfway)), 0) ** look.shininess
        facing_sky = normal @ look.sky_xyz
        from_axis = np.hypot(*surface.position_xyz[:, 1:].T)
        recess = 1 + look.recess * (from_axis**2 - 0.75) if shaded_by and look.material != "glass" else 0.85
        light = look.ambient * (0.72 + 0.28 * facing_sky) * recess + look.sun * sunlit * np.maximum(
            normal @ look.sun_xyz, 0
        )
        sheen = gloss * (highlight * sunlit * (0.3 + look.sun) + 0.18 * np.maximum(facing_sky, 0) ** 4)
        return np.asarray(rgb * light[:, None] + sheen[:, None])


def _shell_colour(rng: Rng, material: Material) -> Array:
    roll = rng.random()
    if material == "glass":
        if roll < 0.5:
            return colour(rng, (0.4, 0.56), (0.08, 0.36), (0.6, 1))
        if roll < 0.87:
            return colour(rng, (0.38, 0.54), (0.25, 0.65), (0.3, 0.8))
        return colour(rng, (0.2, 0.65), (0, 0.2), (0.4, 1))
    if roll < 0.45:
        return colour(rng, (-0.05, 0.06), (0.15, 0.65), (0.2, 0.75))
    if roll < 0.82:
        return colour(rng, (0, 1), (0, 0.12), (0.5, 1))
    if roll < 0.93:
        return colour(rng, (0, 1), (0, 0.3), (0.1, 0.45))
    return colour(rng, (0.52, 0.68), (0.15, 0.55), (0.35, 0.9))
