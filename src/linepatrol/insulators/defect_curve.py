"""The defect curve of "Detection of Missing Insulators in High-Voltage Transmission Lines Using UAV Images".

Sections 3.2, 3.3 and 4.4.2 give the steps. They give no σ, kernel size or filter constant;
ours suit a string 48 px wide, and were chosen on training strips.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from linepatrol.geometry import Array

PATCHES, PATCH_SHARE, IGNORED_SHARE = 4, 0.3, 0.05
_SIGMA_PX = 1.2
_KERNEL = np.ones((3, 3), dtype=np.uint8)
_LOW_PASS = 0.45
_MIN_SWING = 0.4  # Of the curve's range.
_LARGE_PEAK = 0.75  # Of the median peak's size.


class Anomaly(NamedTuple):
    start: float
    end: float
    """The columns of the peaks on either side."""
    score: float
    """Equation 10: the spacing over the median spacing."""

    @property
    def missing(self) -> int:
        return max(round(self.score) - 1, 1)


class DefectCurve(NamedTuple):
    values: Array
    """The share of each column that is string."""
    peaks: Array
    anomalies: list[Anomaly]
    judged: bool
    """Whether every patch had enough peaks to have a median spacing."""


def defect_curve(grey: Array, mask: Array, anomaly_threshold: float) -> DefectCurve:
    """Read a string that lies level and fills the picture's width. `mask` is true on the string."""
    width = grey.shape[1]
    length = max(round(PATCH_SHARE * width), 1)
    ignored = round(IGNORED_SHARE * length)
    total, overlaps, judged = np.zeros(width), np.zeros(width), True
    anomalies: list[Anomaly] = []
    for start in np.linspace(0, width - length, PATCHES).round().astype(int):
        patch = np.s_[:, start : start + length]
        curve = _low_pass(_string_pixels(grey[patch], mask[patch]).mean(axis=0))
        total[start : start + length] += curve
        overlaps[start : start + length] += 1
        found = _anomalies(curve, ignored, anomaly_threshold)
        judged &= found is not None
        anomalies += [Anomaly(a + start, b + start, score) for a, b, score in found or []]
    values = total / np.maximum(overlaps, 1)
    return DefectCurve(values, _extrema(values), _merged(anomalies), judged)


def _string_pixels(grey: Array, mask: Array) -> Array:
    _, bright = cv2.threshold(cv2.GaussianBlur(grey, (0, 0), _SIGMA_PX), 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    # The paper counts dark pixels, but a string may be the bright part. It is whichever is rarer at the edges.
    edge = max(len(grey) // 8, 1)
    bright_edges = np.concatenate([bright[:edge], bright[-edge:]]).mean() > bright.mean()
    binary = ((1 - bright if bright_edges else bright) * mask).astype(np.uint8)
    return cv2.morphologyEx(cv2.morphologyEx(binary, cv2.MORPH_OPEN, _KERNEL), cv2.MORPH_CLOSE, _KERNEL)


def _low_pass(curve: Array) -> Array:
    """y[n] = a·x[n] + (1 − a)·y[n − 1], as a convolution with its impulse response."""
    response = _LOW_PASS * (1 - _LOW_PASS) ** np.arange(16)
    return np.convolve(np.pad(curve, (15, 0), mode="edge"), response, mode="valid")


def _extrema(curve: Array) -> Array:
    """Maxima where the trend turns. A rise or a fall counts once it is longer than the burrs that the filter leaves."""
    swing = max(_MIN_SWING * float(np.subtract(*np.percentile(curve, [90, 10]))), 0.01)
    values, peaks, rising, turn = curve.tolist(), [], False, 0
    for index, value in enumerate(values):
        onward = (value - values[turn]) * (1 if rising else -1)
        if onward > 0:
            turn = index
        elif onward < -swing:
            peaks += [turn] * rising
            rising, turn = not rising, index
    return np.array(peaks, dtype=int)


def _anomalies(curve: Array, ignored: int, threshold: float) -> list[Anomaly] | None:
    """Spacings of peaks, and of troughs, that are too long and have a large peak on both sides."""
    peaks, troughs = (at[(at >= ignored) & (at < len(curve) - ignored)] for at in (_extrema(curve), _extrema(-curve)))
    if min(len(peaks), len(troughs) + 1) < 3:
        return None
    # A peak's size is its rise above the higher of the valleys beside it.
    valleys = np.minimum.reduceat(curve, np.concatenate([[0], peaks]))
    sizes = curve[peaks] - np.maximum(valleys[:-1], valleys[1:])
    large = set(peaks[sizes >= _LARGE_PEAK * np.median(sizes)])
    pitch, anomalies = np.median(np.diff(peaks)), []
    for places in (peaks, troughs):
        scores = np.diff(places) / np.median(np.diff(places))
        for index in np.flatnonzero(scores > threshold):
            # A long spacing of troughs spans a sound disc and part of the gap: take the widest peak interval it meets.
            sides = [(a, b) for a, b in pairwise(peaks) if a < places[index + 1] and b > places[index]]
            start, end = max(sides, key=lambda side: side[1] - side[0], default=(0, 0))
            if end - start > threshold * pitch and {start, end} <= large:
                anomalies.append(Anomaly(start, end, float((end - start) / pitch)))
    return anomalies


def _merged(anomalies: list[Anomaly]) -> list[Anomaly]:
    """Overlapping patches, and peaks and troughs, report one gap several times."""
    kept: list[Anomaly] = []
    for anomaly in sorted(anomalies, key=lambda anomaly: -anomaly.score):
        if not any(other.start < (anomaly.start + anomaly.end) / 2 < other.end for other in kept):
            kept.append(anomaly)
    return sorted(kept)
