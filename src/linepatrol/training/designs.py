"""What each of the shipped stages is made of, whatever a recipe's settings."""

from collections.abc import Callable
from functools import partial

from linepatrol.conductors import maps as conductor_maps
from linepatrol.damage import maps as damage_maps
from linepatrol.datasets import LabelledPhoto
from linepatrol.finder import maps
from linepatrol.insulators import curves
from linepatrol.results import MISSING_DISC, STRING, SURFACE_DAMAGE
from linepatrol.training import losses
from linepatrol.training.damage_samples import ConductorSamples, ObjectSamples, ShellSamples
from linepatrol.training.design import Design, MapDesign
from linepatrol.training.finder_samples import FinderSamples
from linepatrol.training.networks import DetectorNet, FinderNet, ReaderNet, UNet
from linepatrol.training.reader_samples import ReaderSamples
from linepatrol.training.segmenter_samples import SegmenterSamples

Kinds = tuple[str, ...]


def _shows_a_string(photo: LabelledPhoto) -> bool:
    return bool(photo.boxes_of(STRING) or photo.boxes_of(MISSING_DISC))


def _shows_a_part(photo: LabelledPhoto) -> bool:
    return bool(photo.boxes_of(STRING) or photo.conductors)


def _finder(kinds: Kinds) -> Design:
    probabilities = dict.fromkeys(maps.PROBABILITIES, losses.rare_cross_entropy)
    steps = {1: maps.SIZE_STEP, 2: maps.SIZE_STEP}
    return MapDesign(
        implementation=maps.IMPLEMENTATION,
        network=FinderNet,
        sampler=FinderSamples,
        probabilities=dict(probabilities),
        values=maps.VALUES,
        size_steps=steps,
        learns_from=_shows_a_part,
    )


def _reader(kinds: Kinds) -> Design:
    probabilities: dict[str, losses.Loss] = {
        name: losses.rare_cross_entropy if name.endswith("_gap") else losses.cross_entropy
        for name in curves.PROBABILITIES
    }
    return MapDesign(
        implementation=curves.IMPLEMENTATION,
        network=ReaderNet,
        sampler=ReaderSamples,
        probabilities=probabilities,
        values=curves.VALUES,
        size_steps={2: curves.WIDTH_STEP},
        learns_from=_shows_a_string,
    )


def _detector(sampler: type[ShellSamples | ConductorSamples | ObjectSamples], kinds: Kinds) -> Design:
    probabilities: dict[str, losses.Loss] = dict.fromkeys(kinds, losses.peak_focal)
    probabilities |= dict.fromkeys(sampler.PROBABILITIES, losses.cross_entropy)
    values = damage_maps.VALUES + sampler.VALUES
    network = partial(DetectorNet, len(probabilities), len(values))
    steps = {1: damage_maps.SIZE_STEP, 2: damage_maps.SIZE_STEP}
    return MapDesign(
        implementation=damage_maps.IMPLEMENTATION,
        network=network,
        sampler=partial(sampler, kinds),
        probabilities=probabilities,
        values=values,
        size_steps=steps,
        learns_from=lambda photo: any(map(photo.boxes_of, kinds)),
        learns_kinds=True,
    )


def _segmenter(kinds: Kinds) -> Design:
    steps = {1: conductor_maps.CROP_STEP, 2: conductor_maps.CROP_STEP}
    return MapDesign(
        implementation=conductor_maps.SEGMENTER,
        network=UNet,
        sampler=SegmenterSamples,
        probabilities={conductor_maps.MASK: losses.dice_focal},
        size_steps=steps,
        learns_from=lambda photo: photo.has_outlines(SURFACE_DAMAGE),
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
