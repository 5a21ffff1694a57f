"""What is known of the line: the store, towers, defects, severity and coverage."""

from linepatrol.survey.assessment import Assessment, Assessor, Site, assess, prepare
from linepatrol.survey.comparison import Comparison, compare_surveys
from linepatrol.survey.defects import Defect
from linepatrol.survey.places import Place
from linepatrol.survey.store import Survey
from linepatrol.survey.totals import Totals
from linepatrol.survey.tower_list import read_towers

__all__ = [
    "Assessment",
    "Assessor",
    "Comparison",
    "Defect",
    "Place",
    "Site",
    "Survey",
    "Totals",
    "assess",
    "compare_surveys",
    "prepare",
    "read_towers",
]
