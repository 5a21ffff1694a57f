"""The weights that a run begins with."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import JsonValue
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from linepatrol.errors import PackError, UsageError
from linepatrol.runtime import Pack
from linepatrol.training.recipe import Recipe


@dataclass(frozen=True)
class Start:
    """A stage of a pack."""

    pack: Pack
    stage: str

    @property
    def provenance(self) -> JsonValue:
        return self.pack.manifest.stages[self.stage].provenance

    def weights(self, fresh: dict[str, Tensor], recipe: Recipe) -> dict[str, Tensor]:
        known = self.pack.stage(self.stage, recipe.design.implementation).outputs
        old = load_file(self.file)
        if fresh.keys().isdisjoint(old):
            raise PackError(f"{self.file}: holds another network than the recipe's")
        return _carried_over(old, known, fresh, recipe)

    @property
    def file(self) -> Path:
        return self.pack.weights_file(self.stage)


@dataclass(frozen=True)
class OwnWeights:
    """A safetensors file from elsewhere. What does not fit in it, such as a head for other classes, starts afresh."""

    file: Path

    @property
    def provenance(self) -> JsonValue:
        return {"file": self.file.name, "sha256": hashlib.sha256(self.file.read_bytes()).hexdigest()}

    def weights(self, fresh: dict[str, Tensor], recipe: Recipe) -> dict[str, Tensor]:
        fitting = {
            name: value
            for name, value in load_file(self.file).items()
            if name in fresh and value.shape == fresh[name].shape
        }
        if len(fitting) < len(fresh) / 2:
            raise PackError(
                f"{self.file}: only {len(fitting)} of its tensors fit the network's {len(fresh)} by name and shape"
            )
        return fresh | fitting


def start_at(path: Path | None, stage: str) -> Start | OwnWeights | None:
    if path is None:
        return None
    return OwnWeights(path) if path.is_file() else Start(Pack.open(path), stage)


def started_network(recipe: Recipe, start: Start | OwnWeights | None, resuming: bool) -> nn.Module:
    logging.getLogger("timm").setLevel(logging.ERROR)
    try:
        network = recipe.design.network(start is None and not resuming)
    except OSError as error:
        raise UsageError(
            f"the ImageNet encoder could not be downloaded ({error}); offline, use --start-from"
        ) from error
    if start is not None:
        try:
            network.load_state_dict(start.weights(network.state_dict(), recipe))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise PackError(f"{start.file}: cannot be trained on from ({str(error).splitlines()[0]})") from error
    return network


def _carried_over(
    old: dict[str, Tensor], old_outputs: list[str], new: dict[str, Tensor], recipe: Recipe
) -> dict[str, Tensor]:
    """What the old weights lack starts afresh: a finder's conductor maps, or a detector's new kinds."""
    for name in ("head.weight", "head.bias") if recipe.design.learns_kinds else ():
        rows = [
            old[name][old_outputs.index(output)] if output in old_outputs else row
            for output, row in zip(recipe.design.outputs, new[name], strict=True)
        ]
        old[name] = torch.stack(rows)
    return new | old
