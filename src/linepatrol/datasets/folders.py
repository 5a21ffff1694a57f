"""Recognise a labelled folder's format, and join its labels, masks and groups to its photos."""

import csv
import io
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple, Self

import numpy as np
from defusedxml import DefusedXmlException
from pydantic import ValidationError

from linepatrol.datasets.formats import FORMATS, Sheet, masks
from linepatrol.datasets.kinds import kind_of
from linepatrol.datasets.labels import LabelledPhoto, Part
from linepatrol.datasets.pairing import Photos
from linepatrol.datasets.placing import placed, to_upright
from linepatrol.datasets.rendered import LABELS_FILE, read_rendered
from linepatrol.datasets.reviewed import read_reviewed
from linepatrol.errors import DatasetError, UnreadablePhotoError
from linepatrol.files import read_text
from linepatrol.media import PHOTO_SUFFIXES, layout_of, open_frame
from linepatrol.results import SURFACE_DAMAGE
from linepatrol.survey import Survey

GROUPS_FILE = "groups.csv"
MODEL_LABELLED_FILE = "MODEL-LABELLED"
"""A folder that holds this has outlines that a model drew."""
_PARTS: dict[str, Part] = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_PARTS |= dict.fromkeys(("val", "valid", "validation"), "val")
_BAD_FILE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    RecursionError,
    SyntaxError,
    TypeError,
    UnreadablePhotoError,
    ValueError,
)
_NOT_DATA = ("__MACOSX", "linepatrol-evidence", "linepatrol-previous")


class Problem(NamedTuple):
    file: Path
    message: str
    fatal: bool
    """The set cannot be used until it is mended."""

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


@dataclass
class Dataset:
    folder: Path
    format: str | None = None
    """None if the folder has no labels."""
    photos: list[LabelledPhoto] = field(default_factory=list)
    classes: dict[str, str] = field(default_factory=dict)
    """The kind of each class name in the files."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def counts(self) -> Counter[str]:
        return Counter(label.kind for photo in self.photos for label in photo.boxes)

    def decoded(self) -> Self:
        """The set less the photos that are damaged past their header, which become problems."""
        whole, problems = [], list(self.problems)
        for photo in self.photos:
            try:
                open_frame(photo.image)
                whole.append(photo)
            except UnreadablePhotoError as error:
                problems.append(Problem(photo.image, error.cause, True))
        return replace(self, photos=whole, problems=problems)

    def usable(self) -> list[LabelledPhoto]:
        """The photos, or a `DatasetError` that names what must be mended first."""
        if fatal := [problem for problem in self.problems if problem.fatal]:
            more = f"; 'linepatrol dataset check' lists {len(fatal) - 1} more" * (len(fatal) > 1)
            raise DatasetError(f"{fatal[0]}{more}")
        return self.photos


def load_dataset(folder: str | os.PathLike[str], kinds: Mapping[str, str] | None = None) -> list[LabelledPhoto]:
    return read_dataset(folder, kinds).usable()


def read_dataset(
    folder: str | os.PathLike[str], kinds: Mapping[str, str] | None = None, format: str | None = None
) -> Dataset:
    """Read what can be read, and list what cannot. In a folder with no labels at all, no photo has a box.

    Args:
        folder: Its photos lie under `images`, or anywhere in it.
        kinds: Class names to kinds. A class that maps to "" is left out.
        format: Which of `FORMATS` to read, where the folder holds several.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise DatasetError(f"{folder}: no such folder")
    if (folder / LABELS_FILE).is_file() and not format:
        return Dataset(folder, "rendered", read_rendered(folder / LABELS_FILE))
    if (survey := Survey(folder)).exists and not format:
        photos, notes = read_reviewed(survey, Path(mkdtemp(dir=_scratch().name)), kinds or {})
        problems = [Problem(folder, note, not photos) for note in notes]
        return Dataset(folder, "reviewed survey", photos, problems=problems)
    if format and format not in FORMATS:
        raise DatasetError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    return _Reader(folder, kinds or {}).read(format)


class _Reader:
    def __init__(self, folder: Path, kinds: Mapping[str, str]) -> None:
        self._folder, self._kinds, self._dataset = folder, kinds, Dataset(folder)
        self._files = sorted(_walk(folder))
        root = folder / "images" if (folder / "images").is_dir() else folder
        self._images = [
            file
            for file in self._files
            if file.suffix.lower() in PHOTO_SUFFIXES and file.is_relative_to(root) and not masks.is_mask(file, folder)
        ]
        self._named, self._photos = Photos(self._images), dict[Path, LabelledPhoto]()

    def read(self, chosen: str | None) -> Dataset:
        for format, file in self._label_files(chosen):
            self._dataset.format = self._dataset.format or format
            self._read_file(format, file)
        if not self._dataset.format:
            self._photos = {image: LabelledPhoto(image=image) for image in self._images}
            if (
                any(file.suffix.lower() == ".txt" and "labels" in file.parts for file in self._files)
                or (self._folder / "labels").is_dir()
            ):
                self._note(
                    self._folder,
                    "has labels, but no COCO or Labelme JSON, VOC XML, or classes.txt or data.yaml for YOLO",
                    True,
                )
            elif unknown := [file for file in self._files if file.suffix.lower() == ".json"]:
                self._note(unknown[0], "is not read: it is neither COCO nor Labelme, or it is cut short", False)
        elif unlabelled := [image for image in self._images if image not in self._photos]:
            self._note(unlabelled[0], f"has no labels and is left out ({len(unlabelled)} such in all)", False)
        if not self._images and not self._photos:
            self._note(self._folder, "holds no photos", True)
        self._add_masks()
        self._add_groups_and_parts()
        self._dataset.photos = sorted(self._photos.values(), key=lambda photo: (photo.image.stem, photo.image))
        return self._dataset

    def _label_files(self, chosen: str | None) -> list[tuple[str, Path]]:
        """The parts of a split may differ in format, so each top folder that is such a part is recognised alone."""
        by_part: dict[str, list[Path]] = {}
        for file in self._files:
            top = file.relative_to(self._folder).parts[0]
            by_part.setdefault(top if top.lower() in _PARTS else "", []).append(file)
        found = []
        for files in by_part.values():
            held = {name: own for name, format in FORMATS.items() if (own := format.label_files(self._folder, files))}
            if name := chosen or next(iter(held), None):
                found += [(name, file) for file in held.get(name, [])]
            for other in held.keys() - {name, "masks"} if not chosen and name != "truth" else ():
                self._note(held[other][0], f"is not read, as there are {name} labels too; choose with --format", False)
        if chosen and not found:
            self._note(self._folder, f"has no {FORMATS[chosen].TITLE} labels", True)
        return found

    def _read_file(self, format: str, file: Path) -> None:
        try:
            sheets = list(FORMATS[format].read(file, self._folder, lambda message: self._note(file, message, True)))
        except _BAD_FILE as error:
            self._note(file, f"not a {FORMATS[format].TITLE} label file ({_cause(error)})", True)
            return
        for sheet in sheets:
            try:
                self._add(sheet, file, format == "masks")
            except UnreadablePhotoError as error:
                self._note(Path(error.name), error.cause, True)
            except ValueError as error:
                self._note(file, str(error), True)

    def _add(self, sheet: Sheet, file: Path, is_mask: bool) -> None:
        images = self._named.named(sheet.photo, file)
        if not images and sheet.embedded:
            suffix = ".png" if sheet.embedded.startswith(b"\x89PNG") else ".jpg"
            images = [Path(mkdtemp(dir=_scratch().name), sheet.photo + suffix)]
            images[0].write_bytes(sheet.embedded)
        if not images:
            raise ValueError(f"its photo {sheet.photo!r} is not there")
        if len(images) > 1:
            raise ValueError(f"could be about {images[0]} or {images[1]}; rename one of them")
        layout = layout_of(images[0])
        matrix, labels = to_upright(sheet, layout), []
        for label in sheet.labels:
            if not label.kind.strip() or not np.isfinite(label.box).all():
                raise ValueError("has a label with no class, or with no number for a corner")
            if kind := self._dataset.classes.setdefault(label.kind.strip(), kind_of(label.kind, self._kinds)):
                labels.append(label.model_copy(update={"kind": kind}))
        photo = self._photos.setdefault(images[0], LabelledPhoto(image=images[0], size_wh=layout.upright_wh))
        for label in placed(labels, matrix, layout.upright_wh, lambda message: self._note(file, message, False)):
            if label in photo.boxes:
                self._note(file, f"has the same {label.kind} twice in {images[0].name}; it is counted once", False)
            else:
                photo.boxes.append(label)
        # Outlines lose a mask's holes, so it is kept where it says the same as they do.
        if (
            is_mask
            and {label.kind for label in sheet.labels + labels} == {SURFACE_DAMAGE}
            and np.allclose(matrix, np.eye(2, 3))
        ):
            photo.mask = file

    def _add_masks(self) -> None:
        for file in masks.label_files(self._folder, self._files):
            for image in self._named.named(file.stem, file)[:1]:
                if (photo := self._photos.get(image)) and photo.outlined:
                    photo.model_labelled = "model-masks" in file.parts
                    if self._dataset.format != "masks" and not any(label.polygons for label in photo.outlined):
                        photo.mask = file

    def _add_groups_and_parts(self) -> None:
        lists = [file for file in self._files if file.name.lower() == GROUPS_FILE]
        groups = {name: group for file in lists for name, group in self._groups(file)}
        listed = {
            line.strip(): _PARTS[file.stem.lower()]
            for file in self._files
            if "ImageSets" in file.parts and file.stem.lower() in _PARTS
            for line in read_text(file).splitlines()
        }
        by_model = [file.parent for file in self._files if file.name == MODEL_LABELLED_FILE]
        for image, photo in self._photos.items():
            folders = image.relative_to(self._folder).parts[:-1] if image.is_relative_to(self._folder) else ()
            parts = [_PARTS[name] for folder in folders if (name := folder.lower().rstrip("0123456789")) in _PARTS]
            photo.group = groups.get(_name_key(image.name), image.stem)
            photo.part = parts[0] if parts else listed.get(image.stem)
            photo.model_labelled |= any(map(image.is_relative_to, by_model))

    def _groups(self, file: Path) -> list[tuple[str, str]]:
        """A title may stand above the header."""
        try:
            text = read_text(file)
            for mark in ",;\t":
                rows = csv.reader(io.StringIO(text, newline=None), delimiter=mark, skipinitialspace=True)
                headers = ([cell.strip().casefold() for cell in row] for row in rows)
                if header := next((row for row in headers if {"image", "group"} <= {*row}), None):
                    break
            else:
                raise ValueError
            records = [dict(zip(header, (" ".join(cell.split()) for cell in row), strict=False)) for row in rows]
        except ValueError, csv.Error:
            self._note(file, "needs the columns 'image' and 'group'", True)
            return []
        pairs = [(_name_key(one["image"]), one.get("group") or one["image"]) for one in records if one.get("image")]
        if pairs and {name for name, _ in pairs}.isdisjoint(_name_key(image.name) for image in self._photos):
            self._note(
                file, f"names no photo of the set; {pairs[0][0]!r} should be a file's name, such as a.jpg", False
            )
        return pairs

    def _note(self, file: Path, message: str, fatal: bool) -> None:
        self._dataset.problems.append(Problem(file, message, fatal))


def _cause(error: Exception) -> str:
    match error:
        case KeyError():
            return f"it has no {error}"
        case RecursionError():
            return "it is nested too deeply"
        case DefusedXmlException():
            return "it declares XML entities, which are not read"
        case UnreadablePhotoError():
            return error.cause
        case ValidationError():
            return f"{' '.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg']}"
    return str(error).partition("\n")[0]


def _name_key(name: str) -> str:
    return " ".join(name.casefold().split())


def _walk(folder: Path) -> Iterator[Path]:
    seen = {str(above) for above in folder.resolve().parents}  # A link up there would bring in the set's neighbours.
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and name not in _NOT_DATA and os.path.realpath(Path(parent, name)) not in seen
        ]
        yield from (Path(parent, name) for name in names if name[0] != ".")


@cache
def _scratch() -> TemporaryDirectory[str]:
    """For pictures that are cut from a survey, or exist only inside their label file. It goes when the process ends."""
    return TemporaryDirectory(prefix="linepatrol-")
