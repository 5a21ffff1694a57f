"""Peaks of a curve."""

import numpy as np

from linepatrol.geometry.boxes import Array


def find_peaks(curve: Array, min_height: float, min_distance: float) -> Array:
    """Indices of local maxima, in order. Of two that are closer than `min_distance`, the higher stays."""
    padded = np.concatenate([[-np.inf], curve, [-np.inf]])
    candidates = np.flatnonzero((curve > padded[:-2]) & (curve >= padded[2:]) & (curve >= min_height))
    free = np.ones(len(curve), dtype=bool)
    reach = max(int(np.ceil(min_distance)) - 1, 0)
    kept = []
    for index in candidates[np.argsort(-curve[candidates], kind="stable")]:
        if free[index]:
            kept.append(index)
            free[max(index - reach, 0) : index + reach + 1] = False
    return np.array(sorted(kept), dtype=int)
