"""From things in a photo to points in the air: a ray, and a range from the thing's apparent size or from the laser."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linepatrol.geometry import Array
from linepatrol.results import Finding, PhotoResult, Pose, StringResult
from linepatrol.survey.earth import Camera, centred, level_axes

# Standard deviations.
GPS_M, RTK_M, HEIGHT_M = 2.0, 0.15, 0.5
HEADING_RAD, PITCH_RAD = math.radians(3), math.radians(1)
SIZE_SHARE = 0.1
"""Common discs are from 255 to 330 mm across. The error is shared by a tower's strings."""
_MEASURED_SHARE, _ROUGH_SHARE, _LASER_SHARE = 0.1, 0.3, 0.03

_DISC_RADIUS_M, _SHED_RADIUS_M, _CONDUCTOR_M = 0.135, 0.08, 0.025
_TWIN_RADII = 2.2  # A twin's band, in disc radii, from a usual angle.
_UNKNOWN_RANGE_M = 20
SAME_TAKE_OFF_M = 1.5
_LASER_RAD = math.radians(2)


@dataclass(frozen=True)
class Target:
    offset_m: Array
    """From the camera."""
    range_share: float
    """The standard deviation of its range, as a share of it."""
    by_laser: bool = False

    @cached_property
    def range_m(self) -> float:
        return math.hypot(*self.offset_m)

    @property
    def doubt_m(self) -> float:
        return self.range_share * self.range_m

    def spread(self, least_m: float) -> Array:
        """Its covariance, but for the errors that all of a photo's targets share."""
        return np.asarray(np.outer(self.offset_m, self.offset_m) * self.range_share**2 + np.eye(3) * least_m**2)


def disc_radius_px(string: StringResult) -> float:
    band = sum(string.radii_px) / len(string.radii_px) if string.radii_px else 1
    return max(string.disc_radius_px or band / (_TWIN_RADII if len(string.rows) > 1 else 1), 0.5)


def take_off_m(pose: Pose) -> float:
    """A barometer's altitude drifts from day to day, so this only tells sorties apart."""
    return 0 if pose.altitude_m is None else pose.altitude_m - pose.height_m


def is_whole(string: StringResult) -> bool:
    return string.assessable and not string.cut_off


class Standpoint:
    """A photo that has a position."""

    def __init__(self, photo: PhotoResult) -> None:
        assert photo.position
        self.photo, self.camera = photo, Camera.of(photo)
        self.ground, self.level = centred(photo.position), level_axes(photo.position)
        self.gps_m = RTK_M if photo.pose and photo.pose.rtk else GPS_M
        self.strings = [self._string(self.camera, string) for string in photo.strings] if self.camera else []

    def under(self, target: Target | None) -> Array:
        """The ground under a target, or under the camera."""
        return np.asarray(self.ground + target.offset_m[:2] @ self.level if target else self.ground)

    def effects(self, offsets_m: Array) -> Array:
        """How one deviation of each shared error moves each target: east, north, up, heading, pitch and size."""
        assert self.camera
        (x, y, z), yaw = offsets_m.T, math.radians(self.camera.pose.heading_deg)
        sin, cos, effects = math.sin(yaw), math.cos(yaw), np.zeros((len(offsets_m), 3, 6))
        effects[:, (0, 1, 2), (0, 1, 2)] = self.gps_m, self.gps_m, HEIGHT_M
        effects[:, 0, 3], effects[:, 1, 3] = HEADING_RAD * y, -HEADING_RAD * x
        effects[:, :, 4] = PITCH_RAD * np.array([-sin * z, -cos * z, sin * x + cos * y]).T
        effects[:, :, 5] = SIZE_SHARE * offsets_m
        return effects

    def covariance(self, target: Target, least_m: float) -> Array:
        (effects,) = self.effects(target.offset_m[None])
        return np.asarray(effects @ effects.T + target.spread(least_m))

    def target_of(self, finding: Finding, diameter_mm: float | None = None) -> Target | None:
        if not self.camera:
            return None
        ray, focal_px = self.camera.rays(np.reshape(finding.box, (2, 2)).mean(axis=0)), self.camera.pose.focal_px
        if finding.string is not None:
            string = self.strings[finding.string]
            return Target(ray * (string.offset_m @ self.camera.axes[2]), string.range_share, string.by_laser)
        if finding.conductor is not None:
            width_m = diameter_mm / 1000 if diameter_mm else _CONDUCTOR_M
            depth_m = focal_px * width_m / max(self.photo.conductors[finding.conductor].width_px, 1)
            return self._ranged(ray, depth_m, _MEASURED_SHARE if diameter_mm else _ROUGH_SHARE, 0)
        # Nothing gives its size. It is most likely on the tower whose strings show.
        depths = [string.offset_m @ self.camera.axes[2] for string in self.strings]
        return self._ranged(ray, min(depths, default=_UNKNOWN_RANGE_M), _ROUGH_SHARE, 0)

    def _string(self, camera: Camera, string: StringResult) -> Target:
        radius_m, focal_px = _SHED_RADIUS_M if string.composite else _DISC_RADIUS_M, camera.pose.focal_px
        x0, y0, x1, y1 = string.box
        middle = string.axis[len(string.axis) // 2] if len(string.axis) > 2 else ((x0 + x1) / 2, (y0 + y1) / 2)
        measured = bool(string.disc_radius_px) or len(string.rows) == 1
        share = _MEASURED_SHARE if measured and not string.composite and disc_radius_px(string) > 6 else _ROUGH_SHARE
        reach_rad = math.hypot(x1 - x0, y1 - y0) / 2 / focal_px
        return self._ranged(
            camera.rays(np.array(middle)), focal_px * radius_m / disc_radius_px(string), share, reach_rad
        )

    def _ranged(self, ray: Array, depth_m: float, share: float, reach_rad: float) -> Target:
        """The laser counts only if it points at the thing and agrees with its size. Otherwise it hit something else."""
        laser, off_centre = self.photo.laser, math.sqrt(max(ray @ ray - 1, 0))
        if laser and off_centre < _LASER_RAD + reach_rad and abs(math.log(laser.distance_m / depth_m)) < 2 * share:
            return Target(ray * laser.distance_m, _LASER_SHARE, by_laser=True)
        return Target(ray * depth_m, share)
