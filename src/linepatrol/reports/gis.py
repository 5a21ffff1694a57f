"""Defects and towers for maps: GeoJSON, and KMZ with pictures."""

import json
import zipfile
from pathlib import Path

from linepatrol.reports import words
from linepatrol.reports.html import page_templates
from linepatrol.reports.orders import Row, order_row, site_row
from linepatrol.reports.pictures import crop_of
from linepatrol.survey import Assessment
from linepatrol.survey.coverage import NOT_CHECKED


def write_geojson(assessment: Assessment, file: Path) -> None:
    features = [_feature("defect", order_row(defect)) for defect in assessment.defects if defect.is_open]
    features += [_feature(site.place.kind, site_row(site)) for site in assessment.sites]
    about = " ".join([*words.cautions(assessment), words.checked_for(assessment), NOT_CHECKED])
    content = {"type": "FeatureCollection", "description": about, "features": features}
    file.write_text(json.dumps(content, ensure_ascii=False, default=str), encoding="utf-8")


def _feature(kind: str, row: Row) -> dict[str, object]:
    point = None if row["Latitude"] is None else {"type": "Point", "coordinates": [row["Longitude"], row["Latitude"]]}
    properties = {name.lower().replace(" ", "_"): value for name, value in row.items()}
    return {"type": "Feature", "geometry": point, "properties": {"feature": kind} | properties}


def write_kmz(assessment: Assessment, file: Path) -> None:
    defects = [(order_row(one), crop_of(assessment, one)) for one in assessment.defects if one.is_open]
    page = page_templates().get_template("defects.kml")
    with zipfile.ZipFile(file, "w") as archive:
        content = page.render(assessment=assessment, defects=defects, sites=list(map(site_row, assessment.sites)))
        archive.writestr(zipfile.ZipInfo("doc.kml"), words.printable(content), zipfile.ZIP_DEFLATED)
        for crop in sorted({crop for _, crop in defects if crop}):
            archive.writestr(zipfile.ZipInfo(crop), (assessment.survey.folder / crop).read_bytes())
