"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Method(StrEnum):
    learned = "learned"
    classic = "classic"


class Engine(StrEnum):
    openvino = "openvino"
    onnxruntime = "onnxruntime"


class Format(StrEnum):
    voc = "voc"
    yolo = "yolo"
    coco = "coco"
    labelme = "labelme"
    masks = "masks"
    truth = "truth"


Data = Annotated[Path, typer.Argument(help="A labelled folder.", metavar="DATA")]
Models = Annotated[Path | None, typer.Option(help="A model pack to use instead of the shipped one.")]
ByMethod = Annotated[Method, typer.Option(help="'classic' is the published defect curve, for comparison.")]
Strips = Annotated[bool, typer.Option("--strips", help="Each picture is one straightened string.")]
OnEngine = Annotated[Engine | None, typer.Option(help="By default, the better one for this CPU.")]
InFormat = Annotated[Format | None, typer.Option("--format", help="Which labels to read, if the folder holds several.")]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind", metavar="CLASS=KIND", help="What a class of yours is; 'CLASS=' leaves it out. May be repeated."
    ),
]


def kinds_of(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise typer.BadParameter(f"{pair!r} is not CLASS=KIND", param_hint="--kind")
    return dict(pair.rsplit("=", 1) for pair in pairs or [])
