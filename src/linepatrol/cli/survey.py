"""`linepatrol report`, `compare` and `review`."""

from pathlib import Path
from typing import Annotated

import typer

from linepatrol.cli import console, options
from linepatrol.cli.summary import summarise
from linepatrol.errors import needing


def report(
    folder: options.SurveyFolder,
    towers: options.Towers = None,
    tower_column: options.TowerColumns = None,
    rules: options.Rules = None,
) -> None:
    """Write the report and the work orders again, from what is stored. It needs no photo."""
    from linepatrol.reports import write_reports
    from linepatrol.survey import Survey, prepare

    with console.plain_errors():
        (survey := Survey(folder)).require()
        prepare(survey, options.towers_of(towers, tower_column), rules)
        summarise(write_reports(folder))


def compare(
    old: Annotated[Path, typer.Argument(help="The --out folder of the earlier flight.")],
    new: Annotated[Path, typer.Argument(help="That of the later one. It takes over IDs and rejections.")],
) -> None:
    """Say which defects are new, still there, worse, repaired, or not seen again."""
    from linepatrol import reports
    from linepatrol.survey.comparison import OUTCOMES
    from linepatrol.survey.folder import COMPARISON_PAGE

    with console.plain_errors():
        comparison = reports.compare(old, new)
    for outcome in OUTCOMES:
        console.out.print(
            f"{outcome.capitalize() + ':':16}{sum(one.outcome == outcome for one in comparison.changes):,}"
        )
    console.out.print(f"{'Still rejected:':16}{comparison.rejected_again:,}")
    console.out.print(f"{'Changes:':16}{new / COMPARISON_PAGE}")


def review(
    folder: options.SurveyFolder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[
        str, typer.Option(help="Any address but this computer's own makes the link hold a token.")
    ] = "127.0.0.1",
    photos: Annotated[
        Path | None, typer.Option(help="Where the photos are, if they have moved. It is remembered.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Confirm, reject and correct defects in a browser. Each decision is stored at once."""
    import webbrowser

    def ready(url: str) -> None:
        console.out.print(f"Review:     {url}\nPress Ctrl-C to stop.")
        if browser:
            webbrowser.open(url)

    with console.plain_errors():
        with needing("review"):
            from linepatrol.review import serve
        serve(folder, host, port, photos, ready)
    console.out.print("The report and the work orders follow the review.")
