"""`linepatrol watch`."""

import json
import os
import signal
import sys
import threading
from contextlib import redirect_stdout
from typing import Annotated

import typer

from linepatrol.cli import console, options
from linepatrol.cli.summary import summarise


def watch(
    source: Annotated[
        str, typer.Argument(help="A stream's URL, camera:N, ros2:TOPIC, ros1:TOPIC, or a video or a bag to play.")
    ],
    out: options.Out,
    towers: options.Towers = None,
    tower_column: options.TowerColumns = None,
    topic: options.Topics = None,
    only: options.Only = None,
    conductor_diameter: options.ConductorDiameter = None,
    min_confidence: options.MinConfidence = None,
    models: options.Models = None,
    engine: options.OnEngine = None,
    device: options.OnDevice = options.Device.cpu,
) -> None:
    """Inspect a live source's newest frames, and print events as JSON lines. Ctrl-C writes the reports."""
    from linepatrol.inspector import Inspector
    from linepatrol.runs.live import watch_into

    stop, last = threading.Event(), dict[str, object]()
    options.keep_compiled_models()
    with console.plain_errors():
        with redirect_stdout(console.err.file):
            listed = options.towers_of(towers, tower_column)
        inspector = Inspector(
            models,
            only=options.part_of(only),
            conductor_diameter_mm=conductor_diameter,
            min_confidence=min_confidence,
            engine=engine,
            device=device,
        )
        before = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}

        def tell(event: dict[str, object]) -> None:
            last.update(event)
            try:
                print(json.dumps(event), flush=True)
            except OSError:  # Ctrl-C also ends the program that reads the events.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                stop.set()

        try:
            assessment = watch_into(
                out, source, inspector=inspector, towers=listed, topics=topic or (), on_event=tell, stop=stop
            )
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
    with redirect_stdout(console.err.file):
        summarise(assessment)
    raise typer.Exit(1 if last["fault"] else 0)
