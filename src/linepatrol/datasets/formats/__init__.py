"""One module for each label format."""

from linepatrol.datasets.formats import coco, labelme, masks, truth, voc, yolo
from linepatrol.datasets.formats.sheet import Format, Sheet

FORMATS: dict[str, Format] = {
    "truth": truth,
    "coco": coco,
    "voc": voc,
    "labelme": labelme,
    "yolo": yolo,
    "masks": masks,
}
"""A folder that holds several is read as the first of them."""

__all__ = ["FORMATS", "Format", "Sheet"]
