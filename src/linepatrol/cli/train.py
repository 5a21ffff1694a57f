"""`linepatrol train`."""

from pathlib import Path
from typing import Annotated

import typer

from linepatrol.cli import console
from linepatrol.errors import UsageError


def train(
    recipe: Annotated[
        str, typer.Argument(help="'finder', 'reader', 'shells', 'conductors', 'segmenter', or a TOML file.")
    ],
    data: Annotated[list[Path], typer.Argument(help="Labelled folders, rendered or real.")],
    out: Annotated[Path, typer.Option(help="The model pack to write. Run the same command again to resume.")],
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Fit the schedule into this time.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces the recipe's number of steps.")] = None,
    start_from: Annotated[Path | None, typer.Option(help="A model pack whose weights to start from.")] = None,
) -> None:
    """Train one stage and write a model pack that 'inspect --models' runs."""
    with console.plain_errors(), console.progress_bar() as bar:
        try:
            from linepatrol.training.checkpoint import RunState
            from linepatrol.training.recipe import load_recipe
            from linepatrol.training.train import train
        except ModuleNotFoundError as error:
            raise UsageError(f"training needs {error.name}; run pip install '.[train]' in the source folder") from error
        settings = load_recipe(recipe)
        task = bar.add_task("Training, %", total=100)

        def show(state: RunState, progress: float) -> None:
            bar.update(task, completed=100 * progress)
            if state.history and (last := state.history[-1]).step == state.step:
                validation = f", validation {sum(last.validation.values()):.3f}" if last.validation else ""
                loss = sum(last.training.values())
                console.err.print(f"step {state.step:,}, {state.seconds / 60:.1f} min: loss {loss:.3f}{validation}")

        state = train(
            settings.model_copy(update={"steps": steps or settings.steps}), data, out, minutes, start_from, show
        )
    console.out.print(f"The {settings.stage} in {out} has had its {state.step:,} steps.")
    console.out.print(f"Loss curves: {out / 'training' / settings.stage / 'losses.png'}")
