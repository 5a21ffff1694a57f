"""A damage detector's outputs, as training and inference agree on them.

It looks at a straightened strip and gives a heat map for each kind, which peaks in the middle of the damage. Labels
and findings are upright boxes, which lie at any angle to a strip. So in place of a width and a height, the damage's
reach from its middle is given in four directions, and a box is read off between them.
"""

import numpy as np

from linepatrol.geometry import Array

IMPLEMENTATION = "strip-boxes"
STRIDE = 4
SIZE_STEP = 16
STRIP_HEIGHT = 128

UNIT_PX = 16
"""Offsets are in this unit, and reaches are logarithms of it."""
REACHES = ("reach_0", "reach_45", "reach_90", "reach_135")
DIRECTIONS_RAD = np.arange(len(REACHES)) * np.pi / len(REACHES)
VALUES = ("offset_x", "offset_y", *REACHES)


def nearness(angle_rad: float) -> Array:
    """How much each direction has to say about an angle. The two beside it share 1."""
    off = (DIRECTIONS_RAD - angle_rad + np.pi / 2) % np.pi - np.pi / 2
    return np.asarray(np.cos(2 * off) ** 2 * (np.abs(off) < np.pi / 4))
