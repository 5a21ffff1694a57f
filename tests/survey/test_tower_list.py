import json
import zipfile
from datetime import date

import openpyxl
import pytest

from linepatrol import LinepatrolError, read_towers

POINT = "<Placemark><name>{}</name><Point><coordinates>\n {},{},0 </coordinates></Point></Placemark>"
KML = (
    '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder><name>Süd</name>'
    f"{POINT.format(14, -48.75, 55.5)}"
    "<Placemark><LineString><coordinates>1,2 3,4</coordinates></LineString></Placemark>"
    f"</Folder><Folder><name>Nord</name>{POINT.format(14, -48.0, 55.0)}</Folder></Document></kml>"
)
FEATURES = [
    {
        "geometry": {"type": "Point", "coordinates": [-48.75, 55.5, 9]},
        "properties": {"OBJECTID": 1, "STRUCTURE_NO": 14, "LINE_NAME": "Süd", "X": 5e5},
    },
    {"geometry": {"type": "LineString", "coordinates": [[1, 2], [3, 4]]}, "properties": {}},
]
SHAPES = [feature["geometry"] for feature in FEATURES]


def first(file, **options):
    tower = read_towers(file, **options)[0]
    return tower.name, tower.line, tower.position.latitude, tower.position.longitude


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,name,line,lat,lon\n9001,14,Süd,55.5,-48.75"),
        ("a.CSV", "\ufeffAsset export;;;\r\n\r\nLeitung;Mast Nr.;Länge;Breite\r\nSüd; 14 ;-48,75;55,5\r\n;;;\r\n"),
        (
            "a.txt",
            "Tower\tLine Name\tLatitude (deg)\tLongitude (deg)\n14\tSüd\t55°30'00\"N\t48° 45′ W\n"
            "14\tSüd\t55.5\t-48.75\n",
        ),
        ("a.csv", "X,Y,Номер опоры,Линия\n-48.75,55.5,14,Süd\n"),
        ("a.csv", "N° pylône,Ligne,Lat,Lon\n14,Süd,5.55E+01,–48.75\nN° pylône,Ligne,Lat,Lon\n"),
        ("a.csv", "Mastnummer,Leitung,Lat,Lon\n14,Süd,55度30分0秒,48-45-00W\n"),
        ("a.csv", "Tower,Line,Lat deg,Min,Sec,N/S,Lon deg,Min,Sec,E/W\n14,Süd,55,30,0,N,48,45,,W\n"),
        ("a.geojson", json.dumps(FEATURES[0] | {"geometry": {"type": "GeometryCollection", "geometries": SHAPES}})),
        (
            "a.kml",
            KML.replace("</name><Placemark>", "</name><Folder><name>Towers</name><Placemark>").replace(
                "</Folder>", "</Folder>" * 2
            ),
        ),
        ("a.geojson", json.dumps({"type": "FeatureCollection", "features": FEATURES})),
        ("a.kml", KML),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert first(tmp_path / name) == ("14", "Süd", 55.5, -48.75)


def test_a_workbook_with_a_sheet_for_each_line_and_a_kmz(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for sheet in map(book.create_sheet, ("Süd", "Nord")):
        for row in (["Towers"], ["Tower No", "Lat", "Long"], [14.0, 55.5, "-48.75"]):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("files/doc.kml", KML)
    assert first(tmp_path / "a.xlsx") == first(tmp_path / "a.kmz") == ("14", "Süd", 55.5, -48.75)


@pytest.mark.parametrize("columns", ["No.,Location No", "Structure,Tower ID", "Name,Tower ID"])
def test_the_tower_s_own_number_is_preferred_and_a_line_runs_on_down_its_column(tmp_path, columns):
    (file := tmp_path / "a.csv").write_text(
        f"Line,{columns},Latitude (decimal degrees),Lon\nS,x,12/0,5,5\n,y,13/0,6,6\n"
    )
    assert [tower.title for tower in read_towers(file)] == ["Tower 12/0, S", "Tower 13/0, S"]


@pytest.mark.parametrize(
    ("encoding", "line"),
    [("utf-16", "Süd"), ("cp1252", "Peñón"), ("cp1251", "Южная"), ("gbk", "南线"), ("cp1250", "Łódź")],
)
def test_windows_encodings(tmp_path, encoding, line):
    (file := tmp_path / "a.csv").write_bytes(f"Tower;Line;Lat;Lon\r\n007;{line};55,5;-48,75\r\n".encode(encoding))
    assert first(file) == ("007", line, 55.5, -48.75)


def test_a_tower_at_greenwich_and_a_kml_in_chinese(tmp_path):
    point = {"geometry": {"type": "Point", "coordinates": [0.00005, 51.5]}, "properties": {"name": 14.0}}
    (tmp_path / "a.geojson").write_text(json.dumps(point))
    kml = '<?xml version="1.0" encoding="GB2312"?>' + KML.replace("Süd", "南方线路")
    (tmp_path / "a.kml").write_bytes(kml.encode("gbk"))
    assert (first(tmp_path / "a.geojson"), first(tmp_path / "a.kml")[1]) == (("14", "", 51.5, 0.00005), "南方线路")


def test_a_number_that_excel_shows_with_zeros_keeps_them(tmp_path):
    (book := openpyxl.Workbook()).active.append(["Tower", "Lat", "Lon"])
    book.active.append([7, 55.5, -48.75])
    book.active["A2"].number_format, book.active["XFD1048576"] = "000", " "
    book.save(tmp_path / "a.xlsx")
    assert first(tmp_path / "a.xlsx") == ("007", "", 55.5, -48.75)


def test_a_name_that_excel_took_for_a_date_is_refused(tmp_path):
    (book := openpyxl.Workbook()).active.append(["Tower", "Lat", "Lon"])
    book.active.append([date(2026, 1, 12), 55.5, -48.75])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(LinepatrolError, match="row 2 has a date for its name"):
        read_towers(tmp_path / "a.xlsx")


def test_a_kmz_with_a_document_for_each_line(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", "<kml><NetworkLink/></kml>")
        archive.writestr("East.kml", f"<kml>{POINT.format(1, 8, 55)}</kml>")
        archive.writestr("West.kml", f"<kml>{POINT.format(1, 7, 55)}</kml>")
    assert [tower.title for tower in read_towers(tmp_path / "a.kmz")] == ["Tower 1, East", "Tower 1, West"]


@pytest.mark.parametrize(
    ("offset", "value", "message"), [(8, 1, "password"), (25, 1, "damaged"), (27, 99, "limit of 200 MiB")]
)
def test_an_archive_that_is_locked_or_larger_than_it_says_or_too_large(tmp_path, offset, value, message):
    with zipfile.ZipFile(file := tmp_path / "a.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", KML.ljust(1023))
    content = bytearray(file.read_bytes())
    content[content.rindex(b"PK\1\2") + offset] = value  # The directory entry's flags, or its size.
    file.write_bytes(content)
    with pytest.raises(LinepatrolError, match=message):
        read_towers(file)


def test_a_column_whose_name_is_a_sign(tmp_path):
    (file := tmp_path / "a.csv").write_text(",#,lat,lon\n0,007,55.5,-48.75\n")
    assert first(file, columns={"name": "#"})[0] == "007"


def test_any_column_can_be_named(tmp_path):
    (file := tmp_path / "a.csv").write_text("a,b,c,d\n55.5,-48.75,14,S\n")
    assert first(file, columns={"latitude": "a", "longitude": "B", "name": "c", "line": "d"}) == (
        "14",
        "S",
        55.5,
        -48.75,
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"Towers\nname;north;east\n1;5;5", "latitude among name, north, east"),
        ("a.csv", b"name,easting,northing\n1,512000,6190000", "projected"),
        ("a.csv", b"name,lat,lon\n1,120.1,30.2", "swapped"),
        ("a.csv", b"name;lat;lon\n1;55.512.345;8.123.456", "must be WGS 84 degrees"),
        ("a.csv", b"name,lat,lon\n1,55.5 30,8", "must be WGS 84 degrees"),
        ("a.csv", b"name,lat,lon\n1,-55.5N,8", "must be WGS 84 degrees"),
        ("a.csv", b"name,lat,lon\n1," + b"1" * 3000 + b"x,8", "must be WGS 84 degrees"),
        ("a.csv", b"name,lat,lon,name,lat,lon\n1,5,5,2,6,6", "two columns named"),
        ("a.csv", b'name,lat,lon,note\n1,5,5,"tall\n2,6,6,', "row 2 has a stray quotation mark"),
        ("a.kml", f"<kml>{POINT.format(1, '8,5', '55,5')}</kml>".encode(), "placemark 1 is at '8,5,55,5,0'"),
        ("a.kml", b"<kml><Placemark><Point/></Placemark></kml>", "placemark 1 is at ''"),
        ("a.kml", b"<Folder>" * 2000 + b"</Folder>" * 2000, "nested too deeply"),
        ("a.geojson", b"", "not a GEOJSON"),
        ("a.csv", b"name,lat,lon\n", "holds no tower"),
        ("a.csv", b"what,lat,lon\n1,5,5", "--tower-column name=COLUMN"),
        ("a.csv", b"name,x,y\n1,512000,6190000", "row 2, tower 1.*WGS 84"),
        ("a.csv", b"name,lat,lon\n1,5,5\n2,,", "row 3"),
        ("a.csv", b"name,lat,lon\n1,48.7E,55.8N", "swapped"),
        ("a.csv", b"name,lat,lon\n1,5,5\n1,6,6", "row 2 and row 3"),
        ("a.csv", b"name,lat,lon\n1,55,5,48,7", "more cells"),
        ("a.csv", b"name,lat,lon,owner,notes\n1,55,5,48,7", "row 2 seems to have decimal commas"),
        ("a.csv", b"name,lat,lon,notes\n1,55.5,48.7\n2,55.5,48,7", "row 3 seems to have decimal commas"),
        pytest.param("a.geojson", b"[" * 10**6, "nested too deeply", id="deep-geojson"),
        ("a.kml", b'<!DOCTYPE kml [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><kml>&b;</kml>', "XML entities"),
        ("a.xlsx", b"no zip", "not a XLSX"),
        ("a.kml", b"<kml>", "not a KML"),
        ("a.geojson", b"[1]", "not a GEOJSON"),
        ("a.xls", b"", "CSV, XLSX"),
    ],
    ids=lambda value: str(value)[:40],  # Windows limits the environment variable in which pytest names the test.
)
def test_a_bad_list_is_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LinepatrolError, match=message):
        read_towers(tmp_path / name)


@pytest.mark.parametrize("row", ["1,55,48.7,32", '1,"55,0","48,7",32', "1,55,48.7,steel"])
def test_a_column_after_the_coordinates_is_not_taken_for_their_decimals(tmp_path, row):
    (file := tmp_path / "a.csv").write_text(f"name,lat,lon,other\n{row}")
    assert first(file) == ("1", "", 55, 48.7)
