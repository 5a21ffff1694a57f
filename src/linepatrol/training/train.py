"""From a recipe and labelled photos to a stage of a model pack."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from pydantic import JsonValue

from linepatrol.datasets import VALIDATION_SHARE, LabelledPhoto, load_dataset, split_by_group
from linepatrol.errors import DatasetError
from linepatrol.results import CONDUCTOR
from linepatrol.runtime import SHIPPED_PACK, Pack
from linepatrol.training.checkpoint import RunState
from linepatrol.training.export import write_stage
from linepatrol.training.loop import Loop
from linepatrol.training.plots import plot_losses
from linepatrol.training.recipe import Recipe
from linepatrol.training.starts import OwnWeights, Start, start_at, started_network

OnStep = Callable[[RunState, float], None]


def train(
    recipe: Recipe,
    data: Sequence[Path],
    out: Path,
    minutes: float | None = None,
    start_from: Path | None = None,
    on_step: OnStep = lambda state, progress: None,
    kinds: dict[str, str] | None = None,
) -> RunState:
    """Train one stage into the pack at `out`, or go on with the run that was stopped there."""
    sets = [load_dataset(folder, kinds) for folder in data]
    splits = [split_by_group(photos, VALIDATION_SHARE) for photos in sets]
    training, validation = ([photo for split in splits for photo in split[side]] for side in (0, 1))
    if not any(map(recipe.design.learns_from, training)):
        raise DatasetError(f"{', '.join(map(str, data))}: no labelled picture is left to train the {recipe.stage} on")
    if not any(photo.conductors for photo in training):  # A finder that sees none forgets them, and must not claim to.
        thresholds = {kind: value for kind, value in recipe.thresholds.items() if kind != CONDUCTOR}
        recipe = recipe.model_copy(update={"thresholds": thresholds})
    start = start_at(start_from, recipe.stage)
    sizes = {short_name(folder): len(photos) for folder, photos in zip(data, sets, strict=True)}
    others = [*([start.pack] if isinstance(start, Start) else []), Pack.open(SHIPPED_PACK)]
    return train_stage(recipe, training, validation, sizes, out, start, others, minutes, on_step)


def train_stage(
    recipe: Recipe,
    training: Sequence[LabelledPhoto],
    validation: Sequence[LabelledPhoto],
    data_sizes: dict[str, int],
    out: Path,
    start: Start | OwnWeights | None,
    others: list[Pack],
    minutes: float | None,
    on_step: OnStep,
) -> RunState:
    """Stages that the pack at `out` lacks are copied from `others`."""
    recipe = recipe.fitted_to(training)
    run_folder, design = out / "training" / recipe.stage, recipe.design
    checkpoint = run_folder / "checkpoint.safetensors"
    torch.manual_seed(recipe.seed)
    network = started_network(recipe, start, resuming=checkpoint.exists())
    first_weights = {name: value.clone() for name, value in network.state_dict().items()}
    checked = design.sampler(validation, recipe.shares) if any(map(design.learns_from, validation)) else None
    loop = Loop(recipe, network, design.sampler(training, recipe.shares), checked)
    provenance: dict[str, JsonValue] = {
        "recipe": recipe.model_dump(mode="json"),
        "data": dict(data_sizes),
        "started_from": start.provenance if start else None,
    }
    state = loop.run(checkpoint, fingerprint(provenance, training), minutes, on_step)

    for name, value in network.cpu().state_dict().items():
        if value.is_floating_point():
            value.lerp_(first_weights[name], recipe.keep)
    provenance |= {"steps_run": state.step, "device": loop.device.type, "bf16": loop.bf16}
    write_stage(out, recipe, network, provenance, others)
    (run_folder / "losses.json").write_text(state.model_dump_json(indent=1), encoding="utf-8")
    plot_losses(state.history, run_folder / "losses.png")
    return state


def fingerprint(settings: object, photos: Sequence[LabelledPhoto]) -> str:
    """It changes with any label, but not when the data is moved."""
    digest = hashlib.sha256(repr(settings).encode())
    for photo in photos:
        digest.update(
            repr((photo.image.name, [(label.kind, label.box, label.polygons) for label in photo.boxes])).encode()
        )
    return digest.hexdigest()


def short_name(folder: Path) -> str:
    """Enough to tell the set, without the user's own path."""
    folder = folder.resolve()
    return f"{folder.parent.name}/{folder.name}" if folder.name == "train" else folder.name
