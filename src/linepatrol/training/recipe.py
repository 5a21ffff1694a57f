"""A recipe: which stage to train, and with what settings."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from linepatrol.errors import UsageError
from linepatrol.training.designs import DESIGNS, Design

_RECIPES = Path(__file__).parent / "recipes"


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stage: Literal["finder", "reader", "shells", "conductors", "segmenter", "objects"]
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: float
    seed: int
    input_px: PositiveInt
    thresholds: dict[str, float]
    """For a detector, these also name the kinds that it learns."""
    shares: dict[str, float]
    loss_weights: dict[str, float]
    """An output that is not named weighs 1."""
    frozen_stem: bool = False
    """Keep the encoder's first convolution as it is. On a CPU, training it takes over a quarter of each step."""
    frozen_norms: bool = False
    """Keep the starting weights' batch statistics, which came from far more pictures."""
    keep: float = Field(0, ge=0, lt=1)
    """The share of the starting weights that is averaged back in at the end, against forgetting."""

    @property
    def design(self) -> Design:
        return DESIGNS[self.stage](tuple(self.thresholds))

    @model_validator(mode="after")
    def _fits_its_stage(self) -> Self:
        if set(self.loss_weights) - set(self.design.outputs):
            raise ValueError(f"loss_weights may name only {', '.join(self.design.outputs)}")
        if self.frozen_stem and self.stage == "reader":
            raise ValueError("the reader has no encoder, so frozen_stem cannot be set")
        return self


def load_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    built_in = {file.stem: file for file in sorted(_RECIPES.glob("*.toml"))}
    file = built_in.get(name, Path(name))
    if not file.is_file():
        raise UsageError(f"{name}: no such recipe; give a TOML file or one of fine-tune, {', '.join(built_in)}")
    try:
        return Recipe.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except ValueError as error:
        raise UsageError(f"{file}: not a TOML file ({error})") from error
