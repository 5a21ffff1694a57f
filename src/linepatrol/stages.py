"""Build the cascade's stages from a pack, each as its implementation asks."""

from linepatrol.conductors import BoxExaminer, ConductorExaminer, Segmenter
from linepatrol.conductors import maps as conductor_maps
from linepatrol.damage import Detector, ObjectFinder, boxes
from linepatrol.damage import maps as damage_maps
from linepatrol.errors import PackError
from linepatrol.finder import Finder, maps
from linepatrol.finder.boxed_strings import BoxFinder, Filter, Outliner
from linepatrol.insulators import LearnedReader, ShellExaminer, curves
from linepatrol.results import CONDUCTOR, MISSING_DISC, STRING
from linepatrol.runtime import Model, Pack, load_model


class Stages:
    def __init__(self, pack: Pack, engine: str | None = None, threads: int = 1, device: str = "cpu") -> None:
        self._device = device
        self._pack, self._stages, self._engine, self._threads = pack, pack.manifest.stages, engine, threads
        self.models: list[tuple[str, Model]] = []
        """Those that were loaded, each with its stage."""
        self.thresholds: dict[str, float] = {}
        """Of the kinds of defect that they look for."""

    @property
    def knows_conductors(self) -> bool:
        found = self.boxes_damage or ("finder" in self._stages and CONDUCTOR in self._stages["finder"].thresholds)
        return found and {"conductors", "segmenter"} <= self._stages.keys()

    @property
    def boxes_damage(self) -> bool:
        """Damage to conductors is looked for in the whole picture, which needs no finder."""
        return self._pack.has("conductors", boxes.IMPLEMENTATION)

    def finder(self, strings: bool, conductors: bool, limit: float) -> Finder | BoxFinder:
        """No string at or above `limit` is left out."""
        if not self._pack.has("finder", boxes.IMPLEMENTATION):
            return Finder(
                self._load("finder", maps.IMPLEMENTATION), self._stages["finder"].input_px, strings, conductors
            )
        settings, threshold = self._stages["finder"].settings, self._pack.threshold(STRING)
        if not settings.keys() >= {"t_crop", "min_aspect"}:
            raise PackError(f"{self._pack.folder}: its finder's settings need t_crop and min_aspect")
        rule = Filter(settings["t_crop"], settings["min_aspect"])
        return BoxFinder(self.box_detector("finder"), rule, self.outliner(), threshold, min(threshold, limit))

    def reader(self) -> LearnedReader:
        return LearnedReader(self._load("reader", curves.IMPLEMENTATION), self._pack.threshold(MISSING_DISC))

    def shells(self) -> ShellExaminer | None:
        return ShellExaminer(self._detector("shells"), self.thresholds) if "shells" in self._stages else None

    def conductors(self, least: dict[str, float], diameter_mm: float | None) -> ConductorExaminer | BoxExaminer:
        if not self.boxes_damage:
            return ConductorExaminer(self._detector("conductors", confirms=True), self.segmenter(), least, diameter_mm)
        if diameter_mm is not None:
            raise PackError(f"{self._pack.folder}: the pack finds no conductors, so a diameter cannot give sizes")
        self.thresholds.update(self._stages["conductors"].thresholds)
        return BoxExaminer(self.box_detector("conductors"), self.segmenter(), least)

    def objects(self) -> ObjectFinder | None:
        if "objects" not in self._stages:
            return None
        return ObjectFinder(self._detector("objects"), self._stages["objects"].input_px)

    def segmenter(self) -> Segmenter:
        return Segmenter(self._load("segmenter", conductor_maps.SEGMENTER), self._stages["segmenter"])

    def outliner(self) -> Outliner:
        return Outliner(self._load("outliner", conductor_maps.SEGMENTER), self._stages["outliner"].input_px)

    def box_detector(self, stage: str) -> boxes.BoxDetector:
        model, own = self._load(stage, boxes.IMPLEMENTATION), self._stages[stage]
        return boxes.BoxDetector(model, own.input_px, tuple(own.thresholds), own.settings.get("nms_iou", boxes.NMS_IOU))

    def _detector(self, stage: str, confirms: bool = False) -> Detector:
        """One that `confirms` uses 8 bits only to pass over what is sound."""
        self.thresholds.update(self._stages[stage].thresholds)
        model = self._load(stage, damage_maps.IMPLEMENTATION)
        exact = self._load(stage, damage_maps.IMPLEMENTATION, exact=True) if confirms and model.is_int8 else None
        return Detector(model, tuple(self._stages[stage].thresholds), exact)

    def _load(self, stage: str, implementation: str, exact: bool = False) -> Model:
        self._pack.stage(stage, implementation)
        model = load_model(self._pack, stage, self._engine, self._threads, self._device, exact)
        self.models.append((stage, model))
        return model
