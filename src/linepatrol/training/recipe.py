"""A recipe: which stage to train, and with what settings."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator
from torch import nn, optim

from linepatrol.datasets import LabelledPhoto
from linepatrol.training.design import Design
from linepatrol.training.designs import DESIGNS

_WARM_UP = 0.03


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stage: Literal["finder", "reader", "shells", "conductors", "segmenter", "objects", "outliner"]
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
    """A loss that is not named weighs 1."""
    frozen_stem: bool = False
    """Keep the encoder's first convolution as it is. On a CPU, training it takes over a quarter of each step."""
    frozen_norms: bool = False
    """Keep the starting weights' batch statistics, which came from far more pictures."""
    keep: float = Field(0, ge=0, lt=1)
    """The share of the starting weights that is averaged back in at the end, against forgetting."""
    workers: int = Field(0, ge=0, exclude=True)
    """Processes that cut batches ahead, to keep a GPU busy. Each holds the real photos. They change no result."""

    @property
    def design(self) -> Design:
        return DESIGNS[self.stage](tuple(self.thresholds))

    @property
    def stage_settings(self) -> dict[str, float]:
        """What the pack tells the stage, beyond its thresholds."""
        return {}

    @property
    def report_count(self) -> int:
        """How often a run validates and saves a checkpoint."""
        return 40

    def fitted_to(self, photos: Sequence[LabelledPhoto]) -> Self:
        """With whatever depends on the training photos filled in."""
        return self

    def optimiser_for(self, parameters: Iterable[nn.Parameter]) -> optim.Optimizer:
        return optim.AdamW(parameters, weight_decay=self.weight_decay, fused=True)

    def rate(self, progress: float) -> float:
        """The learning rate, at a share of the run."""
        return self.learning_rate * (min(progress / _WARM_UP + 0.02, 1) * self._decay(progress))

    def frozen(self, progress: float) -> list[str]:
        """The network's parts that do not learn, at a share of the run."""
        return ["stem"] * self.frozen_stem

    def _decay(self, progress: float) -> float:
        return 0.01 + 0.99 * (1 + math.cos(math.pi * progress)) / 2

    def _check_stage(self) -> None:
        if self.stage not in DESIGNS:
            raise ValueError(f"the {self.stage} needs a network; see the recipe unet-resnet50")
        if self.frozen_stem and self.stage == "reader":
            raise ValueError("the reader has no encoder, so frozen_stem cannot be set")

    @model_validator(mode="after")
    def _fits_its_stage(self) -> Self:
        self._check_stage()
        if set(self.loss_weights) - set(self.design.loss_names):
            raise ValueError(f"loss_weights may name only {', '.join(self.design.loss_names)}")
        return self
