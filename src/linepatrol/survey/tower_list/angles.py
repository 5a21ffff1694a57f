"""Latitudes and longitudes as people type them."""

import math
import re

from linepatrol.results import Position

_SIGNS = str.maketrans(
    {",": ".", "\N{FULLWIDTH FULL STOP}": "."}
    | dict.fromkeys("−–\N{FULLWIDTH HYPHEN-MINUS}", "-")
    | dict.fromkeys("º˚度", "°")
    | dict.fromkeys("′’\N{ACUTE ACCENT}分", "'")
    | dict.fromkeys("″”秒", '"')
)
_DECIMAL = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:E[-+]\d+)?")
_PART = r"(\d{1,3}(?:\.\d+)?)"
_ANGLE = re.compile(rf"""([NSEW]?) ?([-+]?){_PART}(?:[-°: ]+{_PART}(?:[-': ]+{_PART} ?["']*| ?'?)| ?°?) ?([NSEW]?)""")


def position_of(latitude: str, longitude: str) -> Position | None:
    north, east = _degrees(latitude, "NS"), _degrees(longitude, "EW")
    on_earth = abs(north) <= 90 and abs(east) <= 180
    return Position(latitude=north, longitude=east) if on_earth and (north or east) else None


def why_no_position(latitude: str, longitude: str) -> str:
    if position_of(longitude, latitude):
        return "they seem to be swapped"
    if abs(_degrees(latitude, "NS")) > 360 and abs(_degrees(longitude, "EW")) > 360:
        return "they seem to be projected; export the list in WGS 84 degrees (EPSG:4326)"
    return """they must be WGS 84 degrees, such as 55.5042 or 55°30'15"N"""


def _degrees(text: str, sides: str) -> float:
    """NaN for what is no angle. Only the last part may have decimals: 55.512.345 is a spreadsheet's mishap."""
    if _DECIMAL.fullmatch(text := text.upper().translate(_SIGNS)):
        return float(text)
    if not (match := _ANGLE.fullmatch(text)):
        return math.nan
    side, sign, parts = match[1] + match[6], match[2], [float(part) for part in match.group(3, 4, 5) if part]
    if side not in ("", *sides) or sign + side == f"-{sides[0]}":
        return math.nan
    if max(parts[1:], default=0) > 60 or not all(part.is_integer() for part in parts[:-1]):
        return math.nan
    return sum(part / 60**index for index, part in enumerate(parts)) * (-1 if sign == "-" or side == sides[1] else 1)
