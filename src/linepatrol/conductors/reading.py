"""Straighten a conductor, and read off what can be seen of it at each place."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from linepatrol.conductors import maps
from linepatrol.damage import Detector, Scan
from linepatrol.damage import maps as damage_maps
from linepatrol.damage.detector import WIDTH_STEP
from linepatrol.geometry import Array, Band, Strip
from linepatrol.media import Frame

_SMOOTHING_CELLS = 25  # Longer than a clamp or a damper's foot, which are wider than their conductor.
_GLANCE_WH = (128, 64)


@dataclass(frozen=True)
class Reading:
    """Each array has a value for each column of the detector's maps."""

    scan: Scan
    own: Array
    """Whether the column lies on the band and in the picture."""
    likeness: Array
    blurred: Array
    widths_px: Array

    @classmethod
    def of(cls, scan: Scan, band: Band) -> Self:
        strip = scan.strip
        xs = (np.arange(strip.width // damage_maps.STRIDE) + 0.5) * damage_maps.STRIDE
        points = strip.to_photo(np.stack([xs, np.full_like(xs, strip.height / 2)], axis=1))
        along = band.locate(points)[0]
        own = ((points >= 0) & (points <= scan.size_wh)).all(axis=1) & (along >= 0) & (along <= band.length_px)
        weights = own.astype(np.float32) + np.float32(1e-4)

        def smooth(output: str) -> Array:
            sums, counts = cv2.blur(np.stack([scan.along_middle(output) * weights, weights]), (_SMOOTHING_CELLS, 1))
            return np.asarray(sums / counts)

        photo_px = np.diff(strip.stations_px)[:: damage_maps.STRIDE]
        widths = 2 * damage_maps.UNIT_PX * np.exp(smooth("log_radius")) * photo_px
        return cls(scan, weights > 0.5 if own.any() else ~own, smooth("conductor"), smooth("blurred"), widths)


def read_whole(frame: Frame, band: Band, detector: Detector) -> Reading:
    """With all the detail that the photo has, and some way past each end: strands break at clamps."""
    margin = 3 * band.radius_px + max(frame.size_wh) / 50
    strip = _strip(band.extended(margin, margin), damage_maps.STRIP_HEIGHT, 1)
    frame.decode_for(strip.scale)
    return Reading.of(detector.scan(frame, strip), band)


def glance(frame: Frame, band: Band, detector: Detector, share: float) -> Reading:
    """At a short piece, in the pixels at hand. Decoding a photo again costs as much as fifty of these."""
    width, height = _GLANCE_WH
    middle, reach = share * band.length_px, width / maps.strip_scale(band.radius_px, frame.decoded_scale) / 2
    piece = band.between(middle - reach, middle + reach)
    return Reading.of(detector.scan(frame, _strip(piece, height, frame.decoded_scale).window(0, width), False), piece)


def _strip(band: Band, height: int, detail: float) -> Strip:
    """A strip whose scale follows `strip_scale`, which is that of a band with a half-width of one strip pixel."""
    steps_px = np.array([1 / maps.strip_scale(radius, detail) for radius in band.radii_px])
    return Strip.along(Band(band.axis_xy, steps_px), height, 1, WIDTH_STEP)
