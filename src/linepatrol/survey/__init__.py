"""What is known of the line: stored results, and their totals."""

from linepatrol.survey.store import Run, Survey
from linepatrol.survey.totals import Totals

__all__ = ["Run", "Survey", "Totals"]
