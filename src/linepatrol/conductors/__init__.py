"""Judge conductors, box their broken strands and outline their surface damage."""

from linepatrol.conductors.boxed_damage import BoxExaminer
from linepatrol.conductors.segmenter import Segmenter
from linepatrol.conductors.verdict import ConductorExaminer

__all__ = ["BoxExaminer", "ConductorExaminer", "Segmenter"]
