"""A recipe: which stage to train, and with what settings."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError, model_validator
from torch import nn

from linepatrol.datasets import LabelledPhoto
from linepatrol.errors import UsageError
from linepatrol.finder import maps
from linepatrol.insulators import curves
from linepatrol.training.finder_samples import FinderSamples
from linepatrol.training.networks import FinderNet, ReaderNet
from linepatrol.training.reader_samples import ReaderSamples
from linepatrol.training.samples import Sampler

_RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Design:
    """What a stage is made of, whatever the settings."""

    implementation: str
    network: Callable[[bool], nn.Module]
    sampler: Callable[[Sequence[LabelledPhoto], dict[str, float]], Sampler]
    probabilities: tuple[str, ...]
    values: tuple[str, ...]
    rare: tuple[str, ...]
    size_steps: dict[int, int]
    """The input's axes that may vary in length, and the multiple that each must be."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.probabilities + self.values


DESIGNS = {
    "finder": Design(
        maps.IMPLEMENTATION,
        FinderNet,
        FinderSamples,
        maps.PROBABILITIES,
        maps.VALUES,
        rare=maps.PROBABILITIES,
        size_steps={1: maps.SIZE_STEP, 2: maps.SIZE_STEP},
    ),
    "reader": Design(
        curves.IMPLEMENTATION,
        ReaderNet,
        ReaderSamples,
        curves.PROBABILITIES,
        curves.VALUES,
        rare=("upper_gap", "lower_gap"),
        size_steps={2: curves.WIDTH_STEP},
    ),
}


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stage: Literal["finder", "reader"]
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: float
    seed: int
    input_px: PositiveInt
    thresholds: dict[str, float]
    shares: dict[str, float]
    loss_weights: dict[str, float]

    @property
    def design(self) -> Design:
        return DESIGNS[self.stage]

    @model_validator(mode="after")
    def _weighs_every_output(self) -> Self:
        if set(self.loss_weights) != set(self.design.outputs):
            raise ValueError(f"loss_weights must name exactly {', '.join(self.design.outputs)}")
        return self


def load_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    built_in = {file.stem: file for file in sorted(_RECIPES.glob("*.toml"))}
    file = built_in.get(name, Path(name))
    if not file.is_file():
        raise UsageError(f"{name}: no such recipe; give a TOML file or one of {', '.join(built_in)}")
    try:
        return Recipe.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except ValueError as error:
        raise UsageError(f"{file}: not a TOML file ({error})") from error
