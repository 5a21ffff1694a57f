"""Divide photos into parts, by whole groups."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from linepatrol.datasets.labels import LabelledPhoto, Part
from linepatrol.errors import DatasetError

VALIDATION_SHARE = 0.1
PARTS: tuple[Part, ...] = ("train", "val", "test")


def split_by_group(photos: Sequence[LabelledPhoto], share: float) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """(training, validation) of one folder: its own parts where it has them, and never its test part.

    It takes no seed, so every recipe holds out the same scenes.
    """
    photos = [photo for photo in photos if photo.part != "test"]
    if any(photo.part == "val" for photo in photos):
        return [photo for photo in photos if photo.part != "val"], [photo for photo in photos if photo.part == "val"]
    groups = sorted({photo.group for photo in photos}, key=lambda group: hashlib.sha256(group.encode()).digest())
    held_out = set(groups[: round(share * len(groups))])
    return [photo for photo in photos if photo.group not in held_out], [
        photo for photo in photos if photo.group in held_out
    ]


def assign_parts(photos: Sequence[LabelledPhoto], shares: Sequence[float], seed: int = 0) -> list[LabelledPhoto]:
    """Give each group to the part that most lacks its photos and its kinds. `shares` are of train, val and test."""
    contents: dict[str, Counter[str]] = defaultdict(Counter)
    for photo in photos:
        contents[photo.group].update(["", *(label.kind for label in photo.boxes)])
    wanted = np.array(shares) / sum(shares)
    used = np.flatnonzero(wanted)
    if len(contents) < len(used):
        raise DatasetError(
            f"the photos show {len(contents)} distinct scenes, too few for {len(used)} parts; add others"
        )
    groups, columns = sorted(contents), sorted(set().union(*contents.values()))
    amounts = np.array([[contents[group][column] for column in columns] for group in groups], dtype=float)
    amounts /= amounts.sum(axis=0)
    amounts[:, 0] *= len(columns) ** 0.5  # The number of photos counts as much as all the kinds together.
    lacking, parts = np.outer(wanted[used], amounts.sum(axis=0)), dict[str, Part]()
    order = np.argsort(-amounts.max(axis=1) * np.random.default_rng(seed).uniform(0.7, 1, len(groups)))
    for done, index in enumerate(order):
        need = lacking @ amounts[index] / wanted[used] ** 0.5
        empty = [PARTS[part] not in parts.values() for part in used] if len(order) - done <= len(used) else [False]
        chosen = int(np.argmax(need + 1e6 * np.array(empty) * (sum(empty) >= len(order) - done)))
        lacking[chosen] -= amounts[index]
        parts[groups[index]] = PARTS[used[chosen]]
    return [photo.model_copy(update={"part": parts[photo.group]}) for photo in photos]
