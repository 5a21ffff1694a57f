"""`linepatrol dataset`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from linepatrol.cli import console

app = typer.Typer(no_args_is_help=True, help="Make training data.")


class View(StrEnum):
    tiles = "tiles"
    close = "close"


@app.command()
def render(
    view: Annotated[View, typer.Argument(help="'tiles' train the finder; 'close' views train the reader.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    count: Annotated[int, typer.Option(min=1, help="How many pictures.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    backgrounds: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of photos to cut backgrounds from, around labelled strings. May be repeated."),
    ] = None,
) -> None:
    """Render insulator strings, sound and with missing discs, with exact labels."""
    from linepatrol.render.dataset import render_dataset

    with console.plain_errors(), console.progress_bar() as progress:
        photos = render_dataset(view, out, count, seed, backgrounds or [])
        strings = sum(len(photo.strings or []) for photo in progress.track(photos, count, description="Rendering"))
    console.out.print(f"Rendered {count:,} pictures with {strings:,} strings into {out}")
