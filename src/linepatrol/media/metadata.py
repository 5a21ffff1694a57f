"""What a photo's EXIF and DJI XMP say about it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from PIL import ExifTags, Image

from linepatrol.results import Laser, Pose, Position

RENDERED_BY = "linepatrol renderer"
_FILM_WIDTH_MM = 35  # A frame with 35 mm film's diagonal is 34.6 mm wide at 4:3, and 36 mm at 3:2.
_FIXED_GIMBAL_DEG = 6
_LARGEST = 1e5  # Of any angle, height or distance.
_RTK_FIXED = "50"


@dataclass(frozen=True)
class Metadata:
    position: Position | None = None
    thermal: bool = False
    rendered: bool = False
    pose: Pose | None = None
    laser: Laser | None = None
    taken: datetime | None = None


def metadata_of(image: Image.Image) -> Metadata:
    xmp, rendered = _dji_fields(image), image.getexif().get(ExifTags.Base.Software) == RENDERED_BY
    return Metadata(
        _position(image, xmp), _is_thermal(image, xmp), rendered, _pose(image, xmp), _laser(xmp), _taken(image)
    )


def _position(image: Image.Image, xmp: dict[str, str]) -> Position | None:
    """The camera's position: from DJI's XMP, else from EXIF. None where there was no fix."""
    with suppress(KeyError, ValueError):
        longitude = xmp.get("GpsLongitude") or xmp["GpsLongtitude"]  # DJI's own misspelling
        if position := fix(float(xmp["GpsLatitude"]), float(longitude)):
            return position
    gps, tags = image.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        return fix(
            _degrees(gps[tags.GPSLatitude], negative=gps[tags.GPSLatitudeRef].startswith("S")),
            _degrees(gps[tags.GPSLongitude], negative=gps[tags.GPSLongitudeRef].startswith("W")),
        )
    return None


def _pose(image: Image.Image, xmp: dict[str, str]) -> Pose | None:
    exif, tags = image.getexif(), ExifTags.Base
    with suppress(KeyError, TypeError, ValueError):
        heading, pitch, roll = (_number(xmp[f"Gimbal{axis}Degree"]) for axis in ("Yaw", "Pitch", "Roll"))
        # Small drones' cameras cannot pan, and some give their yaw from the drone's nose instead of from north.
        if str(exif.get(tags.Model, "")).startswith("FC") and abs(heading) < _FIXED_GIMBAL_DEG:
            heading = _number(xmp["FlightYawDegree"])
        if (film_mm := _number(exif.get_ifd(ExifTags.IFD.Exif)[tags.FocalLengthIn35mmFilm])) > 0:
            return Pose(
                heading_deg=heading,
                pitch_deg=pitch,
                roll_deg=roll if exif.get(tags.Orientation, 1) <= 1 else 0,  # The tag has undone the roll.
                focal_px=film_mm / _FILM_WIDTH_MM * max(image.size),
                height_m=_number(xmp["RelativeAltitude"]),
                altitude_m=_number(xmp["AbsoluteAltitude"]) if xmp.get("AbsoluteAltitude") else None,
                rtk=xmp.get("RtkFlag") == _RTK_FIXED,
            )
    return None


def _laser(xmp: dict[str, str]) -> Laser | None:
    """With no echo, the status may still be Normal, and the rest all zeros."""
    with suppress(KeyError, ValueError):
        spot, distance = fix(float(xmp["LRFTargetLat"]), float(xmp["LRFTargetLon"])), xmp["LRFTargetDistance"]
        if spot and xmp["LRFStatus"] == "Normal" and _number(distance) > 0:
            return Laser(**spot.model_dump(), distance_m=float(distance))
    return None


def _taken(image: Image.Image) -> datetime | None:
    text = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    with suppress(ValueError):
        return datetime.strptime(str(text)[:19], "%Y:%m:%d %H:%M:%S")
    return None


def _number(value: str | float) -> float:
    if not abs(number := float(value)) < _LARGEST:
        raise ValueError(value)
    return number


def _is_thermal(image: Image.Image, xmp: dict[str, str]) -> bool:
    """Thermal photos decode as ordinary RGB. Older DJI cameras mark them only by raw sensor data in APP3 segments."""
    raw_bytes = sum(len(data) for marker, data in getattr(image, "applist", []) if marker == "APP3")
    from_dji = str(image.getexif().get(ExifTags.Base.Make, "")).startswith("DJI")
    # The smallest thermal sensor that DJI flies has 160×120 pixels of two bytes.
    return xmp.get("ImageSource") == "InfraredCamera" or (from_dji and raw_bytes >= 160 * 120 * 2)


def _dji_fields(image: Image.Image) -> dict[str, str]:
    """Fields of the drone-dji namespace, written as attributes (by the camera) or as elements (by photo editors)."""
    xmp = image.info.get("xmp", b"")
    text = xmp.decode("utf-8", "replace") if isinstance(xmp, bytes) else str(xmp)
    return dict(re.findall(r"""[<\s]drone-dji:(\w+)(?:\s*=\s*["']|>)([^"'<]*)""", text))


def _degrees(parts: tuple[float, float, float], negative: bool) -> float:
    degrees, minutes, seconds = map(float, parts)
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def fix(latitude: float, longitude: float) -> Position | None:
    if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180:
        return Position(latitude=round(latitude, 8), longitude=round(longitude, 8))
    return None
