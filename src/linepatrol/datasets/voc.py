"""Pascal VOC: XML files named after their photo. A photo may have several, in different folders."""

from pathlib import Path

from defusedxml import ElementTree

from linepatrol.datasets.labels import BoxLabel, kind_of
from linepatrol.errors import DatasetError


def read_voc(label_files: list[Path]) -> dict[str, list[BoxLabel]]:
    """Boxes by file stem. The names inside the files are often another machine's, and are not used."""
    boxes: dict[str, list[BoxLabel]] = {}
    for file in label_files:
        found = boxes.setdefault(file.stem, [])
        try:
            for item in ElementTree.parse(file).iterfind("object"):
                x0, y0, x1, y1 = (
                    float(item.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")
                )
                found.append(BoxLabel(kind=kind_of(item.findtext("name", "")), box=(x0, y0, x1, y1)))
        except (ElementTree.ParseError, ValueError) as error:
            raise DatasetError(f"{file}: not a VOC label file ({error})") from error
    return boxes
