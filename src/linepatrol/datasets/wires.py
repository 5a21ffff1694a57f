"""Wires that nobody labelled. Most photos of a line have some, and a finder must not be taught to overlook them."""

import cv2
import numpy as np

from linepatrol.geometry import Array, Band

_MIN_LENGTH_PX, _MAX_WIDTH_PX = 22, 16
_NEIGHBOURHOOD_PX = 45


def thin_lines(rgb: Array) -> list[Band]:
    """Every straight edge that has an opposite one close beside it: wires, but also steel, fences and furrows."""
    segments = cv2.createLineSegmentDetector().detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))[0]
    if segments is None:
        return []
    starts, ends = (segments.reshape(-1, 2, 2).astype(float) @ (1, 1j) + 0.5 + 0.5j).T
    long = np.abs(ends - starts) > _MIN_LENGTH_PX / 2
    starts, ends = starts[long], ends[long]
    lengths, middles = np.abs(ends - starts), (starts + ends) / 2
    ways, lines = (ends - starts) / lengths, []
    for index in np.flatnonzero(lengths > _MIN_LENGTH_PX):
        offsets = (middles - middles[index]) / ways[index]
        opposite = ((ways / ways[index]).real < -0.997) & (np.abs(offsets.real) < (lengths + lengths[index]) / 2)
        if len(widths := offsets.imag[opposite & (np.abs(offsets.imag) < _MAX_WIDTH_PX)]):
            half = widths[np.abs(widths).argmin()] / 2
            start, end = np.array([starts[index], ends[index]]) + 1j * ways[index] * half
            lines.append(Band.straight((start.real, start.imag), (end.real, end.imag), max(abs(half), 1)))
    return lines


def possible_wires(lines: list[Band], size_wh: tuple[int, int]) -> Array:
    """A mask of the thin lines, less the short ones that have neighbours running every way, as in a lattice."""
    mask = np.zeros(size_wh[::-1], dtype=np.uint8)
    lengths = np.array([line.length_px for line in lines])
    middles = np.array([line.axis_xy.mean(axis=0) for line in lines])
    doubled = np.array([(line.tangents_xy[0] @ (1, 1j)) ** 2 for line in lines])
    for line in lines:
        near = lengths * (np.hypot(*(middles - line.axis_xy.mean(axis=0)).T) < _NEIGHBOURHOOD_PX + line.length_px / 4)
        if abs(near @ doubled) > 0.85 * near.sum() or line.length_px > max(size_wh) / 4:
            reach = min(line.length_px, 40)  # The detector breaks a wire wherever the ground behind it changes.
            polygon = line.extended(reach, reach).polygon(1 + 3 / line.radius_px)
            cv2.fillPoly(mask, [polygon.round().astype(np.int32)], (1,))
    return mask.view(bool)
