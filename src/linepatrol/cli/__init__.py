"""The command line: arguments and progress. Commands import what they need when they run, to start quickly."""

import typer

from linepatrol.cli import dataset, train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(dataset.app, name="dataset")
app.command()(train.train)
