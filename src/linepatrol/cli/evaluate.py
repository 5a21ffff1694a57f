"""`linepatrol evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from linepatrol.cli import console, options
from linepatrol.cli.dataset import usable_photos

if TYPE_CHECKING:
    from linepatrol.evaluation import Evaluation


def evaluate(
    data: options.Data,
    models: options.Models = None,
    out: Annotated[Path, typer.Option(help="Where evaluation.html and evaluation.json go.")] = Path(
        "linepatrol-evaluation"
    ),
    kind: options.Kinds = None,
    format: options.InFormat = None,
    method: options.ByMethod = options.Method.learned,
    strips: options.Strips = False,
    engine: options.OnEngine = None,
) -> None:
    """Score a model pack on labelled photos. Of a split set, its test part is scored, or else its validation part."""
    from linepatrol.evaluation import evaluate, write_evaluation

    options.keep_compiled_models()
    with console.plain_errors(), console.progress_bar() as bar:
        photos = usable_photos(data, kind, format)
        if part := next((part for part in ("test", "val") if any(photo.part == part for photo in photos)), None):
            photos = [photo for photo in photos if photo.part == part]
            console.out.print(f"The set is split; scoring its {part} part.")
        task = bar.add_task("Inspecting")
        scores = evaluate(
            photos,
            models,
            method="classic" if method is options.Method.classic else "learned",
            strips=strips,
            engine=engine,
            on_progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
        page = write_evaluation(scores, out)
    _summarise(scores)
    console.out.print(f"Curves, sweeps and the worst mistakes: {page}")


def _summarise(scores: Evaluation) -> None:
    say = console.out.print
    cost = "" if scores.gflops_per_photo is None else f" and {scores.gflops_per_photo:.1f} GFLOPs"
    what = "rendered pictures" if scores.rendered else "photos"
    say(f"{scores.photos:,} {what}, {1000 * scores.seconds_per_photo:.0f} ms{cost} each")
    say(
        "Assessed: "
        + ", ".join(f"{assessed:,} of {found:,} {part}" for part, (assessed, found) in scores.assessed.items())
    )
    if scores.boxes:
        console.table(
            ["Kind", "Found", "False/100", "P", "R", "F1", "AP50", "AP50-95", "IoU"],
            [
                [
                    kind,
                    f"{row.hits}/{row.labelled}",
                    f"{row.false_alarms_per_100_photos:.1f}",
                    row.precision,
                    row.recall,
                    row.f1,
                    row.ap50,
                    row.ap50_95,
                    row.mean_iou,
                ]
                for kind, row in scores.boxes.items()
            ],
        )
    if rates := scores.unlabelled_per_100_photos:
        say(
            "Reports per 100 photos of kinds with no label: "
            + ", ".join(f"{kind} {rate:.1f}" for kind, rate in rates.items())
        )
    for row in scores.masks:
        agreement = ", in agreement with model-labelled masks" * row.model_labelled
        say(f"Outlines of {row.kind} in {row.over}{agreement}:")
        say(f"  Dice {row.thing.dice:.3f}, IoU {row.thing.iou:.3f}; mIoU {row.miou:.3f}, mPA {row.mpa:.3f}")
    if scores.anomaly_sweep:
        console.table(
            ["T_a", "P", "R", "F1"],
            [[f"{row.threshold}", row.precision, row.recall, row.f1] for row in scores.anomaly_sweep],
        )
    if scores.not_looked_for:
        listed = ", ".join(f"{kind} ({count:,})" for kind, count in scores.not_looked_for.items())
        say(f"Not scored, as the pack does not look for them: {listed}. See --kind.", style="yellow")
