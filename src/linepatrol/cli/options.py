"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from linepatrol.cli import console

if TYPE_CHECKING:
    from linepatrol.survey import Place


class Method(StrEnum):
    learned = "learned"
    classic = "classic"


class Engine(StrEnum):
    openvino = "openvino"
    onnxruntime = "onnxruntime"


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"
    tensorrt = "tensorrt"


class Part(StrEnum):
    insulators = "insulators"
    conductors = "conductors"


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
OnDevice = Annotated[
    Device, typer.Option(help="An NVIDIA GPU needs the gpu extra. If it is not there, that is an error.")
]
Only = Annotated[Part | None, typer.Option(help="Look at one part of the line.")]
MinConfidence = Annotated[float | None, typer.Option(min=0, max=1, help="Replaces the pack's thresholds.")]
ConductorDiameter = Annotated[
    float | None, typer.Option(metavar="MM", help="Gives the sizes of surface damage in millimetres too.")
]
Topics = Annotated[
    list[str] | None,
    typer.Option("--topic", help="A ROS image or position topic, where there are several. May be repeated."),
]
InFormat = Annotated[Format | None, typer.Option("--format", help="Which labels to read, if the folder holds several.")]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind", metavar="CLASS=KIND", help="What a class of yours is; 'CLASS=' leaves it out. May be repeated."
    ),
]


Out = Annotated[Path, typer.Option(help="The survey's folder. Results are added to what it holds.")]
SurveyFolder = Annotated[Path, typer.Argument(help="The --out folder of an inspection.", metavar="DIR")]
Towers = Annotated[
    Path | None, typer.Option(help="Your list of towers: CSV, XLSX, GeoJSON, KML or KMZ. It is remembered.")
]
TowerColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--tower-column",
        metavar="FIELD=COLUMN",
        help="The list's column for name, line, latitude or longitude. May be repeated.",
    ),
]
Rules = Annotated[Path | None, typer.Option(help="A table of severity rules, to replace the folder's severity.toml.")]


def keep_compiled_models() -> None:
    from platformdirs import user_cache_path

    from linepatrol.runtime import compiled

    compiled.folder = user_cache_path("linepatrol") / "openvino"


def part_of(only: Part | None) -> Literal["insulators", "conductors"] | None:
    return None if only is None else "conductors" if only is Part.conductors else "insulators"


def kinds_of(pairs: list[str] | None) -> dict[str, str]:
    return _pairs(pairs, "--kind", "CLASS=KIND")


def towers_of(file: Path | None, columns: list[str] | None) -> list[Place] | None:
    from linepatrol.survey import read_towers

    if columns and not file:
        raise typer.BadParameter("needs --towers", param_hint="--tower-column")
    if not file:
        return None
    towers = read_towers(file, _pairs(columns, "--tower-column", "FIELD=COLUMN"))
    console.out.print(f"Tower list: {len(towers):,}, from '{towers[0].title}' to '{towers[-1].title}'")
    return towers


def _pairs(pairs: list[str] | None, option: str, form: str) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise typer.BadParameter(f"{pair!r} is not {form}", param_hint=option)
    return dict(pair.rsplit("=", 1) for pair in pairs or [])
