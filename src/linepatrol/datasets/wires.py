"""Wires that nobody labelled. Most photos of a line have some, and a finder must not be taught to overlook them.

Points are complex numbers here. A segment runs with the brighter side on its left, so a line's two edges are opposed.
"""

import cv2
import numpy as np

from linepatrol.geometry import Array, Band

_MIN_LENGTH_PX, _MAX_WIDTH_PX = 22, 16
_MAX_LONG_WIDTH_PX = 26
_NEIGHBOURHOOD_PX = 45
_MOST_IN_A_BUNDLE = 6


def thin_lines(rgb: Array) -> list[Band]:
    """Every straight edge that has an opposite one close beside it: wires, but also steel, fences and furrows."""
    starts, ends = _segments(rgb)
    long = np.abs(ends - starts) > _MIN_LENGTH_PX / 2
    return _paired(starts[long], ends[long], _MAX_WIDTH_PX) + _long_lines(starts, ends, min(rgb.shape[:2]) / 2.5)


def possible_wires(lines: list[Band], size_wh: tuple[int, int]) -> Array:
    """A mask of the thin lines, less those that run every way, as in a lattice, or are many, as on a roof."""
    mask = np.zeros(size_wh[::-1], dtype=np.uint8)
    lengths = np.array([line.length_px for line in lines])
    middles = np.array([line.axis_xy.mean(axis=0) for line in lines])
    doubled = np.array([(line.tangents_xy[0] @ (1, 1j)) ** 2 for line in lines])
    for line, middle, own in zip(lines, middles, doubled, strict=True):
        near = lengths * (np.hypot(*(middles - middle).T) < _NEIGHBOURHOOD_PX + line.length_px / 4)
        offsets = (middles - middle) @ (1, 1j) / np.sqrt(own)
        beside = ((doubled / own).real > 0.97) & (np.abs(offsets.real) < lengths / 2 + 20) & (np.abs(offsets.imag) < 60)
        striped = len(np.unique(offsets.imag[beside] // 5)) > _MOST_IN_A_BUNDLE + 2
        if not striped and (abs(near @ doubled) > 0.85 * near.sum() or line.length_px > max(size_wh) / 4):
            reach = min(line.length_px, 40)  # The detector breaks a wire wherever the ground behind it changes.
            polygon = line.extended(reach, reach).polygon(1 + 3 / line.radius_px)
            cv2.fillPoly(mask, [polygon.round().astype(np.int32)], (1,))
    return mask.view(bool)


def _segments(rgb: Array) -> tuple[Array, Array]:
    segments = cv2.createLineSegmentDetector().detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))[0]
    starts, ends = (np.reshape([] if segments is None else segments, (-1, 2, 2)) @ (1, 1j) + 0.5 + 0.5j).T
    return starts, ends


def _long_lines(starts: Array, ends: Array, least_px: float) -> list[Band]:
    """Rough ground breaks a wire's edges into bits. This joins those that lie in line, and pairs the joined edges."""
    lengths, middles, free = np.abs(ends - starts), (starts + ends) / 2, np.abs(ends - starts) > 6
    ways, edges = (ends - starts) / np.maximum(lengths, 1e-6), []
    for index in np.argsort(-lengths)[:150]:
        if not free[index]:
            continue
        middle, way = middles[index], ways[index]
        for reach in (100, 250, 600, np.inf):
            offsets = (middles - middle) / way
            own = (
                free
                & ((ways / way).real > 0.992)
                & (np.abs(offsets.imag) < 1.5 + 150 / reach)
                & (np.abs(offsets.real) < reach)
            )
            if not own.any():
                break
            points, weights = np.r_[starts[own], ends[own]], np.tile(lengths[own], 2)
            middle = np.average(points, weights=weights)
            way *= np.exp(0.5j * np.angle(((points - middle) / way) ** 2 @ weights))
        free[index] = False
        if own.any() and lengths[own].sum() > max(
            0.5 * least_px, 0.3 * np.ptp(along := ((points - middle) / way).real)
        ):
            edges.append((middle + way * along.min(), middle + way * along.max()))
            free &= ~own
    starts, ends = np.reshape(edges, (-1, 2)).T
    lines, kept = _paired(starts, ends, _MAX_LONG_WIDTH_PX), list[Band]()
    for line in sorted(lines, key=lambda line: -line.length_px):
        apart = (np.abs(other.locate(line.axis_xy)[1]).mean() > other.radius_px + line.radius_px for other in kept)
        kept += [line] if line.length_px > least_px and all(apart) else []
    return kept


def _paired(starts: Array, ends: Array, max_width_px: float) -> list[Band]:
    lengths, middles = np.abs(ends - starts), (starts + ends) / 2
    ways, lines = (ends - starts) / lengths, []
    for index in np.flatnonzero(lengths > _MIN_LENGTH_PX):
        offsets = (middles - middles[index]) / ways[index]
        opposite = ((ways / ways[index]).real < -0.997) & (np.abs(offsets.real) < (lengths + lengths[index]) / 2)
        if len(widths := offsets.imag[opposite & (np.abs(offsets.imag) < max_width_px)]):
            half = widths[np.abs(widths).argmin()] / 2
            start, end = np.array([starts[index], ends[index]]) + 1j * ways[index] * half
            lines.append(Band.straight((start.real, start.imag), (end.real, end.imag), max(abs(half), 1)))
    return lines
