"""Which photo a label file is about."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from linepatrol.media import PHOTO_SUFFIXES


class Photos:
    def __init__(self, files: Sequence[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            self._by_stem[file.stem.casefold()].append(file)

    def named(self, name: str, label_file: Path) -> list[Path]:
        """The photos that fit best. Of equal names in different folders, that is the one whose folders agree most."""
        given = PureWindowsPath(name)
        stem = given.stem if given.suffix.lower() in PHOTO_SUFFIXES else given.name
        folders = {*given.parts[:-1], *label_file.parts[:-1], *label_file.stem.split("_")}

        def fit(photo: Path) -> tuple[int, int, bool, bool]:
            shared = len(set(photo.parents) & set(label_file.parents))
            return len(folders.intersection(photo.parts[:-1])), shared, photo.name == given.name, photo.stem == stem

        candidates = self._by_stem.get(stem.casefold(), [])
        best = max(map(fit, candidates), default=None)
        return [photo for photo in candidates if fit(photo) == best]
