"""From a recipe and labelled folders to a model pack."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from pydantic import JsonValue
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from linepatrol.datasets import load_dataset, split_by_group
from linepatrol.datasets.folders import VALIDATION_SHARE
from linepatrol.errors import DatasetError, PackError, UsageError
from linepatrol.runtime import SHIPPED_PACK, Pack
from linepatrol.training.checkpoint import RunState
from linepatrol.training.export import write_stage
from linepatrol.training.loop import Loop
from linepatrol.training.plots import plot_losses
from linepatrol.training.recipe import Recipe


def train(
    recipe: Recipe,
    data: Sequence[Path],
    out: Path,
    minutes: float | None = None,
    start_from: Path | None = None,
    on_step: Callable[[RunState, float], None] = lambda state, progress: None,
) -> RunState:
    """Train one stage into the pack at `out`, or go on with the run that was stopped there."""
    sets = [load_dataset(folder) for folder in data]
    splits = [split_by_group(photos, VALIDATION_SHARE) for photos in sets]
    training, validation = ([photo for split in splits for photo in split[side]] for side in (0, 1))
    if not any(photo.boxes or photo.mask or photo.conductors for photo in training):
        raise DatasetError(f"{', '.join(map(str, data))}: no labelled picture is left to train on")
    start = Pack.open(start_from) if start_from else None
    run_folder = out / "training" / recipe.stage
    checkpoint = run_folder / "checkpoint.safetensors"

    torch.manual_seed(recipe.seed)
    network = _network(recipe, start, resuming=checkpoint.exists())
    sampler = recipe.design.sampler
    loop = Loop(
        recipe, network, sampler(training, recipe.shares), sampler(validation, recipe.shares) if validation else None
    )
    provenance: dict[str, JsonValue] = {
        "recipe": recipe.model_dump(mode="json"),
        "data": {_short_name(folder): len(photos) for folder, photos in zip(data, sets, strict=True)},
        "started_from": start.manifest.stages[recipe.stage].provenance if start else None,
    }
    fingerprint = hashlib.sha256(repr((provenance, [photo.image.name for photo in training])).encode()).hexdigest()
    state = loop.run(checkpoint, fingerprint, minutes, on_step)

    provenance |= {"steps_run": state.step, "device": loop.device.type, "bf16": loop.bf16}
    write_stage(out, recipe, network, provenance, others=[*([start] if start else []), Pack.open(SHIPPED_PACK)])
    (run_folder / "losses.json").write_text(state.model_dump_json(indent=1), encoding="utf-8")
    plot_losses(state.history, run_folder / "losses.png")
    return state


def _network(recipe: Recipe, start: Pack | None, resuming: bool) -> nn.Module:
    logging.getLogger("timm").setLevel(logging.ERROR)
    try:
        network = recipe.design.network(start is None and not resuming)
    except OSError as error:
        raise UsageError(
            f"the ImageNet encoder could not be downloaded ({error}); offline, use --start-from"
        ) from error
    if start is not None:
        start.stage(recipe.stage, recipe.design.implementation)
        file = start.weights_file(recipe.stage)
        try:
            # Parts that the weights lack, such as a finder's conductor maps, start afresh.
            network.load_state_dict(network.state_dict() | load_file(file))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise PackError(f"{file}: cannot be trained on from ({error})") from error
    return network


def _short_name(folder: Path) -> str:
    """Enough to tell the set, without the user's own path."""
    folder = folder.resolve()
    return f"{folder.parent.name}/{folder.name}" if folder.name == "train" else folder.name
