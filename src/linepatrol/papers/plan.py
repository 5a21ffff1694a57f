"""Which networks a paper's tables need, and what a budget leaves of their schedules."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from linepatrol.errors import UsageError
from linepatrol.training.published.recipe import PublishedRecipe
from linepatrol.training.recipe_files import load_recipe

_COMPARISON_SHARE = 0.215  # About 10 minutes to the 45 of a paper's own network.
_SMOKE = {"steps": 2, "epochs": 1, "batch": 2, "reports": 2}
SMOKE_PHOTOS = 4
"""Of each part of each set."""


@dataclass(frozen=True)
class Budget:
    minutes: float | None = None
    """For each of the paper's own networks. With neither this nor `smoke`, the paper's schedule is run in full."""
    smoke: bool = False

    @classmethod
    def named(cls, text: str) -> Self:
        if text in ("smoke", "full"):
            return cls(smoke=text == "smoke")
        if not text.replace(".", "", 1).isdecimal() or float(text) < 1:
            raise UsageError(f"the budget must be 'smoke', 'full', or a number of minutes from 1, not {text!r}")
        return cls(float(text))

    @property
    def small(self) -> bool:
        return self.smoke or self.minutes is not None


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    recipe: str
    in_pack: bool = False
    """It is part of the paper's own system."""
    start: str | None = None
    """The row whose weights it starts from."""
    peer: dict[str, str] = {}
    """Ultralytics trains it, as the model named under "full" or "small"."""
    settings: dict[str, Any] = {}
    small: dict[str, Any] = {}
    smoke: dict[str, Any] = {}

    def recipe_for(self, budget: Budget) -> PublishedRecipe:
        changes = self.settings | (self.small if budget.small else {}) | (_SMOKE | self.smoke if budget.smoke else {})
        recipe = load_recipe(self.recipe, changes)
        assert isinstance(recipe, PublishedRecipe)
        return recipe

    def minutes(self, budget: Budget) -> float | None:
        return budget.minutes and round(budget.minutes * (1 if self.in_pack else _COMPARISON_SHARE), 1)


class Plan(BaseModel):
    title: str
    shares: tuple[float, float, float]
    """Of training, validation and test photos."""
    rows: dict[str, Row]

    @classmethod
    def of(cls, paper: str) -> Self:
        return cls.model_validate(tomllib.loads(Path(__file__).with_name(f"{paper}.toml").read_text(encoding="utf-8")))
