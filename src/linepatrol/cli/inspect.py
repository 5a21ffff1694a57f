"""`linepatrol inspect`, `demo` and `report`."""

import time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from linepatrol.cli import console, options

if TYPE_CHECKING:
    from linepatrol.results import Settings
    from linepatrol.survey import Totals


class Part(StrEnum):
    insulators = "insulators"
    conductors = "conductors"


def inspect(
    paths: Annotated[list[Path], typer.Argument(help="Photos, and folders to search.", readable=False)],
    out: Annotated[Path, typer.Option(help="Where results go. An earlier run there is set aside.")],
    only: Annotated[Part | None, typer.Option(help="Look at one part of the line.")] = None,
    conductor_diameter: Annotated[
        float | None, typer.Option(metavar="MM", help="Gives the sizes of surface damage in millimetres too.")
    ] = None,
    min_confidence: Annotated[float | None, typer.Option(min=0, max=1, help="Replaces the pack's thresholds.")] = None,
    models: options.Models = None,
    method: options.ByMethod = options.Method.learned,
    anomaly_threshold: Annotated[float | None, typer.Option(help="The classic method's T_a; 1.3 by default.")] = None,
    strips: options.Strips = False,
    full_size: Annotated[bool, typer.Option("--full-size", help="Write annotated photos at full size.")] = False,
    engine: options.OnEngine = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to work on; by default all, up to 8.")] = None,
) -> None:
    """Find defects of insulators and conductors. Writes report.html and results.jsonl."""
    from linepatrol.inspector import Inspector
    from linepatrol.reports import write_report
    from linepatrol.runs import default_threads, inspect_files, list_inputs
    from linepatrol.survey.store import PREVIOUS, Survey

    started, survey = time.monotonic(), Survey(out)
    with console.plain_errors():
        inputs = list_inputs(paths, survey)
        inspector = Inspector(
            models,
            only=None if only is None else "conductors" if only is Part.conductors else "insulators",
            conductor_diameter_mm=conductor_diameter,
            method="classic" if method is options.Method.classic else "learned",
            min_confidence=min_confidence,
            strips=strips,
            anomaly_threshold=anomaly_threshold,
            engine=engine,
            threads=min(threads or default_threads(), len(inputs)),
        )
        if survey.results_file.exists():
            console.out.print(f"Earlier results are moved to {out / PREVIOUS}, and kept until the next run.")
        try:
            with console.progress_bar() as bar:
                task = bar.add_task("Inspecting", total=len(inputs))
                totals = inspect_files(inputs, inspector, survey, full_size, lambda _: bar.advance(task))
        except KeyboardInterrupt:
            console.err.print(f"Stopped. What was done so far is in {write_report(survey)}")
            raise typer.Exit(130) from None
        report = write_report(survey)
    _summarise(totals, inspector.settings, time.monotonic() - started)
    console.out.print(f"Report:     {report}")
    raise typer.Exit(1 if totals.failed else 0 if totals.files["inspected"] else 2)


def demo(out: Annotated[Path, typer.Option(help="Where the photos and results go.")] = Path("linepatrol-demo")) -> None:
    """Render a small geotagged flight and inspect it with the shipped models."""
    from linepatrol.render.flight import render_flight

    console.out.print(
        f"Rendering a flight into {out / 'photos'}. The photos are rendered, not real; the models are the real ones."
    )
    with console.plain_errors():
        photos = render_flight(out / "photos")
    inspect([photo.image for photo in photos], out)


def report(folder: Annotated[Path, typer.Argument(help="The --out folder of an earlier run.", metavar="DIR")]) -> None:
    """Write the report again from stored results."""
    from linepatrol.reports import write_report
    from linepatrol.survey import Survey

    with console.plain_errors():
        console.out.print(f"Report:     {write_report(Survey(folder))}")


def _summarise(totals: "Totals", settings: "Settings", seconds: float) -> None:
    from linepatrol.reports.html import counted

    say, files = console.out.print, totals.files
    by_status = ", ".join(f"{files[status]:,} {status}" for status in ("inspected", "skipped", "failed"))
    say(f"Files:      {files.total():,} in {seconds:.1f} s: {by_status}")
    for reason, number in totals.skipped.most_common():
        say(f"  {number:,} skipped: {reason}")
    for photo in totals.failed:
        say(f"  failed: {photo.path!r}: {photo.reason}", style="red")
    for name, parts, looked_for in (
        ("string", totals.strings, settings.on_strings),
        ("conductor", totals.conductors, settings.on_conductors),
    ):
        title = f"{name.capitalize()}s:"
        say(
            f"{title:11} {parts.found:,} found, {parts.assessed:,} assessed"
            if looked_for
            else f"{title:11} not looked at"
        )
        for reason, number in parts.not_assessed.most_common():
            say(f"  {number:,} not assessed: {reason}", style="yellow")
        if name == "string" and settings.on_shells and (unseen := parts.found - totals.shells_assessed):
            say(f"  {unseen:,} too small or unclear to check for chips and burns", style="yellow")
        if looked_for and parts.photos_without:
            say(f"  no {name} found in {counted(parts.photos_without, 'photo')}", style="yellow")
    where = f" in {counted(totals.with_findings, 'photo')}" if totals.findings else ""
    say(f"Findings:   {totals.findings.total():,}{where}", style="bold")
    say("  " + ", ".join(f"{kind.replace('_', ' ')} {totals.findings[kind]:,}" for kind in settings.thresholds))
