"""Read a recipe from TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from linepatrol.errors import UsageError
from linepatrol.files import read_text
from linepatrol.training.published.recipe import PublishedRecipe
from linepatrol.training.recipe import Recipe

_RECIPES = Path(__file__).parent / "recipes"


def load_recipe(name: str, changes: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe by name, or a TOML file. `changes` replace its settings."""
    built_in = {file.stem: file for file in sorted(_RECIPES.glob("*.toml"))}
    file = built_in.get(name, Path(name))
    if not file.is_file():
        raise UsageError(f"{name}: no such recipe; give a TOML file or one of fine-tune, {', '.join(built_in)}")
    try:
        settings = tomllib.loads(read_text(file)) | dict(changes or {})
        return (PublishedRecipe if "network" in settings else Recipe).model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except ValueError as error:
        raise UsageError(f"{file}: not a TOML file ({error})") from error
