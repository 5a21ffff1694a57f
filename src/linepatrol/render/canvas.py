"""A picture painted from far to near, which remembers what covers each pixel."""

from collections.abc import Iterator

import cv2
import numpy as np

from linepatrol.geometry import Array, Band
from linepatrol.render.chance import quarter_turn
from linepatrol.render.unit import Sprite

_SHIFT = 4  # OpenCV draws with this many fractional bits.


class Canvas:
    def __init__(self, rgb: Array) -> None:
        self.rgb = np.ascontiguousarray(rgb).copy()
        self.layers = np.zeros(rgb.shape[:2], dtype=np.uint8)
        """The layer that is on top at each pixel. Later layers are nearer."""
        self.layer = 0
        self.marks = np.zeros_like(self.layers)
        """The number, from 1, of the damage that was painted at each pixel."""
        self._marked: list[tuple[str, int, Array | None]] = []
        self.conductors: list[Band] = []

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    def next_layer(self) -> int:
        self.layer += 1
        return self.layer

    def next_mark(self, kind: str, anchor_xy: Array | None = None) -> int:
        """The number for some damage of this kind, on the present layer."""
        self._marked.append((kind, self.layer, anchor_xy))
        return len(self._marked)

    def damage(self) -> Iterator[tuple[str, Array, Array | None]]:
        """Each piece of damage: its kind, the pixels (x, y) at which nothing has come to hide it, and its anchor."""
        ys, xs = np.nonzero(self.marks)
        for number, (kind, layer, anchor_xy) in enumerate(self._marked, 1):
            shown = (self.marks[ys, xs] == number) & (self.layers[ys, xs] == layer)
            yield kind, np.stack([xs[shown], ys[shown]], axis=1), anchor_xy

    def stamp(
        self, sprite: Sprite, centre_xy: Array, direction_xy: Array, radius_px: float, gain: float = 1, mark: int = 0
    ) -> None:
        height, width = sprite.rgba.shape[:2]
        linear = np.stack([direction_xy, quarter_turn(direction_xy)], axis=1) * (radius_px / sprite.radius_px)
        reach = np.abs(linear) @ (width / 2, height / 2) + 1
        x0, y0 = np.maximum(centre_xy - reach, 0).astype(int)
        x1, y1 = np.minimum(centre_xy + reach + 1, self.size_wh).astype(int)
        if x1 <= x0 or y1 <= y0:
            return
        shift = centre_xy - (x0 + 0.5, y0 + 0.5) - linear @ ((width - 1) / 2, (height - 1) / 2)
        to_canvas, size = np.column_stack([linear, shift]), (x1 - x0, y1 - y0)
        placed = cv2.warpAffine(sprite.rgba, to_canvas, size)
        behind = self.rgb[y0:y1, x0:x1]
        behind[:] = np.minimum(behind * (1 - placed[..., 3:]) + placed[..., :3] * np.float32(255 * gain), 255)
        self.layers[y0:y1, x0:x1][placed[..., 3] > 0.3] = self.layer
        self.marks[y0:y1, x0:x1][placed[..., 3] > 0.5] = 0
        if sprite.damage is not None:
            self.marks[y0:y1, x0:x1][cv2.warpAffine(sprite.damage, to_canvas, size) > 0.4] = mark

    def plate(self, corners_xy: Array, rgb: Array) -> None:
        points = [_fixed(corners_xy)]
        cv2.fillPoly(self.rgb, points, _ink(rgb), cv2.LINE_AA, _SHIFT)
        cv2.fillPoly(self.layers, points, (self.layer,), cv2.LINE_8, _SHIFT)

    def line(self, points_xy: Array, width_px: float, rgb: Array) -> None:
        # OpenCV's smooth lines come out about a pixel wider than asked.
        points, thickness = [_fixed(points_xy)], max(round(width_px - 0.8), 1)
        cv2.polylines(self.rgb, points, False, _ink(rgb), thickness, cv2.LINE_AA, _SHIFT)
        cv2.polylines(self.layers, points, False, (self.layer,), thickness, cv2.LINE_8, _SHIFT)

    def tube(self, points_xy: Array, width_px: float, rgb: Array) -> None:
        """A round bar or wire, lit from above."""
        self.line(points_xy, width_px, rgb * (0.6 if width_px > 2.5 else 0.85))
        if width_px > 2.5:
            self.line(points_xy - 0.12 * width_px, 0.6 * width_px, rgb * 0.9)
        if width_px > 5:
            self.line(points_xy - 0.17 * width_px, 0.25 * width_px, rgb * 1.1)

    def wire(self, points_xy: Array, width_px: float, rgb: Array) -> None:
        """A conductor that is too far off to show its strands."""
        self.tube(points_xy, width_px, rgb)
        self.conductors.append(Band.of(points_xy, max(width_px, 1.6) / 2))

    def beam(self, start_xy: Array, end_xy: Array, width_px: float, lit_rgb: Array, shaded_rgb: Array) -> None:
        """An angle bar: one face in the light and one in the shade."""
        if width_px < 2.5:
            self.line(np.array([start_xy, end_xy]), width_px, (lit_rgb + shaded_rgb) / 2)
            return
        side = quarter_turn(end_xy - start_xy) * (width_px - 1) / 2 / (np.hypot(*(end_xy - start_xy)) + 1e-6)
        self.plate(np.array([start_xy - side, end_xy - side, end_xy + side, start_xy + side]), shaded_rgb)
        self.plate(np.array([start_xy - side, end_xy - side, end_xy + 0.1 * side, start_xy + 0.1 * side]), lit_rgb)


def _fixed(points_xy: Array) -> Array:
    return np.asarray((points_xy - 0.5) * 2**_SHIFT).astype(np.int32)


def _ink(rgb: Array) -> list[float]:
    return [min(255 * float(value), 255.0) for value in rgb]
