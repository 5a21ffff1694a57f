"""`linepatrol train`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress

from linepatrol.cli import console, options
from linepatrol.errors import UsageError, needing

if TYPE_CHECKING:
    from linepatrol.training.checkpoint import RunState
    from linepatrol.training.fine_tuning import Outcome

FINE_TUNE = "fine-tune"


def train(
    recipe: Annotated[
        str,
        typer.Argument(
            help="'fine-tune' adapts a pack to your labels. A recipe's name or a TOML file trains one stage."
        ),
    ],
    data: Annotated[list[Path], typer.Argument(help="Labelled folders, rendered or real.")],
    out: Annotated[Path, typer.Option(help="The model pack to write. Run the same command again to resume.")],
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Fit the schedule into this time.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces the recipe's number of steps.")] = None,
    start_from: Annotated[
        Path | None,
        typer.Option(
            help="A pack to start from, or a safetensors file of weights. For fine-tune, the shipped pack by default."
        ),
    ] = None,
    kind: options.Kinds = None,
    new: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS", help="Fine-tune: learn it as a kind of its own. May be repeated."),
    ] = None,
    absent: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Fine-tune: it has no label because the photos show none. May be repeated."),
    ] = None,
) -> None:
    """Train on labelled photos, and write a model pack that 'inspect --models' runs."""
    kinds = options.kinds_of(kind)
    with console.plain_errors():
        if recipe != FINE_TUNE:
            if new or absent:
                raise UsageError("--new and --absent are options of the recipe fine-tune")
            _train_stage(recipe, data, out, minutes, steps, start_from, kinds)
            return
        with needing("train"):
            from linepatrol.training.fine_tuning import fine_tune
        with console.progress_bar() as bar:
            task, begun = bar.add_task("", total=100), set()

            def show(name: str, share: float) -> None:
                if name not in begun:
                    begun.add(name)
                    console.err.print(f"{name}...")
                bar.update(task, completed=100 * share, description=f"{name}, %")

            outcome = fine_tune(
                data,
                out,
                start_from=start_from,
                kinds=kinds,
                new=new or (),
                absent=absent or (),
                minutes=minutes,
                steps=steps,
                on_progress=show,
            )
    _compare(outcome, out)


def step_shower(bar: Progress) -> Callable[[RunState, float], None]:
    task = bar.add_task("Training, %", total=100)

    def show(state: RunState, progress: float) -> None:
        bar.update(task, completed=100 * progress)
        if state.history and (last := state.history[-1]).step == state.step:
            validation = f", validation {sum(last.validation.values()):.3f}" if last.validation else ""
            loss = sum(last.training.values())
            console.err.print(f"step {state.step:,}, {state.seconds / 60:.1f} min: loss {loss:.3f}{validation}")

    return show


def _train_stage(
    recipe: str,
    data: list[Path],
    out: Path,
    minutes: float | None,
    steps: int | None,
    start_from: Path | None,
    kinds: dict[str, str],
) -> None:
    with needing("train"):
        from linepatrol.damage import boxes
        from linepatrol.runtime import Pack
        from linepatrol.training.recipe_files import load_recipe
        from linepatrol.training.train import train
    settings = load_recipe(recipe)
    with console.progress_bar() as bar:
        state = train(
            settings.model_copy(update={"steps": steps or settings.steps}),
            data,
            out,
            minutes,
            start_from,
            step_shower(bar),
            kinds,
        )
    console.out.print(f"The stage {settings.stage} in {out} has had its {state.step:,} steps.")
    pack = Pack.open(out)
    if pack.has("finder", boxes.IMPLEMENTATION) != ("outliner" in pack.manifest.stages):
        console.out.print(
            "faster-rcnn and unet-resnet50 work only together. Train the other into this pack.", style="yellow"
        )
    if settings.thresholds.keys() - pack.manifest.stages[settings.stage].thresholds.keys():
        console.out.print(
            "The data shows no conductor, so this pack will not look for any. Add rendered tiles.", style="yellow"
        )
    console.out.print(f"Loss curves: {out / 'training' / settings.stage / 'losses.png'}")


def _compare(outcome: Outcome, out: Path) -> None:
    say, before, after = console.out.print, outcome.before, outcome.after
    say(f"Trained on {outcome.training_photos:,} photos: {', '.join(outcome.stages)}.")
    say(f"On the {after.photos:,} photos held back:")
    rows: list[list[str | float]] = []
    for kind, row in after.boxes.items():
        old = before.boxes.get(kind)
        rows.append(
            [
                kind,
                f"{row.labelled}",
                old.ap50 if old else "-",
                row.ap50,
                old.f1 if old else "-",
                row.f1,
                f"{row.threshold:.2f}",
            ]
        )
    if rows:
        console.table(["Kind", "Labels", "AP50 before", "after", "F1 before", "after", "Threshold"], rows)
        say("Thresholds were chosen on these photos, so F1 after is optimistic. With few labels, every score is rough.")
        say("A trained stage is not calibrated, so its thresholds are on another scale than the shipped pack's.")
    for kind, rate in after.unlabelled_per_100_photos.items():
        old_rate = before.unlabelled_per_100_photos.get(kind, 0)
        say(f"False {kind} per 100 photos: {old_rate:.0f} before, {rate:.0f} after")
    for note in outcome.notes:
        say(f"Note: {note}", style="yellow")
    if outcome.worse:
        say(f"The new pack is WORSE than the one it started from at: {', '.join(outcome.worse)}.", style="bold red")
        say("Check the labels with 'linepatrol dataset check', add more, or keep to the old pack.")
    say(f"Scores in full: {out / 'training/after/evaluation.html'}, and likewise under 'before'")
    say(f"To use the pack: linepatrol inspect PHOTOS --out DIR --models {out}")
