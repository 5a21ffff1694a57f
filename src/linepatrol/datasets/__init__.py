"""Labelled pictures: one model, read from and written to each label format."""

from linepatrol.datasets.contact_sheet import contact_sheet
from linepatrol.datasets.folders import Dataset, Problem, load_dataset, read_dataset
from linepatrol.datasets.labels import BandLabel, BoxLabel, DiscLabel, LabelledPhoto, StringLabel
from linepatrol.datasets.scenes import find_links, leaks, with_scenes
from linepatrol.datasets.splitting import VALIDATION_SHARE, assign_parts, split_by_group
from linepatrol.datasets.writing import write_dataset

__all__ = [
    "VALIDATION_SHARE",
    "BandLabel",
    "BoxLabel",
    "Dataset",
    "DiscLabel",
    "LabelledPhoto",
    "Problem",
    "StringLabel",
    "assign_parts",
    "contact_sheet",
    "find_links",
    "leaks",
    "load_dataset",
    "read_dataset",
    "split_by_group",
    "with_scenes",
    "write_dataset",
]
