"""The terminal: progress, and errors without a traceback."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from linepatrol.errors import LinepatrolError

# File names may hold brackets and colons, which must not be read as markup or emoji.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def escape_what_cannot_be_shown() -> None:
    """On Windows, output that goes to a file or a pipe is in a code page, which lacks most of the world's letters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal, refresh_per_second=4)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (LinepatrolError, OSError) as error:
        err.print(f"Error: {error}", style="red")
        raise typer.Exit(2) from error


def table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """Scores get three decimals. Nothing is cut to fit the terminal."""
    cells = [header, *([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        out.print(
            "  ".join(
                cell.rjust(width) if index else cell.ljust(width)
                for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
        )
