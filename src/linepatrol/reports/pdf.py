"""`report.pdf`: the report that an engineer signs."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab import rl_config
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import CondPageBreak, Flowable, Image, KeepTogether, Paragraph, SimpleDocTemplate, Spacer, Table

from linepatrol.reports import words
from linepatrol.reports.orders import order_row, site_row, with_verdict
from linepatrol.reports.pictures import crop_of, marked_overview
from linepatrol.survey import Assessment, Defect, Site
from linepatrol.survey.coverage import NOT_CHECKED

_MARGIN = 16 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12
_LINE, _SOFT = HexColor("#c9d0d8"), HexColor("#566371")
_BODY = ParagraphStyle("body", fontName="Roboto-Regular", fontSize=9, leading=12, spaceAfter=3)
_SMALL = ParagraphStyle("small", _BODY, fontSize=7.5, leading=9.5, textColor=_SOFT, spaceAfter=0)
_CAUTION = ParagraphStyle("caution", _BODY, backColor=HexColor("#fff3cd"), borderPadding=3, spaceBefore=5, spaceAfter=7)
_STRONG = ParagraphStyle("strong", _BODY, fontName="Roboto-Bold", fontSize=10.5, leading=14)
_HEADING = ParagraphStyle("heading", _STRONG, fontSize=13, leading=17, spaceBefore=12, spaceAfter=4)
_TITLE = ParagraphStyle("title", _STRONG, fontSize=21, leading=26)
_CHINESE = "STSong-Light"  # Viewers bring this font themselves.


def write_pdf(assessment: Assessment, file: Path) -> None:
    rl_config.useA85 = 0  # Pictures go in as they are.
    _glyphs()
    story = _summary(assessment)
    for verdict, title, note in (
        ("confirmed", "Confirmed defects: work orders", "None has been confirmed yet."),
        ("unreviewed", "Unreviewed defects", "There are none."),
    ):
        defects = with_verdict(assessment, verdict)  # type: ignore[arg-type]
        story += [CondPageBreak((105 if defects else 25) * mm), _text(title, _HEADING)]
        story += [_text(note)] if not defects else [_text(words.FROM_A_MODEL)] * (verdict == "unreviewed")
        shown = [defect for defect in defects if verdict == "confirmed" or defect in assessment.foremost]
        if len(shown) < len(defects):
            story.append(_text(f"The gravest {len(shown)} are shown here. The summary lists all {len(defects):,}."))
        story += [_card(assessment, defect) for defect in shown]
    story += _sites("Fly again", assessment.refly, "Fly again because", "No place needs it, as far as the photos tell.")
    story += _sites("Coverage", sorted(assessment.sites, key=lambda site: site.place.order), "Coverage", "Nothing.")
    if closed := [order_row(defect) for defect in assessment.defects if not defect.is_open]:
        columns = ["Tower or span", "ID", "Defect", "Severity", "Status", "Reviewed by", "Note"]
        story += [CondPageBreak(30 * mm), _text("Closed by a reviewer", _HEADING)]
        story.append(
            _table(
                [columns, *([row[name] for name in columns] for row in closed)],
                (0.14, 0.13, 0.16, 0.1, 0.11, 0.18, 0.18),
            )
        )
    if failed := assessment.flight.totals.failed:
        story += [CondPageBreak(30 * mm), _text("Files that could not be read", _HEADING)]
        story.append(_table([["File", "Cause"], *([one.path, one.reason] for one in failed)], (0.4, 0.6)))
    signature = _table([["Engineer", "Date", "Signature"], ["", "", ""]], (0.4, 0.2, 0.4), [None, 14 * mm])
    story.append(KeepTogether([_text("Sign-off", _HEADING), signature]))

    running_title = f"Inspection report · {words.flown(assessment)} · linepatrol"

    def footer(canvas: Canvas, page: SimpleDocTemplate) -> None:
        canvas.setFont(_BODY.fontName, 7.5)
        canvas.drawString(_MARGIN + 6, 9 * mm, running_title)
        canvas.drawRightString(A4[0] - _MARGIN - 6, 9 * mm, f"Page {canvas.getPageNumber()}")

    margins: dict[str, Any] = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    document = SimpleDocTemplate(
        str(file), pagesize=A4, title="Inspection report", author="", invariant=True, **margins
    )
    document.build(story, footer, footer)


def _summary(assessment: Assessment) -> list[Flowable]:
    flight, towers = assessment.flight, sum(site.place.kind == "tower" for site in assessment.sites)
    files = flight.totals.files
    photos = f"{files['inspected']:,} of {files.total() + flight.unnamed_files:,} files inspected"
    models = ", ".join(sorted({one.models for one in words.all_settings(assessment)}))
    counts = [
        [one.capitalize(), *words.by_severity(with_verdict(assessment, one)).values()]
        for one in ("confirmed", "unreviewed")
    ]
    closed = (f"{len(with_verdict(assessment, one)):,} {one}" for one in ("rejected", "repaired"))
    story = [
        _text("Inspection report", _TITLE),
        _text(words.lines(assessment), _STRONG),
        _text(f"{words.flown(assessment)} · {words.counted(towers, 'tower')} · {photos} · models: {models}"),
        *(_text(caution, _CAUTION) for caution in words.cautions(assessment)),
        _text("Summary", _HEADING),
        _table([["Open defects", *map(str.capitalize, words.SEVERITY_COLOURS)], *counts], (0.28, *[0.18] * 4)),
        Spacer(0, 6),
        _text(
            f"{words.counted(len(assessment.refly), 'place')} to fly again. Closed by a reviewer: {', '.join(closed)}."
        ),
        _text(f"{words.checked_for(assessment)} {NOT_CHECKED}"),
        _text("Severity and due dates follow the rule table in severity.toml. Its defaults follow no standard."),
    ]
    rows = [
        [one.place.title, one.id, words.what(one), one.ruling.severity, one.ruling.due, one.verdict]
        for one in assessment.defects
        if one.is_open
    ]
    header = ["Where", "ID", "Defect", "Severity", "Due", "Status"]
    return story + ([Spacer(0, 6), _table([header, *rows], (0.29, 0.13, 0.22, 0.11, 0.13, 0.12))] if rows else [])


def _card(assessment: Assessment, defect: Defect) -> Flowable:
    row, where, crop = order_row(defect), marked_overview(assessment, defect), crop_of(assessment, defect)
    colour = words.SEVERITY_COLOURS[defect.ruling.severity]
    heading = _markup(f"{defect.place.title}: {words.what(defect)}")
    title = Paragraph(f'<font color="{colour}">{defect.ruling.severity.upper()}</font> &nbsp;{heading}', _STRONG)
    position = f"{row['Latitude']}, {row['Longitude']} ({row['Position of']})" if row["Position of"] else "not known"
    confidence = f"confidence {defect.confidence:.2f}" if defect.confidence else "marked by a reviewer"
    facts = [
        f"{defect.id} · due {defect.ruling.due} · {defect.ruling.action}",
        f"Circuit: {row['Circuit'] or '________'}   Phase: {row['Phase'] or '________'}",
        *(
            f"{name}: {row[name]}"
            for name in ("Disc", "Size", "Note", "Reviewed by", "May be the same as")
            if row[name]
        ),
    ]
    small = (
        f"Rule: {row['Rule']}. Position: {position}; placed by {row['Placed by']}. "
        f"{words.counted(len(defect.sightings), 'sighting')}, {confidence}."
    )
    pictures = [
        [
            Image(str(assessment.survey.folder / name), width, 56 * mm, kind="bound", hAlign="LEFT", lazy=2),
            _text(caption, _SMALL),
        ]
        if name
        else ""
        for name, width, caption in (
            (crop, 56 * mm, defect.best.placed.name),
            (where and where.picture, _WIDTH - 62 * mm, where and f"The ring marks the place in {where.photo}"),
        )
    ]
    style: list[Any] = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (-1, -1), 0),
        ("LINEBELOW", (0, 0), (-1, -1), 0.5, _LINE),
    ]
    return KeepTogether(
        [
            Spacer(0, 5),
            title,
            *map(_text, facts),
            _text(small, _SMALL),
            Table([pictures], [60 * mm, _WIDTH - 60 * mm], style=style),
        ]
    )


def _sites(title: str, sites: Sequence[Site], column: str, otherwise: str) -> list[Flowable]:
    rows = [[site.place.title, (row := site_row(site))["State"], row["Photos"], row[column]] for site in sites]
    table = (
        _table([["Where", "State", "Photos", column], *rows], (0.25, 0.15, 0.09, 0.51)) if rows else _text(otherwise)
    )
    return [CondPageBreak(30 * mm), _text(title, _HEADING), table]


def _table(
    rows: Sequence[Sequence[object]], shares: Sequence[float], heights: list[float | None] | None = None
) -> Table:
    style: list[Any] = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.5, _LINE),
        ("BACKGROUND", (0, 0), (-1, 0), "#e9edf2"),
    ]
    cells = [[_text(cell) for cell in row] for row in rows]
    return Table(cells, [share * _WIDTH for share in shares], heights, style, repeatRows=1, splitInRow=1)


def _text(text: object, style: ParagraphStyle = _BODY) -> Paragraph:
    return Paragraph(_markup(str(text)), style)


def _markup(text: str) -> str:
    """Roboto has Latin, Greek and Cyrillic. What neither font has is spelt by its code, so that names stay distinct."""
    runs = []
    for font, letters in groupby(text, _font_of):
        run = "".join(letter if font else f"[U+{ord(letter):04X}]" for letter in letters)
        runs.append(f'<font name="{font}">{escape(run)}</font>' if font == _CHINESE else escape(run))
    return "".join(runs)


def _font_of(letter: str) -> str | None:
    if letter.isspace() or (ord(letter) in _glyphs() and letter.isprintable()):
        return _BODY.fontName
    return _CHINESE if letter > "\u2e7f" and letter.encode("gbk", "ignore") else None


@cache
def _glyphs() -> frozenset[int]:
    fonts = [
        TTFont(name, str(files("font_roboto") / "files" / f"{name}.ttf")) for name in ("Roboto-Regular", "Roboto-Bold")
    ]
    for font in (*fonts, UnicodeCIDFont(_CHINESE)):
        pdfmetrics.registerFont(font)
    return frozenset(fonts[0].face.charToGlyph)
