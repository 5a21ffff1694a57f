"""A model pack: a folder with `pack.json`, and an ONNX file and safetensors weights for each stage."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, JsonValue, ValidationError

from linepatrol.errors import PackError
from linepatrol.files import replacing
from linepatrol.runtime.calibration import Calibration

SHIPPED_PACK = Path(__file__).parent.parent / "models"
MANIFEST_FILE = "pack.json"


class Stage(BaseModel):
    implementation: str
    outputs: list[str]
    """The names of the output's channels, in order."""
    input_px: int
    """The longest side that a photo is shrunk to, a strip's greatest height, or a crop's side."""
    thresholds: dict[str, float]
    """The least confidence reported, for each kind that the stage finds."""
    calibration: dict[str, Calibration] = {}
    """By kind. Without one, a finding's confidence is the stage's own score."""
    fixed_size: bool = False
    """The network takes only a square of `input_px`."""
    settings: dict[str, float] = {}
    """Whatever else its implementation can be told."""
    sha256: str
    """Of the ONNX file."""
    int8_sha256: str | None = None
    """Of a copy in 8 bits, for CPUs, if the pack has one."""
    flops_per_px: float | None = None
    """For each pixel of input, counting a multiply-add as two."""
    provenance: dict[str, JsonValue] = {}


class Manifest(BaseModel):
    format: Literal[1] = 1
    stages: dict[str, Stage] = {}


@dataclass(frozen=True)
class Pack:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        file = folder / MANIFEST_FILE
        try:
            return cls(folder, Manifest.model_validate_json(file.read_bytes()))
        except OSError as error:
            hint = f"; is it {folder / 'pack'}?" * (folder / "pack" / MANIFEST_FILE).exists()
            raise PackError(f"{folder}: not a model pack ({MANIFEST_FILE}: {error.strerror}){hint}") from error
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("format",):
                raise PackError(f"{file}: format {first['input']} needs a newer linepatrol") from error
            raise PackError(f"{file}: damaged: {'.'.join(map(str, first['loc']))} {first['msg']}") from error

    def uncalibrated(self) -> Self:
        """With its thresholds as the stages' own scores."""
        manifest = self.manifest.model_copy(deep=True)
        for stage in manifest.stages.values():
            for kind in stage.calibration.keys() & stage.thresholds.keys():
                stage.thresholds[kind] = stage.calibration[kind].score(stage.thresholds[kind])
            stage.calibration = {}
        return type(self)(self.folder, manifest)

    def save_manifest(self) -> None:
        with replacing(self.folder / MANIFEST_FILE) as draft:
            draft.write_text(self.manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def threshold(self, kind: str) -> float:
        for stage in self.manifest.stages.values():
            if kind in stage.thresholds:
                return stage.thresholds[kind]
        raise PackError(f"{self.folder / MANIFEST_FILE}: no stage has a threshold for {kind}")

    def stage(self, name: str, implementation: str) -> Stage:
        if (stage := self.manifest.stages.get(name)) is None:
            recipe = "unet-resnet50" if name == "outliner" else name
            other_way = "use --method classic, or " * (name == "reader")
            raise PackError(
                f"{self.folder}: the pack has no {name}; {other_way}add one with 'linepatrol train {recipe}'"
            )
        if stage.implementation != implementation:
            raise PackError(f"{self.folder}: its {name} is {stage.implementation!r}; only {implementation!r} is known")
        return stage

    def has(self, name: str, implementation: str) -> bool:
        return name in self.manifest.stages and self.manifest.stages[name].implementation == implementation

    def copy_stage(self, name: str, source: Self) -> None:
        """`save_manifest` makes it count."""
        int8 = [source.onnx_file(name, int8=True)] * bool(source.manifest.stages[name].int8_sha256)
        for file in (source.onnx_file(name), source.weights_file(name), *int8):
            with replacing(self.folder / file.name) as draft:
                shutil.copyfile(file, draft)
        self.manifest.stages[name] = source.manifest.stages[name]

    def onnx_file(self, name: str, int8: bool = False) -> Path:
        return self.folder / f"{name}{'.int8' * int8}.onnx"

    def weights_file(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def read_onnx(self, name: str, int8: bool = False) -> bytes:
        """Checked against the manifest: damaged weights would run, and find nothing. Both copies are, on any CPU."""
        stage = self.manifest.stages[name]
        whole = _checked(self.onnx_file(name), stage.sha256)
        small = _checked(self.onnx_file(name, int8=True), stage.int8_sha256) if stage.int8_sha256 else whole
        return small if int8 else whole


def _checked(file: Path, sha256: str) -> bytes:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise PackError(f"{file}: {error.strerror}; copy the whole pack again") from error
    if hashlib.sha256(content).hexdigest() != sha256:
        raise PackError(f"{file}: does not match the checksum in {MANIFEST_FILE}; copy the whole pack again")
    return content
