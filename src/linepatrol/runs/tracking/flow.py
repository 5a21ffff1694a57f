"""How things have moved in the picture, by optical flow in small grey copies of the frames."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from linepatrol.geometry import Array

_WINDOW, _LEVELS = (15, 15), 3
_MOST_DIFFERENCE = 18  # Of 255, on average over the window.
_SCENE_POINTS, _LEAST_POINTS = 60, 5
_MOST_ZOOM = 2


def motions(greys: Sequence[Array], shapes: Sequence[Array], photo_width: int) -> list[Array | None]:
    """For each set of points, its map from the first frame to the last, in the photo's pixels.

    A string is nearer than the ground and moves faster, so it goes by its own points where they can be followed, and
    else by the whole scene's. None where neither can: at a cut, or after a loss of signal.
    """
    if not shapes or len({grey.shape for grey in greys}) > 1:
        return [None] * len(shapes)
    scale = greys[0].shape[1] / photo_width
    corners = cv2.goodFeaturesToTrack(greys[0], _SCENE_POINTS, 0.01, 20)
    groups = [np.zeros((0, 2)) if corners is None else corners.reshape(-1, 2), *(one * scale for one in shapes)]
    starts, splits = np.concatenate(groups).astype(np.float32), np.cumsum([len(one) for one in groups])[:-1]

    def fitted(frames: Sequence[Array]) -> list[Array | None]:
        ends, kept = _followed(frames, starts)
        scene, *own = (
            _similarity(start[alive], end[alive], scale)
            for start, end, alive in zip(*(np.split(one, splits) for one in (starts, ends, kept)), strict=True)
        )
        return [scene if one is None else one for one in own]

    found = fitted(greys)
    # A spoilt frame on the way breaks every chain.
    return fitted([greys[0], greys[-1]]) if len(greys) > 2 and all(one is None for one in found) else found


def _followed(greys: Sequence[Array], starts: Array) -> tuple[Array, Array]:
    points, size = starts.copy(), greys[0].shape[::-1]
    kept = np.asarray(((points >= 0) & (points < size)).all(axis=1))
    for before, after in pairwise(greys):
        if not kept.any():
            break
        moved, found, difference = cv2.calcOpticalFlowPyrLK(
            before, after, points[kept], points[kept], winSize=_WINDOW, maxLevel=_LEVELS
        )
        points[kept] = moved
        kept[kept] = (found.ravel() > 0) & (difference.ravel() < _MOST_DIFFERENCE)
        kept &= ((points >= 0) & (points < size)).all(axis=1)
    return points, kept


def _similarity(starts: Array, ends: Array, scale: float) -> Array | None:
    if len(starts) < _LEAST_POINTS:
        return None
    matrix, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.5, maxIters=200)
    if matrix is None or agree.sum() < max(_LEAST_POINTS, 0.4 * len(starts)):
        return None
    return matrix / (1, 1, scale) if 1 / _MOST_ZOOM < np.hypot(*matrix[0, :2]) < _MOST_ZOOM else None
