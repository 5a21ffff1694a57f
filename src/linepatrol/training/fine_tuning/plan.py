"""Which stages to train on a user's labels, and how."""

import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.geometry import shared_share
from linepatrol.results import CONDUCTOR, MISSING_DISC, STRING, SURFACE_DAMAGE
from linepatrol.runtime import SHIPPED_PACK, Pack
from linepatrol.training.recipe import Recipe
from linepatrol.training.recipe_files import load_recipe
from linepatrol.training.starts import Start

_SECONDS = 450  # With many stages each gets fewer steps, so that the whole run keeps within a quarter of an hour.
_NEW_THRESHOLD = 0.4
_OBJECT_PX = 48  # The size at which a detector does best.
DETECTORS = ("shells", "conductors", "objects")


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    start: Start
    view: str
    pictures: int
    share_of_time: float


def lies_on(photo: LabelledPhoto, label: BoxLabel) -> str:
    """The detector whose strips would show a label."""
    x0, y0, x1, y1 = label.box
    middle, size = np.array([[(x0 + x1) / 2, (y0 + y1) / 2]]), max(x1 - x0, y1 - y0)
    for string in photo.boxes_of(STRING):
        if shared_share(label.box, string) > 0.5 and size < 1.5 * min(np.subtract(string[2:], string[:2])):
            return "shells"
    for band in (conductor.band for conductor in photo.conductors or []):
        if (
            abs(band.locate(middle)[1][0]) < band.radius_px + size / 2
            and size < 25 * band.radius_px
            and band.radius_px > 4
        ):
            return "conductors"
    return "objects"


def plan(photos: Sequence[LabelledPhoto], checked: Collection[str], pack: Pack, steps: int | None) -> list[Job]:
    """`photos` have their shapes."""
    settings = tomllib.loads((Path(__file__).parent / "settings.toml").read_text(encoding="utf-8"))
    shipped = Pack.open(SHIPPED_PACK)
    sources = {name: one for one in (shipped, pack) for name in one.manifest.stages}
    thresholds = {
        name: sources[name].uncalibrated().manifest.stages[name].thresholds if name in sources else {}
        for name in settings
    }
    for kind in sorted(set(checked) - {CONDUCTOR, *(kind for own in thresholds.values() for kind in own)}):
        places = [lies_on(photo, label) for photo in photos for label in photo.boxes if label.kind == kind]
        host = next((name for name in DETECTORS if places.count(name) >= 0.8 * len(places) > 0), "objects")
        thresholds[host][kind] = _NEW_THRESHOLD
    thresholds["finder"] = load_recipe("finder").thresholds | thresholds["finder"]
    wanted = {name: not set(checked).isdisjoint(own) for name, own in thresholds.items()}
    wanted["reader"] = STRING in checked or MISSING_DISC in checked  # It also confirms the finder's strings.
    wanted["segmenter"] = any(photo.has_outlines(SURFACE_DAMAGE) for photo in photos)
    stages = [name for name in settings if wanted[name]]
    seconds, jobs = sum(settings[name]["seconds"] for name in stages), []
    for name in stages:
        own = settings[name]
        source = name if name in sources else "shells"
        changes = own["recipe"] | {
            "thresholds": thresholds[name],
            "steps": steps or round(own["recipe"]["steps"] * min(_SECONDS / seconds, 1)),
        }
        changes["input_px"] = (
            sources[name].manifest.stages[name].input_px if name in sources else _overview_px(photos, thresholds[name])
        )
        recipe = load_recipe(name).model_copy(update=changes)
        pictures = min(own["pictures"], recipe.steps * recipe.batch // 2)
        jobs.append(Job(recipe, Start(sources[source], source), own["view"], pictures, own["seconds"] / seconds))
    return jobs


def _overview_px(photos: Sequence[LabelledPhoto], kinds: Collection[str]) -> int:
    shares = [
        np.sqrt(np.prod(np.subtract(label.box[2:], label.box[:2]))) / max(photo.size_wh or (1,))
        for photo in photos
        for label in photo.boxes
        if label.kind in kinds
    ]
    return int(np.clip(_OBJECT_PX / np.median(shares), 256, 2048)) if shares else 1024
