"""`linepatrol inspect` and `demo`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from linepatrol.cli import allocator, console, options
from linepatrol.cli.summary import summarise


def inspect(
    paths: Annotated[
        list[Path], typer.Argument(help="Photos, videos, ROS bags, and folders to search.", readable=False)
    ],
    out: options.Out,
    towers: options.Towers = None,
    tower_column: options.TowerColumns = None,
    rules: options.Rules = None,
    only: options.Only = None,
    conductor_diameter: options.ConductorDiameter = None,
    min_confidence: options.MinConfidence = None,
    models: options.Models = None,
    method: options.ByMethod = options.Method.learned,
    anomaly_threshold: Annotated[float | None, typer.Option(help="The classic method's T_a; 1.3 by default.")] = None,
    strips: options.Strips = False,
    full_size: Annotated[bool, typer.Option("--full-size", help="Write annotated photos at full size.")] = False,
    fps: Annotated[float, typer.Option(help="Frames to inspect in each second of video. All are tracked.")] = 4,
    annotate_video: Annotated[
        bool, typer.Option("--annotate-video", help="Also write each video with its results drawn on.")
    ] = False,
    topic: options.Topics = None,
    engine: options.OnEngine = None,
    device: options.OnDevice = options.Device.cpu,
    threads: Annotated[
        int | None, typer.Option(min=1, help="Cores to work on; by default all that memory allows.")
    ] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Inspect the photos on this Ray cluster.")] = None,
) -> None:
    """Find defects of insulators and conductors. Writes a report and work orders. Run it again to resume."""
    import cv2

    from linepatrol.inspector import Inspector
    from linepatrol.reports import write_outputs
    from linepatrol.reports.words import counted
    from linepatrol.runs import RunOptions, inspect_files, list_inputs, threads_for
    from linepatrol.runs.batch import KNOWN
    from linepatrol.survey import Survey, assess, prepare
    from linepatrol.survey.folder import PAGE

    started, survey = time.monotonic(), Survey(out)
    options.keep_compiled_models()
    with console.plain_errors():
        how = RunOptions(full_size, fps, annotate_video, tuple(topic or ()), ray)
        inputs, listed = list_inputs(paths, survey), options.towers_of(towers, tower_column)
        inspector = Inspector(
            models,
            only=options.part_of(only),
            conductor_diameter_mm=conductor_diameter,
            method="classic" if method is options.Method.classic else "learned",
            min_confidence=min_confidence,
            strips=strips,
            anomaly_threshold=anomaly_threshold,
            engine=engine,
            device=device,
            threads=threads or threads_for(inputs),
        )
        if inspector.threads > 1:
            cv2.setNumThreads(1)  # Each core has a photo of its own.
        prepare(survey, listed, rules)
        try:
            with console.progress_bar() as bar:
                task = bar.add_task("Inspecting", total=len(inputs))
                counts = inspect_files(inputs, inspector, survey, how, lambda done: bar.update(task, completed=done))
        except KeyboardInterrupt:
            console.err.print("Stopped. The same command goes on from here. Writing the reports...")
            write_outputs(assess(survey))
            console.err.print(f"What was done so far is in {out / PAGE}")
            raise typer.Exit(130) from None
        del inspector
        allocator.hand_back_freed_memory()
        write_outputs(assessment := assess(survey))
    known = f", {counts[KNOWN]:,} of them done already" * bool(counts[KNOWN])
    console.out.print(f"This run:   {counted(len(inputs), 'file')} in {time.monotonic() - started:.1f} s{known}")
    summarise(assessment)
    raise typer.Exit(1 if counts["failed"] else 0 if assessment.flight.photos else 2)


def demo(out: Annotated[Path, typer.Option(help="Where the photos and results go.")] = Path("linepatrol-demo")) -> None:
    """Render a small geotagged flight and inspect it with the shipped models."""
    from linepatrol.render.flight import TOWERS_FILE, render_flight, write_tower_list

    console.out.print(
        f"Rendering a flight into {out / 'photos'}. The photos are rendered, not real; the models are the real ones."
    )
    with console.plain_errors():
        photos = render_flight(out / "photos")
        write_tower_list(out / TOWERS_FILE)
    inspect([photo.image for photo in photos], out, out / TOWERS_FILE)
