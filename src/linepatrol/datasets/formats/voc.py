"""Pascal VOC: XML files named after their photo. A photo may have several, in different folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from defusedxml.ElementTree import fromstring

from linepatrol.datasets.formats.sheet import Complain, Sheet
from linepatrol.datasets.labels import BoxLabel
from linepatrol.files import read_text

TITLE = "VOC"
KEEPS_OUTLINES = False
_SIDES = ("xmin", "ymin", "xmax", "ymax")


def label_files(folder: Path, files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() == ".xml"]


def read(file: Path, folder: Path, complain: Complain) -> Iterator[Sheet]:
    """The names inside the file are often another machine's, and are not used."""
    root, labels = fromstring(read_text(file)), []
    if root.tag != "annotation":
        raise ValueError("it does not start with <annotation>")
    for number, item in enumerate(root.iterfind("object"), 1):
        try:
            x0, y0, x1, y1 = (float(item.findtext(f"bndbox/{side}", "")) for side in _SIDES)
        except ValueError:
            complain(f"object {number} lacks a number for one of {', '.join(_SIDES)}")
            continue
        doubtful = item.findtext("difficult", "").strip() == "1"
        labels.append(BoxLabel(kind=item.findtext("name", ""), box=(x0, y0, x1, y1), doubtful=doubtful))
    width, height = (float(root.findtext(f"size/{side}", "").strip() or 0) for side in ("width", "height"))
    yield Sheet(file.stem, labels, (width, height))


def write(sheets: Sequence[Sheet], kinds: Sequence[str], folder: Path) -> None:
    def add(parent: Element, **children: object) -> Element:
        for tag, value in children.items():
            SubElement(parent, tag).text = str(value)
        return parent

    (folder / "labels").mkdir()
    for sheet in sheets:
        assert sheet.size_wh
        root = add(Element("annotation"), folder="images", filename=sheet.photo)
        add(SubElement(root, "size"), width=sheet.size_wh[0], height=sheet.size_wh[1], depth=3)
        for label in sheet.labels:
            item = add(
                SubElement(root, "object"),
                name=label.kind,
                pose="Unspecified",
                truncated=0,
                difficult=int(label.doubtful),
            )
            x0, y0, x1, y1 = map(round, label.box)  # VOC's own tools take only whole numbers.
            add(SubElement(item, "bndbox"), xmin=x0, ymin=y0, xmax=max(x1, x0 + 1), ymax=max(y1, y0 + 1))
        indent(root)
        ElementTree(root).write(folder / "labels" / f"{Path(sheet.photo).stem}.xml", "utf-8")
