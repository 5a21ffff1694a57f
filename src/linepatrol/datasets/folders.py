"""Recognise a labelled folder's format, and join its labels, masks and groups to its photos."""

import csv
import hashlib
from pathlib import Path

from linepatrol.datasets.coco import read_coco
from linepatrol.datasets.labels import BoxLabel, LabelledPhoto
from linepatrol.datasets.rendered import LABELS_FILE, read_rendered
from linepatrol.datasets.voc import read_voc
from linepatrol.datasets.yolo import read_yolo
from linepatrol.errors import DatasetError
from linepatrol.media import PHOTO_SUFFIXES

VALIDATION_SHARE = 0.1
_MASK_FOLDERS = ("masks", "model-masks")


def load_dataset(folder: Path) -> list[LabelledPhoto]:
    """The photos in `folder/images`, or in `folder` itself. In a folder with no labels at all, none has a box."""
    if (folder / LABELS_FILE).is_file():
        return read_rendered(folder / LABELS_FILE)
    if not folder.is_dir():
        raise DatasetError(f"{folder}: no such folder")
    images = _images(folder / "images" if (folder / "images").is_dir() else folder)
    boxes = _boxes(folder, images)
    if orphans := sorted(boxes.keys() - images.keys()):
        raise DatasetError(f"{folder}: {len(orphans)} labelled photos are not there, such as {orphans[0]!r}")
    masks = {file.stem: file for name in _MASK_FOLDERS for file in (folder / name).glob("*.png")}
    groups = _groups(folder / "groups.csv")
    return [
        LabelledPhoto(image=images[stem], boxes=found, mask=masks.get(stem), group=groups.get(images[stem].name, stem))
        for stem, found in sorted(boxes.items())
    ]


def split_by_group(photos: list[LabelledPhoto], share: float) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """(training, validation) of one folder. It takes no seed, so every recipe holds out the same scenes."""
    groups = sorted({photo.group for photo in photos}, key=lambda group: hashlib.sha256(group.encode()).digest())
    held_out = set(groups[: round(share * len(groups))])
    return [photo for photo in photos if photo.group not in held_out], [
        photo for photo in photos if photo.group in held_out
    ]


def _images(folder: Path) -> dict[str, Path]:
    images: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        is_photo = file.suffix.lower() in PHOTO_SUFFIXES and not file.name.startswith("._")
        if is_photo and images.setdefault(file.stem, file) != file:
            raise DatasetError(f"{file}: has the same name as {images[file.stem].name}; labels could be for either")
    if not images:
        raise DatasetError(f"{folder}: holds no photos")
    return images


def _boxes(folder: Path, images: dict[str, Path]) -> dict[str, list[BoxLabel]]:
    if (folder / "annotations.json").is_file():
        return read_coco(folder / "annotations.json")
    if xml_files := sorted(folder.rglob("*.xml")):
        return read_voc(xml_files)
    if (classes := folder / "classes.txt").is_file():
        return read_yolo(classes, sorted(set(folder.rglob("*.txt")) - {classes}), images)
    if (folder / "labels").is_dir():
        raise DatasetError(f"{folder}: has labels, but no annotations.json (COCO), *.xml (VOC) or classes.txt (YOLO)")
    return {stem: [] for stem in images}


def _groups(file: Path) -> dict[str, str]:
    if not file.is_file():
        return {}
    with file.open(encoding="utf-8-sig", newline="") as lines:
        try:
            return {row["image"]: row["group"] for row in csv.DictReader(lines)}
        except KeyError as error:
            raise DatasetError(f"{file}: needs the columns 'image' and 'group', separated by a comma") from error
