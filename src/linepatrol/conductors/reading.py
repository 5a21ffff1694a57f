"""Straighten a conductor, and read off what can be seen of it at each place."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from linepatrol.conductors import maps
from linepatrol.damage import Detector, Scan
from linepatrol.damage import maps as damage_maps
from linepatrol.damage.detector import WIDTH_STEP, along_middle
from linepatrol.geometry import Array, Band, Strip
from linepatrol.media import Frame

_SMOOTHING_CELLS = 25  # Longer than a clamp or a damper's foot, which are wider than their conductor.
_GLANCES = (0.15, 0.5, 0.85)
_GLANCE_PX, _SEAM_CELLS = 96, 4
_LOW_STRIP_PX = 96  # At 64, a third of the breaks in `benchmarks/zoom.py` are lost.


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
            sums, counts = cv2.blur(
                np.stack([along_middle(scan.outputs[output]) * weights, weights]), (_SMOOTHING_CELLS, 1)
            )
            return np.asarray(sums / counts)

        photo_px = np.diff(strip.stations_px)[:: damage_maps.STRIDE]
        widths = _widths(smooth("log_radius")) * photo_px
        return cls(scan, weights > 0.5 if own.any() else ~own, smooth("conductor"), smooth("blurred"), widths)


def read_whole(frame: Frame, band: Band, detector: Detector, height_px: int | None = None) -> Reading:
    """With all the detail that the photo has, and some way past each end: strands break at clamps."""
    margin = 3 * band.radius_px + max(frame.size_wh) / 50
    longer = band.extended(margin, margin)
    # With the photo's pixels per strip pixel for its half-width, a band is laid flat at that scale.
    steps_px = [1 / maps.strip_scale(radius) for radius in longer.radii_px]
    strip = Strip.along(Band.of(longer.axis_xy, steps_px), height_px or _height_for(band), 1, WIDTH_STEP)
    frame.decode_for(strip.scale)
    return Reading.of(detector.scan(frame, strip), band)


def glance(frame: Frame, band: Band, detector: Detector) -> tuple[Array, Array]:
    """The width and the likeness at a few places, side by side in one strip: far cheaper than reading it all."""
    side, scale = _GLANCE_PX, maps.strip_scale(band.radius_px)
    frame.decode_for(scale)
    stations = np.add.outer(np.multiply(_GLANCES, band.length_px), (np.arange(side) - side / 2) / scale).ravel()
    strip = Strip(Band.of(band.axis_xy, 1 / scale), np.append(stations, stations[-1] + 1 / scale), _height_for(band), 1)
    look = detector.look(frame.straighten(strip), twice=False)
    log_radii, likeness = (
        along_middle(look[name]).reshape(len(_GLANCES), -1)[:, _SEAM_CELLS:-_SEAM_CELLS].mean(axis=1)
        for name in ("log_radius", "conductor")
    )
    return _widths(log_radii) / scale, likeness


def _height_for(band: Band) -> int:
    """A thin conductor's strip is lower, which leaves out scenery that would only cost time and raise alarms."""
    thin = band.radius_px * maps.strip_scale(band.radius_px) < _LOW_STRIP_PX / 5
    return _LOW_STRIP_PX if thin else damage_maps.STRIP_HEIGHT


def _widths(log_radii: Array) -> Array:
    return np.asarray(2 * damage_maps.UNIT_PX * np.exp(log_radii))
