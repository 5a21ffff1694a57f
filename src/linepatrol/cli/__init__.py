"""The command line: arguments and progress. Commands import what they need when they run, to start quickly."""

import warnings

import typer

from linepatrol.cli import allocator, console, dataset, evaluate, inspect, paper, survey, train, watch


def _set_up() -> None:
    allocator.keep_freed_memory()
    console.escape_what_cannot_be_shown()
    warnings.filterwarnings("ignore", r"Image size \(")  # Pillow's, about a photo that is refused with our own message.


app = typer.Typer(
    help="Find damaged insulators and conductors in drone photos of power lines, offline.",
    no_args_is_help=True,
    callback=_set_up,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    inspect.inspect,
    watch.watch,
    inspect.demo,
    survey.report,
    survey.compare,
    survey.review,
    train.train,
    evaluate.evaluate,
    paper.paper,
):
    app.command()(command)
app.add_typer(dataset.app, name="dataset")
