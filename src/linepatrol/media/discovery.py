"""List every file under the paths given, and say which are photos and recordings."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from linepatrol.errors import UsageError
from linepatrol.media.photos import PHOTO_SUFFIXES
from linepatrol.media.recordings import is_recording

_THERMAL_VIDEO = re.compile(r"DJI_\d+_\d+_T(_.*)?", re.IGNORECASE)
_SYSTEM_FOLDERS = ("system volume information", ".spotlight-v100", ".fseventsd")  # On a card, and often locked.
_NOT_READ = {
    **dict.fromkeys((".dng", ".arw", ".cr2", ".cr3", ".nef", ".iiq"), "raw photos are not supported; export as JPEG"),
    **dict.fromkeys((".heic", ".heif", ".avif"), "HEIC and AVIF photos are not supported; export as JPEG"),
    ".lrf": "a video's preview copy",
    ".srt": "a video's telemetry",
}


@dataclass(frozen=True)
class Input:
    file: Path
    name: str
    """Relative to the folder given, with `/`."""
    status: Literal["skipped", "failed"] | None = None
    """None for what is to be inspected."""
    reason: str | None = None
    is_recording: bool = False


def discover(paths: Sequence[Path], is_output: Callable[[Path], bool]) -> list[Input]:
    """Files in name order. What `is_output` picks out is the tool's own work, and not an input."""
    inputs: list[Input] = []
    seen: set[str] = set()
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        if path.is_dir() and not is_recording(path):
            inputs += _walk(path, path, seen, is_output)
        elif _first_visit(path, seen):
            # A file that was named outright is tried whatever its extension.
            inputs.append(_classified(path, path.name or path.resolve().name, named=True))
    # Two cards given together hold the same names. Then the path as it was given tells them apart.
    if len(paths) > 1 and max(Counter(item.name for item in inputs).values(), default=1) > 1:
        inputs = [replace(item, name=item.file.as_posix()) for item in inputs]
    # Bytes in a name that are not UTF-8 cannot be stored in JSON.
    return [replace(item, name=os.fsencode(item.name).decode("utf-8", "backslashreplace")) for item in inputs]


def _walk(folder: Path, root: Path, seen: set[str], is_output: Callable[[Path], bool]) -> Iterator[Input]:
    if not _first_visit(folder, seen):
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        yield Input(
            folder, folder.relative_to(root).as_posix(), "failed", f"the folder cannot be read: {error.strerror}"
        )
        return
    for entry in entries:
        if is_output(entry):
            continue
        name = entry.relative_to(root).as_posix()
        if os.path.isdir(entry) and not is_recording(entry):  # noqa: PTH112 - Path.is_dir raises where there is no permission.
            if entry.is_symlink() and root.resolve().is_relative_to(entry.resolve()):
                yield Input(entry, name, "skipped", "a link to a folder that holds this one")
            elif entry.name.lower().startswith((".trash", "$recycle.bin")):
                yield Input(entry, name, "skipped", "a folder of deleted files")
            elif entry.name.lower() in _SYSTEM_FOLDERS:
                yield Input(entry, name, "skipped", "a folder of the operating system")
            else:
                yield from _walk(entry, root, seen, is_output)
        elif _first_visit(entry, seen):
            yield _classified(entry, name, named=False)


def _first_visit(path: Path, seen: set[str]) -> bool:
    """Links to folders and overlapping arguments lead to one entry twice. A link to a file is an entry of its own."""
    real = os.path.realpath(path) if os.path.isdir(path) else f"{os.path.realpath(path.parent)}/{path.name}"  # noqa: PTH112
    fresh = real not in seen
    seen.add(real)
    return fresh


def _classified(file: Path, name: str, named: bool) -> Input:
    suffix = file.suffix.lower().strip()
    if file.name.startswith("._"):
        return Input(file, name, "skipped", "a macOS metadata file")
    if is_recording(file):
        if _THERMAL_VIDEO.fullmatch(file.stem):
            return Input(file, name, "skipped", "thermal video")
        return Input(file, name, is_recording=True)
    if suffix in _NOT_READ or not (named or suffix in PHOTO_SUFFIXES):
        return Input(file, name, "skipped", _NOT_READ.get(suffix, "not named as a photo"))
    return Input(file, name)
