"""`linepatrol dataset`."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from linepatrol.cli import console, options
from linepatrol.errors import needing

if TYPE_CHECKING:
    from linepatrol.datasets import Dataset, LabelledPhoto
    from linepatrol.datasets.scenes import Link

app = typer.Typer(no_args_is_help=True, help="Check, convert, split and make training data.")

NewFolder = Annotated[Path, typer.Option(help="A new or empty folder.")]
_LEAKS_SHOWN = 10


class View(StrEnum):
    tiles = "tiles"
    close = "close"
    shells = "shells"
    conductors = "conductors"


@app.command()
def check(
    data: options.Data,
    sheet: Annotated[Path, typer.Option(help="Where the contact sheet goes.")] = Path("contact-sheet.jpg"),
    kind: options.Kinds = None,
    format: options.InFormat = None,
) -> None:
    """Count the classes, name each bad label and draw a contact sheet. Exits with 0 if the set can be used."""
    from linepatrol.datasets import contact_sheet, find_links, read_dataset
    from linepatrol.datasets.kinds import KNOWN

    with console.plain_errors():
        if sheet.exists() and sheet.resolve().is_relative_to(data.resolve()):
            raise FileExistsError(f"{sheet}: is in the data set, and is left as it is; choose another --sheet")
        dataset = read_dataset(data, options.kinds_of(kind), format).decoded()
        console.out.print(
            f"{len(dataset.photos):,} photos, "
            + (f"with labels in the format {dataset.format}" if dataset.format else "with no labels")
        )
        _count(dataset.photos, dataset.classes)
        if others := sorted(dataset.counts.keys() - set(KNOWN)):
            console.out.print(f"New to the models: {', '.join(others)}. Map each with --kind, or train it with --new.")
        _list_problems(dataset, every=True)
        if dataset.photos:
            _list_leaks(
                dataset.photos, find_links(dataset.photos) if any(photo.part for photo in dataset.photos) else []
            )
            sheet.parent.mkdir(parents=True, exist_ok=True)
            contact_sheet(dataset.photos).save(sheet, "PNG" if sheet.suffix.lower() == ".png" else "JPEG")
            console.out.print(f"Contact sheet: {sheet}")
    errors = sum(problem.fatal for problem in dataset.problems)
    console.out.print(
        f"The set cannot be used: {errors:,} to mend." if errors else "The set can be used.", style="bold"
    )
    raise typer.Exit(1 if errors else 0)


@app.command()
def convert(
    data: options.Data,
    to: Annotated[options.Format, typer.Option(help="The format to write.")],
    out: NewFolder,
    kind: options.Kinds = None,
    format: options.InFormat = None,
) -> None:
    """Copy a set with its labels in another format."""
    _require_outside(data, out)
    with console.plain_errors():
        _write(usable_photos(data, kind, format), out, to)


@app.command()
def split(
    data: options.Data,
    out: NewFolder,
    shares: Annotated[str, typer.Option(help="TRAIN:VAL:TEST, or TRAIN:VAL.")] = "70:15:15",
    to: Annotated[options.Format | None, typer.Option(help="The format to write; by default the set's own.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    kind: options.Kinds = None,
    format: options.InFormat = None,
) -> None:
    """Copy a set into train, val and test folders. Copies, near-copies and frames of one video stay together."""
    from linepatrol.datasets import assign_parts, find_links, read_dataset, with_scenes

    _require_outside(data, out)
    numbers = [float(share) if share.strip().replace(".", "", 1).isdecimal() else -1 for share in shares.split(":")]
    if len(numbers) not in (2, 3) or min(numbers) < 0 or not numbers[0]:
        raise typer.BadParameter(f"{shares!r} is not like 70:15:15", param_hint="--shares")
    with console.plain_errors():
        _list_problems(dataset := read_dataset(data, options.kinds_of(kind), format))
        links = find_links(photos := dataset.usable())
        _list_leaks(photos, links)
        photos = assign_parts(with_scenes(photos, links), numbers, seed)
        sizes = Counter(photo.group for photo in photos)
        console.out.print(
            f"{len(photos):,} photos show {len(sizes):,} scenes; the largest has {max(sizes.values()):,}."
        )
        own = dataset.format if dataset.format and dataset.format in options.Format.__members__ else "coco"
        # Masks that lie beside boxes become polygons, which not every format can hold.
        own = "coco" if own in ("voc", "truth") and any(photo.mask for photo in photos) else own
        _write(photos, out, to or options.Format(own))


@app.command()
def masks(
    data: options.Data,
    out: NewFolder,
    to: Annotated[options.Format, typer.Option(help="The format to write.")] = options.Format.coco,
    of: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="By default, string and surface_damage. May be repeated.")
    ] = None,
    model: Annotated[
        str, typer.Option(help="A folder, or a name on Hugging Face to download.")
    ] = "facebook/sam2.1-hiera-tiny",
    kind: options.Kinds = None,
    format: options.InFormat = None,
) -> None:
    """Copy a set, with an outline from SAM 2.1 for each box that has none. They are marked as model-labelled."""
    from linepatrol.datasets.formats import FORMATS
    from linepatrol.files import require_empty

    _require_outside(data, out)
    if not FORMATS[to].KEEPS_OUTLINES:
        raise typer.BadParameter(f"{to} cannot hold outlines", param_hint="--to")
    with console.plain_errors(), console.progress_bar() as bar:
        require_empty(out)
        photos = usable_photos(data, kind, format)
        with needing("sam"):
            from linepatrol.training.sam import with_model_outlines

        outlined = list(bar.track(with_model_outlines(photos, of, model), len(photos), description="Outlining"))
        _write(outlined, out, to)
    console.out.print("The new outlines are model-labelled. Look them over with 'linepatrol dataset check'.")


@app.command()
def render(
    view: Annotated[
        View, typer.Argument(help="'tiles' train the finder, 'close' the reader, and the others their namesakes.")
    ],
    out: NewFolder,
    count: Annotated[int, typer.Option(min=1, help="How many pictures.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    backgrounds: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of photos to cut backgrounds from, around labelled strings. May be repeated."),
    ] = None,
) -> None:
    """Render strings and conductors, sound and damaged, with exact labels."""
    from linepatrol.render.dataset import background_photos, render_dataset

    with console.plain_errors(), console.progress_bar() as progress:
        photos = render_dataset(view, out, count, seed, background_photos(backgrounds or []))
        tracked = progress.track(photos, count, description="Rendering")
        kinds = Counter(label.kind for photo in tracked for label in photo.boxes)
    console.out.print(f"Rendered {count:,} pictures into {out}")
    console.out.print("Boxes: " + ", ".join(f"{kind} {number:,}" for kind, number in sorted(kinds.items())))


def usable_photos(data: Path, kinds: list[str] | None, format: str | None) -> list[LabelledPhoto]:
    from linepatrol.datasets import read_dataset

    _list_problems(dataset := read_dataset(data, options.kinds_of(kinds), format))
    return dataset.usable()


def _require_outside(data: Path, out: Path) -> None:
    if out.resolve().is_relative_to(data.resolve()):
        raise typer.BadParameter("lies inside the set, which would then hold each photo twice", param_hint="--out")


def _list_problems(dataset: Dataset, every: bool = False) -> None:
    for problem in dataset.problems:
        if every or not problem.fatal:
            console.out.print(
                f"{'Error' if problem.fatal else 'Note'}: {problem}", style="red" if problem.fatal else "yellow"
            )


def _list_leaks(photos: Sequence[LabelledPhoto], links: Sequence[Link]) -> None:
    from linepatrol.datasets import leaks

    if found := leaks(photos, links):
        console.out.print(
            f"The set's own split leaks: {len(found):,} of its photos have their like in another part.", style="yellow"
        )
        for first, second, why in found[:_LEAKS_SHOWN]:
            console.out.print(f"  {photos[first].image} and {photos[second].image}: {why}")
    elif any(photo.part for photo in photos):
        console.out.print("No leak was found in the set's own split.")


def _count(photos: Sequence[LabelledPhoto], classes: dict[str, str]) -> None:
    parts = [part for part in ("train", "val", "test") if any(photo.part == part for photo in photos)]
    rows: list[list[str | float]] = [
        ["(photos)", "", f"{len(photos):,}", *(f"{sum(one.part == part for one in photos):,}" for part in parts)]
    ]
    for kind in sorted({label.kind for photo in photos for label in photo.boxes}):
        counts = [
            sum(len(photo.boxes_of(kind)) for photo in photos if part in ("", photo.part)) for part in ("", *parts)
        ]
        names = ", ".join(name for name, own in classes.items() if own == kind != name)
        rows.append([kind, names, *(f"{count:,}" for count in counts)])
    console.table(["Kind", "Named as" if any(row[1] for row in rows) else "", "All", *parts], rows)


def _write(photos: Sequence[LabelledPhoto], out: Path, to: options.Format) -> None:
    from linepatrol.datasets import write_dataset
    from linepatrol.datasets.formats import FORMATS

    write_dataset(photos, out, to)
    _count(photos, {})
    if not FORMATS[to].KEEPS_OUTLINES and any(
        photo.mask or label.polygons for photo in photos for label in photo.boxes
    ):
        console.out.print(f"Note: {to} holds boxes only, so the outlines were not written.", style="yellow")
    if to is options.Format.masks:
        console.out.print(
            "Note: in masks, a label with no outline fills its box, and labels that touch become one.", style="yellow"
        )
    console.out.print(f"Written as {to} into {out}")
