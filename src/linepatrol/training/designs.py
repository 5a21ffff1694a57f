"""What each stage is made of, whatever a recipe's settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from torch import nn

from linepatrol.conductors import maps as conductor_maps
from linepatrol.damage import maps as damage_maps
from linepatrol.datasets import LabelledPhoto
from linepatrol.finder import maps
from linepatrol.insulators import curves
from linepatrol.results import MISSING_DISC, STRING, SURFACE_DAMAGE
from linepatrol.training import losses
from linepatrol.training.damage_samples import ConductorSamples, ObjectSamples, ShellSamples
from linepatrol.training.finder_samples import FinderSamples
from linepatrol.training.networks import DetectorNet, FinderNet, ReaderNet, UNet
from linepatrol.training.reader_samples import ReaderSamples
from linepatrol.training.samples import Sampler
from linepatrol.training.segmenter_samples import SegmenterSamples

Kinds = tuple[str, ...]


@dataclass(frozen=True)
class Design:
    implementation: str
    network: Callable[[bool], nn.Module]
    """Takes whether to load ImageNet weights."""
    sampler: Callable[[Sequence[LabelledPhoto], dict[str, float]], Sampler]
    probabilities: dict[str, losses.Loss]
    values: tuple[str, ...]
    size_steps: dict[int, int]
    """The input's axes that may vary in length, and the multiple that each must be."""
    learns_from: Callable[[LabelledPhoto], bool]
    learns_kinds: bool = False
    """Its outputs depend on the recipe's kinds."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*self.probabilities, *self.values)

    def loss(self, output: str) -> losses.Loss:
        return self.probabilities.get(output, losses.smooth_l1)


def _shows_a_string(photo: LabelledPhoto) -> bool:
    return bool(photo.boxes_of(STRING) or photo.boxes_of(MISSING_DISC))


def _shows_a_part(photo: LabelledPhoto) -> bool:
    return bool(photo.boxes_of(STRING) or photo.conductors)


def _finder(kinds: Kinds) -> Design:
    probabilities = dict.fromkeys(maps.PROBABILITIES, losses.rare_cross_entropy)
    steps = {1: maps.SIZE_STEP, 2: maps.SIZE_STEP}
    return Design(maps.IMPLEMENTATION, FinderNet, FinderSamples, dict(probabilities), maps.VALUES, steps, _shows_a_part)


def _reader(kinds: Kinds) -> Design:
    probabilities: dict[str, losses.Loss] = {
        name: losses.rare_cross_entropy if name.endswith("_gap") else losses.cross_entropy
        for name in curves.PROBABILITIES
    }
    return Design(
        curves.IMPLEMENTATION,
        ReaderNet,
        ReaderSamples,
        probabilities,
        curves.VALUES,
        {2: curves.WIDTH_STEP},
        _shows_a_string,
    )


def _detector(sampler: type[ShellSamples | ConductorSamples | ObjectSamples], kinds: Kinds) -> Design:
    probabilities: dict[str, losses.Loss] = dict.fromkeys(kinds, losses.peak_focal)
    probabilities |= dict.fromkeys(sampler.PROBABILITIES, losses.cross_entropy)
    values = damage_maps.VALUES + sampler.VALUES
    network = partial(DetectorNet, len(probabilities), len(values))
    steps = {1: damage_maps.SIZE_STEP, 2: damage_maps.SIZE_STEP}
    return Design(
        damage_maps.IMPLEMENTATION,
        network,
        partial(sampler, kinds),
        probabilities,
        values,
        steps,
        lambda photo: any(map(photo.boxes_of, kinds)),
        True,
    )


def _segmenter(kinds: Kinds) -> Design:
    steps = {1: conductor_maps.CROP_STEP, 2: conductor_maps.CROP_STEP}
    return Design(
        conductor_maps.SEGMENTER,
        UNet,
        SegmenterSamples,
        {conductor_maps.MASK: losses.dice_focal},
        (),
        steps,
        lambda photo: photo.has_outlines(SURFACE_DAMAGE),
    )


DESIGNS: dict[str, Callable[[Kinds], Design]] = {
    "finder": _finder,
    "reader": _reader,
    "shells": partial(_detector, ShellSamples),
    "conductors": partial(_detector, ConductorSamples),
    "segmenter": _segmenter,
    "objects": partial(_detector, ObjectSamples),
}
RESERVED_NAMES = set(DESIGNS["conductors"](()).outputs)
"""No kind may be called as a detector's other outputs are."""
