"""What a photo's EXIF and DJI XMP say about it."""

import re
from contextlib import suppress
from dataclasses import dataclass

from PIL import ExifTags, Image

from linepatrol.results import Position

RENDERED_BY = "linepatrol renderer"


@dataclass(frozen=True)
class Metadata:
    position: Position | None = None
    thermal: bool = False
    rendered: bool = False


def metadata_of(image: Image.Image) -> Metadata:
    return Metadata(_position(image), _is_thermal(image), image.getexif().get(ExifTags.Base.Software) == RENDERED_BY)


def _position(image: Image.Image) -> Position | None:
    """The camera's position: from DJI's XMP, else from EXIF. None where there was no fix."""
    xmp = _dji_fields(image)
    with suppress(KeyError, ValueError):
        longitude = xmp.get("GpsLongitude") or xmp["GpsLongtitude"]  # DJI's own misspelling
        if position := _fix(float(xmp["GpsLatitude"]), float(longitude)):
            return position
    gps, tags = image.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        return _fix(
            _degrees(gps[tags.GPSLatitude], negative=gps[tags.GPSLatitudeRef].startswith("S")),
            _degrees(gps[tags.GPSLongitude], negative=gps[tags.GPSLongitudeRef].startswith("W")),
        )
    return None


def _is_thermal(image: Image.Image) -> bool:
    """Thermal photos decode as ordinary RGB. Older DJI cameras mark them only by raw sensor data in APP3 segments."""
    raw_bytes = sum(len(data) for marker, data in getattr(image, "applist", []) if marker == "APP3")
    from_dji = str(image.getexif().get(ExifTags.Base.Make, "")).startswith("DJI")
    # The smallest thermal sensor that DJI flies has 160×120 pixels of two bytes.
    return _dji_fields(image).get("ImageSource") == "InfraredCamera" or (from_dji and raw_bytes >= 160 * 120 * 2)


def _dji_fields(image: Image.Image) -> dict[str, str]:
    """Fields of the drone-dji namespace, written as attributes (by the camera) or as elements (by photo editors)."""
    xmp = image.info.get("xmp", b"")
    text = xmp.decode("utf-8", "replace") if isinstance(xmp, bytes) else str(xmp)
    return dict(re.findall(r"""[<\s]drone-dji:(\w+)(?:\s*=\s*["']|>)([^"'<]*)""", text))


def _degrees(parts: tuple[float, float, float], negative: bool) -> float:
    degrees, minutes, seconds = map(float, parts)
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def _fix(latitude: float, longitude: float) -> Position | None:
    if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180:
        return Position(latitude=round(latitude, 8), longitude=round(longitude, 8))
    return None
