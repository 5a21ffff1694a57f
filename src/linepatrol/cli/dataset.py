"""`linepatrol dataset`."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from linepatrol.cli import console

app = typer.Typer(no_args_is_help=True, help="Make training data.")


class View(StrEnum):
    tiles = "tiles"
    close = "close"
    shells = "shells"
    conductors = "conductors"


@app.command()
def render(
    view: Annotated[
        View, typer.Argument(help="'tiles' train the finder, 'close' the reader, and the others their namesakes.")
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    count: Annotated[int, typer.Option(min=1, help="How many pictures.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    backgrounds: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of photos to cut backgrounds from, around labelled strings. May be repeated."),
    ] = None,
) -> None:
    """Render strings and conductors, sound and damaged, with exact labels."""
    from linepatrol.render.dataset import render_dataset

    with console.plain_errors(), console.progress_bar() as progress:
        photos = render_dataset(view, out, count, seed, backgrounds or [])
        tracked = progress.track(photos, count, description="Rendering")
        kinds = Counter(label.kind for photo in tracked for label in photo.boxes)
    console.out.print(f"Rendered {count:,} pictures into {out}")
    console.out.print("Boxes: " + ", ".join(f"{kind} {number:,}" for kind, number in sorted(kinds.items())))
