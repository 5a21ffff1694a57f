"""Labelled pictures: one model, and a reader for each format."""

from linepatrol.datasets.folders import load_dataset, split_by_group
from linepatrol.datasets.labels import BandLabel, BoxLabel, DiscLabel, LabelledPhoto, StringLabel

__all__ = ["BandLabel", "BoxLabel", "DiscLabel", "LabelledPhoto", "StringLabel", "load_dataset", "split_by_group"]
