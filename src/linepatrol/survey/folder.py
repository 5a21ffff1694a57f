"""The names in an output folder."""

import re

STORE = "survey.sqlite"
RULES = "severity.toml"
EVIDENCE = "linepatrol-evidence"
PREVIOUS = "linepatrol-previous"
RUN_OF_0_1 = "linepatrol-run.json"

RESULTS = "results.jsonl"
PAGE = "report.html"
PDF = "report.pdf"
WORKBOOK = "work-orders.xlsx"
CONFIRMED_CSV = "work-orders-confirmed.csv"
UNREVIEWED_CSV = "work-orders-unreviewed.csv"
REFLY_CSV = "re-fly.csv"
GEOJSON = "defects.geojson"
KMZ = "defects.kmz"
REPORTS = (PAGE, PDF, WORKBOOK, CONFIRMED_CSV, UNREVIEWED_CSV, REFLY_CSV, GEOJSON, KMZ, RESULTS)
COMPARISON_PAGE = "comparison.html"
COMPARISON_CSV = "comparison.csv"
WRITTEN = (*REPORTS, COMPARISON_PAGE, COMPARISON_CSV)
"""These are made from the store, and replaced whenever they are written."""


def plain_preview(photo_id: str) -> str:
    """Of a photo in which a reviewer drew a defect. It may have no annotated one."""
    return f"{EVIDENCE}/{photo_id}-plain.jpg"


def kept_frame(photo_id: str) -> str:
    """A video's frame at full size. A stream has no original to go back to."""
    return f"{EVIDENCE}/{photo_id}-frame.jpg"


def annotated_video_of(stem: str, recording: str) -> str:
    return f"{EVIDENCE}/{stem[:40]}-{recording}-annotated.mp4"


def is_own_file(name: str) -> bool:
    """SQLite's side files and the drafts that a kill leaves are counted in."""
    return re.sub(r"^\.\d+-\d+-|-(wal|shm|journal)$", "", name) in (STORE, RULES, RUN_OF_0_1, *WRITTEN)
