"""What every label format reads and writes: the labels of one photo, as its file has them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from linepatrol.datasets.labels import BoxLabel
from linepatrol.geometry import bounding_box


@dataclass(frozen=True)
class Sheet:
    photo: str
    """The photo's name, with any folders that the label file gives. Without an extension, it may have any."""
    labels: list[BoxLabel] = field(default_factory=list)
    """Each one's kind is still the file's class name."""
    size_wh: tuple[float, float] | None = None
    """Of the picture that the labels were drawn on, where the file says."""
    in_shares: bool = False
    """Coordinates run from 0 to 1."""
    embedded: bytes | None = None
    """The photo itself, where the label file holds it."""


Complain = Callable[[str], None]
"""Names one bad label, so that the rest of its file can still be read."""


class Format(Protocol):
    TITLE: str
    KEEPS_OUTLINES: bool

    def label_files(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        """Those of a folder's files that are in this format."""

    def read(self, file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
        """Raises `ValueError`, `LookupError` or the like if the file as a whole is wrong."""

    def write(self, sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
        """Label the photos in `folder/images`."""


def class_name(value: object) -> str:
    """In JSON it may be a number. A null is no class."""
    return "" if value is None else str(value)


def outlined(name: str, polygons: Sequence[ArrayLike], doubtful: bool = False) -> BoxLabel:
    parts = [np.reshape(np.array(polygon, dtype=float), (-1, 2)) for polygon in polygons]
    box = bounding_box(np.concatenate(parts))
    return BoxLabel(kind=name, box=box, polygons=[part.tolist() for part in parts if len(part) > 2], doubtful=doubtful)


def beside(file: Path, folder: Path, names: Sequence[str]) -> Path | None:
    """The nearest file of one of these names, from a label file's folder up to the data set's."""
    parents = [parent for parent in file.parents if parent.is_relative_to(folder)]
    spellings = [one for name in names for one in (name, Path(name).stem + Path(name).suffix.upper(), name.upper())]
    return next((parent / name for parent in parents for name in spellings if (parent / name).is_file()), None)
