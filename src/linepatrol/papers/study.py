"""One paper's whole study: its rows, its pack, its system and ours. What is done already is passed over."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from linepatrol.errors import UsageError
from linepatrol.files import replacing
from linepatrol.inspector import Inspector
from linepatrol.papers import figures, systems
from linepatrol.papers.plan import SMOKE_PHOTOS, Budget, Plan
from linepatrol.papers.rows import RowRun, masks_by_set
from linepatrol.papers.scores import Scores, read_scores
from linepatrol.papers.sets import PhotoSet
from linepatrol.papers.tables import ANY_TILT, OURS, SYSTEM, tables
from linepatrol.results import STRING, SURFACE_DAMAGE
from linepatrol.runtime import SHIPPED_PACK, Manifest, Pack
from linepatrol.stages import Stages
from linepatrol.training.checkpoint import RunState
from linepatrol.training.train import fingerprint

SCORES, TABLES, PACK = "scores", "tables.md", "pack"


@dataclass(frozen=True)
class Study:
    paper: Literal["a", "b"]
    data: Sequence[Path]
    out: Path
    budget: Budget
    kinds: Mapping[str, str] | None = None
    yolo_weights: Path | None = None
    models: Path | None = None
    """Ours. By default, the shipped pack."""

    @cached_property
    def plan(self) -> Plan:
        return Plan.of(self.paper)

    @cached_property
    def sets(self) -> list[PhotoSet]:
        sets = [PhotoSet.load(folder, self.kinds, self.plan.shares) for folder in self.data]
        if len({one.name for one in sets}) < len(sets):
            raise UsageError(f"two of the folders have one name ({', '.join(one.name for one in sets)}); rename one")
        return [one.thinned(SMOKE_PHOTOS) for one in sets] if self.budget.smoke else sets

    @cached_property
    def rows(self) -> dict[str, RowRun]:
        return {
            name: RowRun(self.out, name, row, self.budget, self.sets, self.yolo_weights if name == "yolov5s" else None)
            for name, row in self.plan.rows.items()
        }

    def run(
        self,
        only: Collection[str] = (),
        on_part: Callable[[str], None] = lambda name: None,
        on_step: Callable[[RunState, float], None] = lambda state, progress: None,
    ) -> list[str]:
        """Run the named parts, or all. Returns those that still have no scores."""
        parts = [*self.plan.rows, SYSTEM, OURS]
        if unknown := set(only) - set(parts):
            raise UsageError(f"paper {self.paper} has no part {min(unknown)!r}; choose from {', '.join(parts)}")
        if self.yolo_weights and not self.yolo_weights.is_file():
            raise UsageError(f"{self.yolo_weights}: no such file")
        wanted, done = [name for name in parts if not only or name in only], read_scores(self.out / SCORES)
        # Whatever is wrong is said before any training.
        fingerprints = {name: self.rows[name].fingerprint for name in wanted if name in self.rows}
        for name, own in fingerprints.items():
            if name in done and done[name].fingerprint != own:
                raise UsageError(f"{self.out}: its {name} had other data or another budget; choose another --out")
        for name in wanted:
            if name in done and (name in self.rows or (not only and done[name].fingerprint == self._fingerprint(name))):
                continue
            on_part(name)
            if scores := self.rows[name].run(on_step) if name in self.rows else self._whole(name):
                scores.save(self.out / SCORES, name)
                self._write_tables()
        scored = self._write_tables()
        return [name for name in parts if name not in scored]

    def _write_tables(self) -> dict[str, Scores]:
        scores = read_scores(self.out / SCORES)
        with replacing(self.out / TABLES) as draft:
            draft.write_text(f"# {self.plan.title}\n\n{tables(self.paper, scores)}", encoding="utf-8")
        figures.plot_all(scores, self.out / "figures")
        return scores

    def _fingerprint(self, name: str) -> str:
        ours = Pack.open(self.models or SHIPPED_PACK).manifest if name == OURS else None
        return fingerprint(ours, [photo for one in self.sets for photo in one.test])

    def _whole(self, name: str) -> Scores:
        """The sets are those of the paper's own two networks."""
        detector, segmenter = (row for row in self.rows.values() if row.row.in_pack)
        test, models = detector.photos.test, self.models
        parts: dict[str, Any]
        if name == SYSTEM:
            parts = self._system_a(detector) if self.paper == "a" else self._system_b()
        elif self.paper == "a":
            probabilities = Stages(Pack.open(models or SHIPPED_PACK)).segmenter().probabilities
            parts = {
                "detections": systems.our_detections(test, systems.DAMAGE, models),
                "masks": masks_by_set(segmenter.sets, SURFACE_DAMAGE, probabilities),
                "approaches": {"Ours": systems.approach(test, Inspector(models, only="conductors").inspect_frame)},
            }
        else:
            parts = {
                "detections": systems.our_detections(test, [STRING], models),
                "masks": masks_by_set(segmenter.sets, STRING, systems.our_string_masks(models)),
                "gaps": {"Ours": systems.gaps_by_set(self.sets, models, classic=False)},
            }
        photos = {one.name: len(one.test) for one in self.sets}
        return Scores(title=name.capitalize(), fingerprint=self._fingerprint(name), photos=photos, **parts)

    def _system_a(self, detector: RowRun) -> dict[str, Any]:
        pack, best = self._pack(PACK), self._best_thresholds(detector.name)
        looks = {
            "YOLOv5s alone": systems.detector_alone(pack, detector.recipe.thresholds | best),
            "U-Net alone": systems.segmenter_alone(self._row_pack("unet-alone")),
            "Cascade": (inspector := Inspector(pack.folder)).inspect_frame,
        }
        figures.examples(detector.photos.test, inspector, self.out / "figures")
        return {"approaches": {name: systems.approach(detector.photos.test, look) for name, look in looks.items()}}

    def _system_b(self) -> dict[str, Any]:
        published, any_tilt = self._pack(PACK), self._pack(f"{PACK}-any-tilt", min_aspect=1)
        photos = [photo for one in self.sets if not one.is_strips for photo in one.test]
        figures.examples(photos, Inspector(any_tilt.folder, method="classic"), self.out / "figures")
        packs = {"As published": published, ANY_TILT: any_tilt}
        return {
            "gaps": {name: systems.gaps_by_set(self.sets, pack.folder, classic=True) for name, pack in packs.items()}
        }

    def _pack(self, folder: str, **filter_settings: float) -> Pack:
        """The paper's own two networks and nothing else. Surface damage keeps the paper's relaxed threshold."""
        pack = Pack(self.out / folder, Manifest())
        for name, row in self.rows.items():
            if row.row.in_pack:
                pack.copy_stage(row.recipe.stage, self._row_pack(name))
                stage = pack.manifest.stages[row.recipe.stage]
                stage.thresholds |= {
                    kind: value for kind, value in self._best_thresholds(name).items() if kind != SURFACE_DAMAGE
                }
                stage.settings |= filter_settings if row.recipe.stage == "finder" else {}
        pack.save_manifest()
        return pack

    def _row_pack(self, name: str) -> Pack:
        self._best_thresholds(name)
        return Pack.open(self.out / name)

    def _best_thresholds(self, name: str) -> dict[str, float]:
        if (scores := read_scores(self.out / SCORES).get(name)) is None:
            raise UsageError(f"the system needs {name}; run that row first")
        return {kind: one.threshold for kind, one in scores.detections.items()}
