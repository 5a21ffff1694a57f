"""Score a model pack against labelled photos."""

from linepatrol.evaluation.page import write_evaluation
from linepatrol.evaluation.run import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate", "write_evaluation"]
