"""Positions in metres, and rays from a camera. Local axes are east, north and up."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from linepatrol.geometry import Array
from linepatrol.results import PhotoResult, Pose, Position

_EQUATOR_M, _ECCENTRICITY_2 = 6_378_137.0, 6.69437999014e-3  # WGS 84.


def centred(position: Position) -> Array:
    """Metres from the Earth's centre to the ground at sea level. Distances between such points hold anywhere."""
    latitude, longitude = math.radians(position.latitude), math.radians(position.longitude)
    radius = _EQUATOR_M / math.sqrt(1 - _ECCENTRICITY_2 * math.sin(latitude) ** 2)
    across, up = radius * math.cos(latitude), radius * (1 - _ECCENTRICITY_2) * math.sin(latitude)
    return np.array([across * math.cos(longitude), across * math.sin(longitude), up])


def position_of(point: Array) -> Position:
    x, y, z = point.tolist()
    latitude = math.degrees(math.atan2(z, (1 - _ECCENTRICITY_2) * math.hypot(x, y)))
    return Position(latitude=round(latitude, 7), longitude=round(math.degrees(math.atan2(y, x)), 7))


def level_axes(position: Position) -> Array:
    """Two rows, east and north, in the axes of `centred`."""
    latitude, longitude = math.radians(position.latitude), math.radians(position.longitude)
    sin, cos = math.sin(longitude), math.cos(longitude)
    return np.array([[-sin, cos, 0], [-math.sin(latitude) * cos, -math.sin(latitude) * sin, math.cos(latitude)]])


def moved(position: Position, east_m: float, north_m: float) -> Position:
    return position_of(centred(position) + np.array([east_m, north_m]) @ level_axes(position))


def distance_m(a: Position, b: Position) -> float:
    return math.dist(centred(a), centred(b))


@dataclass(frozen=True)
class Camera:
    pose: Pose
    size_wh: tuple[int, int]
    axes: Array
    """Three rows: the picture's right, its down, and the way that it looks."""

    @classmethod
    def of(cls, photo: PhotoResult) -> Self | None:
        if not (photo.position and (pose := photo.pose) and photo.width and photo.height):
            return None
        yaw, pitch, roll = map(math.radians, (pose.heading_deg, pose.pitch_deg, pose.roll_deg))
        sin, cos = math.sin(yaw), math.cos(yaw)
        right = np.array([cos, -sin, 0])
        down = np.array([sin * math.sin(pitch), cos * math.sin(pitch), -math.cos(pitch)])
        ahead = sin * math.cos(pitch), cos * math.cos(pitch), math.sin(pitch)
        rolled = math.cos(roll) * right + math.sin(roll) * down, math.cos(roll) * down - math.sin(roll) * right
        return cls(pose, (photo.width, photo.height), np.array([*rolled, ahead]))

    def rays(self, pixels_xy: Array) -> Array:
        """Each reaches a depth of one metre."""
        slopes = (pixels_xy - np.divide(self.size_wh, 2)) / self.pose.focal_px
        return np.asarray(slopes @ self.axes[:2] + self.axes[2])

    def pixels(self, offsets_m: Array) -> Array:
        """Where points show, given from the camera."""
        own = offsets_m @ self.axes.T
        return np.asarray(own[..., :2] / own[..., 2:] * self.pose.focal_px + np.divide(self.size_wh, 2))

    def sees(self, offsets_m: Array, margin_m: float = 0) -> Array:
        """Whether points lie in the picture, with a margin all round them."""
        own = offsets_m @ self.axes.T
        reach = own[..., 2:] * np.divide(self.size_wh, 2 * self.pose.focal_px)
        return np.asarray((np.abs(own[..., :2]) + margin_m < reach).all(axis=-1))
