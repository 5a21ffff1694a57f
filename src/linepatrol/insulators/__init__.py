"""Straighten a string, count its discs and place its gaps."""

from linepatrol.insulators.classic import DEFAULT_ANOMALY_THRESHOLD, ClassicReader
from linepatrol.insulators.learned import LearnedReader
from linepatrol.insulators.reading import Reader, strip_along, whole_picture
from linepatrol.insulators.shells import ShellExaminer
from linepatrol.insulators.verdict import assess_strings

__all__ = [
    "DEFAULT_ANOMALY_THRESHOLD",
    "ClassicReader",
    "LearnedReader",
    "Reader",
    "ShellExaminer",
    "assess_strings",
    "strip_along",
    "whole_picture",
]
