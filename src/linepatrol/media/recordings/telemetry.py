"""The position and the clock that DJI drones write as subtitles, in an `.SRT` beside the video."""

import re
from array import array
from bisect import bisect_right
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from linepatrol.files import encoding_of
from linepatrol.media.metadata import Metadata, fix

_TIME = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})"
_CUE = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_NUMBER = r"([-+]?\d{1,3}(?:\.\d{1,20})?)"
# Each needs what follows its number, so that one which was cut short is not taken for whole.
_LATITUDE, _LONGITUDE = (re.compile(rf"\b{key} ?: ?{_NUMBER}[ ,\]]") for key in ("latitude", "longt?itude"))
_GPS = re.compile(rf"\b(?:GPS|RTK) ?\({_NUMBER}, ?{_NUMBER}, ?[-+\d.]{{1,20}}(M?)\)")
_CLOCK = re.compile(r"(\d{4})[-.](\d\d?)[-.](\d\d?) (\d\d):(\d\d):(\d\d)")
_LONGEST_LINE = 4096
_HOLDS_S = 1.5  # Older drones write a cue a second, and none for the first.


class Telemetry:
    """The cues that give a position, or no fix. The file is read line by line, since a cue may hold blank lines."""

    def __init__(self, file: Path | None) -> None:
        self._starts, self._ends, self._latitudes, self._longitudes = (array("d") for _ in range(4))
        self._began: datetime | None = None
        if file is None:
            return
        span = None
        with file.open("rb") as content:
            encoding = encoding_of(content.read(_LONGEST_LINE))
        with file.open(encoding=encoding, errors="replace") as lines:
            for line in iter(lambda: lines.readline(_LONGEST_LINE), ""):
                if cue := _CUE.match(line):
                    span = _seconds(*cue.groups()[:4]), _seconds(*cue.groups()[4:])
                elif span:
                    self._take(line, *span)

    def _take(self, line: str, start_s: float, end_s: float) -> None:
        if not self._began and (clock := _CLOCK.search(line)):
            with suppress(ValueError, OverflowError):
                self._began = datetime(*map(int, clock.groups())) - timedelta(seconds=start_s)  # type: ignore[arg-type]
        if (degrees := _degrees(line)) and not (self._starts and start_s <= self._starts[-1]):
            self._starts.append(start_s)
            self._ends.append(end_s)
            self._latitudes.append(degrees[0])
            self._longitudes.append(degrees[1])

    def at(self, time_s: float) -> Metadata:
        index, position, taken = max(bisect_right(self._starts, time_s + 1e-3) - 1, 0), None, None
        if self._starts and self._starts[index] - _HOLDS_S <= time_s <= self._ends[index] + _HOLDS_S:
            position = fix(self._latitudes[index], self._longitudes[index])
        with suppress(OverflowError):
            taken = self._began and self._began + timedelta(seconds=time_s)
        return Metadata(position=position, taken=taken)


def telemetry_beside(video: Path) -> Path | None:
    return next((file for suffix in (".SRT", ".srt", ".Srt") if (file := video.with_suffix(suffix)).is_file()), None)


def _seconds(hours: str, minutes: str, seconds: str, thousandths: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + int(seconds) + int(thousandths) / 1000


def _degrees(line: str) -> tuple[float, float] | None:
    if (latitude := _LATITUDE.search(line)) and (longitude := _LONGITUDE.search(line)):
        return float(latitude[1]), float(longitude[1])
    if gps := _GPS.search(line):
        # The M300, whose third value is in metres, puts the latitude first. Mavics and Phantoms put it second.
        return (float(gps[1]), float(gps[2])) if gps[3] else (float(gps[2]), float(gps[1]))
    return None
