"""What an inspection returns and stores. Coordinates are pixels of the upright, full-size picture."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

Pixels = Annotated[float, AfterValidator(lambda value: round(value, 1))]
Confidence = Annotated[float, AfterValidator(lambda value: round(value, 4))]
Point = tuple[Pixels, Pixels]
BoxXYXY = tuple[Pixels, Pixels, Pixels, Pixels]
Status = Literal["inspected", "skipped", "failed"]

STRING = "string"
MISSING_DISC = "missing_disc"
BROKEN_SHELL = "broken_shell"
FLASHOVER = "flashover"
CONDUCTOR = "conductor"
BROKEN_STRAND = "broken_strand"
SURFACE_DAMAGE = "surface_damage"
DEFECT_KINDS = (MISSING_DISC, BROKEN_SHELL, FLASHOVER, BROKEN_STRAND, SURFACE_DAMAGE)
STOPPED = "the run was stopped before this file"


def clock(time_s: float) -> str:
    """As a player shows it."""
    minutes, tenths = divmod(round(10 * time_s), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Settings(Record):
    """What an inspector was asked to do, as far as it bears on reading its results."""

    method: Literal["learned", "classic"]
    models: str
    """The pack folder's name, or "shipped"."""
    strips: bool
    thresholds: dict[str, float]
    """For each kind that was looked for, the confidence from which it counts by default."""
    min_confidence: float | None
    """What replaced the thresholds, for what was reported."""
    anomaly_threshold: float | None
    conductor_diameter_mm: float | None = None

    @property
    def on_strings(self) -> bool:
        return MISSING_DISC in self.thresholds

    @property
    def on_shells(self) -> bool:
        return BROKEN_SHELL in self.thresholds

    @property
    def on_conductors(self) -> bool:
        return BROKEN_STRAND in self.thresholds


class Position(Record):
    """In WGS 84 degrees."""

    latitude: float
    longitude: float


class Pose(Record):
    """Which way the camera pointed."""

    heading_deg: float
    """Clockwise from north."""
    pitch_deg: float
    """−90 is straight down."""
    roll_deg: float = 0
    focal_px: Pixels
    height_m: float
    """Above the take-off point, not the ground."""
    altitude_m: float | None = None
    rtk: bool = False
    """The position is good to some centimetres."""


class Laser(Position):
    """The range finder's spot. It may be on the ground behind what was aimed at."""

    distance_m: float


class Row(Record):
    """One chain of discs. A twin string has two."""

    discs: int | None
    """Missing discs included. None where there is no count: a composite string, or one that could not be read."""
    assessable: bool
    reason: str | None = None


class StringResult(Record):
    box: BoxXYXY
    confidence: Confidence
    assessable: bool
    """True only if every row was read from end to end, as far as it lies in the picture."""
    reason: str | None = None
    shells_assessed: bool = False
    """Its shells were large and clear enough for chips and burns to show, on the side that faces the camera."""
    rows: list[Row] = []
    polygons: list[list[Point]] = []
    axis: list[Point] = []
    """The centre line, starting at the end where disc 1 is."""
    radii_px: list[Pixels] = []
    """Half the width at each point of the axis."""
    disc_radius_px: Pixels | None = None
    """Of one disc, where the reader could tell."""
    composite: bool = False
    cut_off: bool = False
    """The string runs out of the picture, so counts and disc numbers are of the visible part."""
    numbered_from: Literal["upper end", "left end"] = "upper end"
    track: str | None = None
    """In a video, the same for one string in every frame."""


class ConductorResult(Record):
    axis: list[Point]
    width_px: Pixels
    """The median along it."""
    confidence: Confidence
    assessable: bool
    """True only if it is wide and sharp enough along all but a twentieth of its length in the picture."""
    reason: str | None = None
    assessed_share: Confidence
    """Of its length."""


class DamageSize(Record):
    area_px: Pixels
    length_px: Pixels
    """Along the conductor."""
    width_share: Confidence
    """Of the conductor's visible width. It is not the share of its cross-section that is lost."""
    conductor_width_px: Pixels
    area_mm2: Pixels | None = None
    length_mm: Pixels | None = None

    def in_words(self) -> str:
        length, area, unit = self.length_px, self.area_px, "px"
        if self.length_mm is not None and self.area_mm2 is not None:
            length, area, unit = self.length_mm, self.area_mm2, "mm"
        return f"{length:,.0f} {unit} long, {area:,.0f} sq {unit}, {self.width_share:.0%} of the width"


class Finding(Record):
    kind: str
    box: BoxXYXY
    confidence: Confidence
    string: int | None = None
    """Index into the photo's `strings`."""
    row: int | None = None
    disc: int | None = None
    """Number of the damaged disc, or of the first missing one, from 1."""
    count: int = 1
    """How many adjoining discs are missing."""
    conductor: int | None = None
    """Index into the photo's `conductors`."""
    polygons: list[list[Point]] = []
    size: DamageSize | None = None
    crop: str | None = None
    """A picture of the finding, relative to the output folder."""
    strip: str | None = None
    """A picture of its straightened string, relative to the output folder."""
    strip_span: tuple[Confidence, Confidence] | None = None
    """Where it starts and ends along the strip, from 0 to 1."""
    curves: dict[str, list[float]] = {}
    """Its row's curves by name: values from 0 to 1, evenly spaced along the strip."""
    track: str | None = None
    """In a video, the same for one defect in every frame."""


class PhotoResult(Record):
    path: str | None = None
    photo_id: str | None = None
    time_s: float | None = None
    """A frame's time in its recording. None for a photo."""
    recording: str | None = None
    """A frame's video, bag or stream, by an ID."""
    status: Status = "inspected"
    reason: str | None = None
    copy_of: str | None = None
    """The path of the file with the same bytes, under which the result stands."""
    width: int | None = None
    height: int | None = None
    position: Position | None = None
    """The camera's."""
    pose: Pose | None = None
    laser: Laser | None = None
    taken: datetime | None = None
    """By the camera's clock."""
    rendered: bool = False
    """The photo is one of the demo's, not a real one."""
    checked: list[str] = []
    """The kinds that were looked for. Nothing is known of any other."""
    damage_only: bool = False
    """Damage to conductors was looked for in the whole picture. Conductors themselves were not."""
    method: str | None = None
    strings: list[StringResult] = []
    conductors: list[ConductorResult] = []
    findings: list[Finding] = []
    preview: str | None = None
    """The annotated photo, relative to the output folder."""
    mask: str | None = None
    """A PNG of its outlined damage, relative to the output folder."""
