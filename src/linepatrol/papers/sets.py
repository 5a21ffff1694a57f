"""The labelled folders that a paper's systems are trained and scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from linepatrol.conductors.maps import is_crop
from linepatrol.datasets import (
    VALIDATION_SHARE,
    LabelledPhoto,
    assign_parts,
    find_links,
    load_dataset,
    split_by_group,
    with_scenes,
)
from linepatrol.errors import DatasetError
from linepatrol.results import STRING
from linepatrol.training.published.designs import Segmenter
from linepatrol.training.published.recipe import PublishedRecipe

_STRIP_ASPECT = 3


@dataclass(frozen=True)
class PhotoSet:
    name: str
    training: list[LabelledPhoto]
    validation: list[LabelledPhoto]
    test: list[LabelledPhoto]

    @classmethod
    def load(cls, folder: Path, kinds: Mapping[str, str] | None, shares: Sequence[float]) -> Self:
        """A folder with no test part is split by scene in these shares, before any augmentation."""
        photos = load_dataset(folder, kinds)
        folder = folder.resolve()
        if folder.name.lower() == "test":
            return cls(folder.parent.name, [], [], photos)
        if not any(photo.part == "test" for photo in photos):
            photos = assign_parts(with_scenes(photos, find_links(photos)), shares)
        test = [photo for photo in photos if photo.part == "test"]
        return cls(folder.name, *split_by_group(photos, VALIDATION_SHARE), test)

    @property
    def photos(self) -> list[LabelledPhoto]:
        return self.training + self.validation + self.test

    @property
    def is_crops(self) -> bool:
        """Its pictures were cut out round the damage, which leaves a detector nothing to find."""
        return all(photo.size_wh and is_crop(photo.size_wh) for photo in self.photos)

    @property
    def is_strips(self) -> bool:
        sizes = [photo.size_wh or (1, 1) for photo in self.photos]
        has_strings = any(photo.boxes_of(STRING) for photo in self.photos)
        return not has_strings and all(max(size) >= _STRIP_ASPECT * min(size) for size in sizes)

    def thinned(self, count: int) -> Self:
        """At most so many photos of each part, those with outlines first."""
        parts = (self.training, self.validation, self.test)
        return type(self)(self.name, *(sorted(part, key=_lacks_outlines)[:count] for part in parts))

    @classmethod
    def joined(cls, sets: Sequence[Self]) -> Self:
        parts = ([photo for one in sets for photo in getattr(one, part)] for part in ("training", "validation", "test"))
        return cls(" and ".join(one.name for one in sets), *parts)


def sets_for(recipe: PublishedRecipe, sets: Sequence[PhotoSet]) -> list[PhotoSet]:
    """Those that a network can learn from. It is scored on the same ones."""
    takes_crops = isinstance(recipe.network, Segmenter) and not recipe.network.whole_pictures
    own = [
        one for one in sets if any(map(recipe.design.learns_from, one.training)) and (takes_crops or not one.is_crops)
    ]
    if not own:
        needs = f"boxes of {' or '.join(recipe.thresholds)}" if recipe.thresholds else "outlines; see 'dataset masks'"
        raise DatasetError(
            f"{', '.join(one.name for one in sets)}: the {recipe.stage} needs training photos with {needs}"
        )
    return own


def _lacks_outlines(photo: LabelledPhoto) -> bool:
    return not any(photo.has_outlines(label.kind) for label in photo.boxes)
