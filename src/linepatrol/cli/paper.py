"""`linepatrol paper`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from linepatrol.cli import console, options
from linepatrol.cli.train import step_shower
from linepatrol.errors import needing


class Paper(StrEnum):
    a = "a"
    b = "b"


def paper(
    paper: Annotated[
        Paper,
        typer.Argument(
            help="a: YOLOv5s and U-Net for conductors. b: Faster R-CNN and U-Net for strings.", case_sensitive=False
        ),
    ],
    data: Annotated[
        list[Path], typer.Argument(help="Labelled folders. One with no test part is split as in the paper.")
    ],
    out: Annotated[
        Path, typer.Option(help="For packs, scores, tables and figures. Run the same command again to resume.")
    ],
    budget: Annotated[
        str,
        typer.Option(
            help="'smoke', 'full', or minutes for each of the paper's own networks. Other rows get about a fifth."
        ),
    ] = "45",
    only: Annotated[
        list[str] | None, typer.Option(metavar="PART", help="A row's name, 'system' or 'ours'. May be repeated.")
    ] = None,
    yolo_weights: Annotated[Path | None, typer.Option(help="A safetensors file for YOLOv5s to start from.")] = None,
    models: Annotated[Path | None, typer.Option(help="The pack to score as ours, instead of the shipped one.")] = None,
    kind: options.Kinds = None,
) -> None:
    """Train a paper's networks and those it compares with, and write its pack, tables and figures."""
    with console.plain_errors():
        with needing("train"):
            from linepatrol.papers.plan import Budget
            from linepatrol.papers.study import PACK, TABLES, Study
            from linepatrol.papers.tables import SYSTEM
        name: Literal["a", "b"] = "a" if paper is Paper.a else "b"
        study = Study(name, data, out, Budget.named(budget), options.kinds_of(kind), yolo_weights, models)
        with console.progress_bar() as bar:
            lacking = study.run(only or (), lambda part: console.err.print(f"{part}..."), step_shower(bar))
    say = console.out.print
    say(f"Tables: {out / TABLES}\nFigures: {out / 'figures'}")
    if SYSTEM not in lacking:
        say(
            f"To use the pack: linepatrol inspect PHOTOS --out DIR --models {out / PACK}"
            + " --method classic" * (name == "b")
        )
    if lacking:
        say(f"Not run yet: {', '.join(lacking)}", style="yellow")
    if peers := [part for part in lacking if (not only or part in only) and study.plan.rows[part].peer]:
        say(f"Ultralytics trains {', '.join(peers)}. Where it is installed, run benchmarks/ultralytics_rows.py {out}")
        say("Then run this command again.")
