"""Find a survey's photos again. A file counts only if its content is the photo's, wherever it lies."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from linepatrol.errors import UnreadablePhotoError, UsageError
from linepatrol.media import PhotoFile
from linepatrol.survey import Survey
from linepatrol.survey.folder import kept_frame

_FOLDERS = "photo folders"
_TRIES = 20


class Originals:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def find(self, photo_id: str) -> PhotoFile | None:
        if not (sources := self._survey.sources(photo_id)):
            kept = self._survey.folder / kept_frame(photo_id)
            return PhotoFile(str(kept), kept.read_bytes(), photo_id) if photo_id.isalnum() and kept.is_file() else None
        return _first(photo_id, [source for _, source in sources if source]) or self._moved(photo_id, self._by_name)

    def look_in(self, folder: Path, photo_ids: list[str]) -> None:
        """Remember a folder, if it holds any of some photos."""
        if not os.path.isdir(folder := Path(os.path.expanduser(folder)).resolve()):  # noqa: PTH111, PTH112 - these cannot raise.
            raise UsageError(f"{folder}: no such folder")
        by_name = _listed([folder])
        if not any(self._moved(photo_id, by_name) for photo_id in photo_ids[:: len(photo_ids) // _TRIES + 1]):
            raise UsageError(f"{folder}: the survey's photos are not there under their names, or they have been edited")
        self._survey.set_fact(_FOLDERS, json.dumps(list(dict.fromkeys(map(str, [folder, *self._folders()])))))
        vars(self).pop("_by_name", None)

    def _folders(self) -> list[Path]:
        return list(map(Path, json.loads(self._survey.fact(_FOLDERS) or "[]")))

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        return _listed(self._folders())

    def _moved(self, photo_id: str, by_name: dict[str, list[Path]]) -> PhotoFile | None:
        names = (PurePosixPath(name).name.casefold() for name, _ in self._survey.sources(photo_id))
        return _first(photo_id, [file for name in names for file in by_name.get(name, ())])


def _listed(folders: list[Path]) -> dict[str, list[Path]]:
    by_name = defaultdict(list)
    for parent, _, names in (level for folder in folders for level in os.walk(folder)):
        for name in names:
            by_name[name.casefold()].append(Path(parent, name))
    return by_name


def _first(photo_id: str, files: list[Path]) -> PhotoFile | None:
    for file in files:
        with suppress(UnreadablePhotoError):
            if (read := PhotoFile.read(file)).photo_id == photo_id:
                return read
    return None
