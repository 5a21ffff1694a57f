"""Write labelled photos as a new folder, in any format."""

import csv
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import yaml

from linepatrol.datasets.folders import GROUPS_FILE, MODEL_LABELLED_FILE
from linepatrol.datasets.formats import FORMATS, Sheet
from linepatrol.datasets.labels import LabelledPhoto
from linepatrol.errors import UsageError
from linepatrol.files import new_folder
from linepatrol.media import layout_of


def write_dataset(photos: Sequence[LabelledPhoto], out: str | os.PathLike[str], format: str) -> None:
    """Photos are copied byte for byte, and labels are in upright pixels. Each part of a split gets a folder."""
    if format not in FORMATS:
        raise UsageError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    kinds, names = sorted({label.kind for photo in photos for label in photo.boxes}), _distinct_names(photos)
    is_split = any(photo.part for photo in photos)
    parts: dict[str, list[tuple[LabelledPhoto, str]]] = {}
    for photo, name in zip(photos, names, strict=True):
        parts.setdefault((photo.part or "train") if is_split else "", []).append((photo, name))
    with new_folder(Path(out)) as draft:
        for part, members in parts.items():
            _write_part(members, draft / part, format, kinds)
        if format == "yolo":
            folders = {part or "train": Path(part, "images").as_posix() for part in parts}
            settings = yaml.safe_dump(folders | {"names": dict(enumerate(kinds))}, allow_unicode=True)
            (draft / "data.yaml").write_text(settings, encoding="utf-8")


def _write_part(members: list[tuple[LabelledPhoto, str]], folder: Path, format: str, kinds: list[str]) -> None:
    (folder / "images").mkdir(parents=True)
    sheets = []
    for photo, name in members:
        shutil.copyfile(photo.image, folder / "images" / name)
        labels = photo.with_outlines() if FORMATS[format].KEEPS_OUTLINES else photo.boxes
        sheets.append(Sheet(name, labels, layout_of(photo.image).upright_wh))
    FORMATS[format].write(sheets, kinds, folder)
    if FORMATS[format].KEEPS_OUTLINES and any(photo.model_labelled for photo, _ in members):
        (folder / MODEL_LABELLED_FILE).write_text("A model drew outlines in this set.\n", encoding="utf-8")
    if any(photo.group not in ("", photo.image.stem) for photo, _ in members):
        with (folder / GROUPS_FILE).open("w", encoding="utf-8", newline="") as lines:
            csv.writer(lines).writerows([("image", "group"), *((name, photo.group) for photo, name in members)])


def _distinct_names(photos: Sequence[LabelledPhoto]) -> list[str]:
    """Cards repeat names from one folder to the next, and label files go by the name without its extension."""
    taken, names = Counter[str](), []
    for photo in photos:
        stem = photo.image.stem
        while taken[stem.casefold()]:
            taken[photo.image.stem.casefold()] += 1
            stem = f"{photo.image.stem}-{taken[photo.image.stem.casefold()]}"
        taken[stem.casefold()] = 1
        names.append(stem + photo.image.suffix)
    return names
