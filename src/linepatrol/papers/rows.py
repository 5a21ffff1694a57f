"""Train one row of a paper's tables, and score its network alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from linepatrol.datasets import LabelledPhoto
from linepatrol.errors import UsageError
from linepatrol.evaluation.box_scores import resamples
from linepatrol.evaluation.mask_scores import MaskScores, in_true_boxes
from linepatrol.evaluation.run import LEAST_CONFIDENCE
from linepatrol.geometry import Array, Box
from linepatrol.media import Frame, open_frame
from linepatrol.papers import peers
from linepatrol.papers.plan import Budget, Row
from linepatrol.papers.scores import Boxes, Detection, Effort, Scores, above, best_threshold
from linepatrol.papers.sets import PhotoSet, sets_for
from linepatrol.results import STRING, SURFACE_DAMAGE
from linepatrol.runtime import Pack
from linepatrol.runtime.pack import MANIFEST_FILE
from linepatrol.stages import Stages
from linepatrol.training.checkpoint import Losses
from linepatrol.training.published.designs import Segmenter
from linepatrol.training.published.recipe import PublishedRecipe
from linepatrol.training.starts import start_at
from linepatrol.training.train import OnStep, fingerprint, train_stage


@dataclass(frozen=True)
class RowRun:
    out: Path
    name: str
    row: Row
    budget: Budget
    all_sets: Sequence[PhotoSet]
    weights: Path | None = None
    """A user's own, to start from."""

    @cached_property
    def recipe(self) -> PublishedRecipe:
        return self.row.recipe_for(self.budget)

    @cached_property
    def sets(self) -> list[PhotoSet]:
        return sets_for(self.recipe, self.all_sets)

    @cached_property
    def photos(self) -> PhotoSet:
        return PhotoSet.joined(self.sets)

    @cached_property
    def fingerprint(self) -> str:
        settings = (
            self.recipe.model_dump(exclude_defaults=True),
            self.row.minutes(self.budget),
            self.weights and self.weights.name,
        )
        return fingerprint(settings, self.photos.photos)

    def run(self, on_step: OnStep) -> Scores | None:
        """None while it waits for Ultralytics."""
        return self._from_peer() if self.row.peer else self._scored(self._trained(on_step))

    def _trained(self, on_step: OnStep) -> Effort:
        recipe, photos, folder, after = self.recipe, self.photos, self.out / self.name, self.row.start
        if after and not (self.out / after / MANIFEST_FILE).exists():
            raise UsageError(f"{self.name} starts from the weights of {after}; run that row first")
        start = start_at(self.out / after if after else self.weights, recipe.stage)
        sizes = {one.name: len(one.training) for one in self.sets}
        minutes = self.row.minutes(self.budget)
        state = train_stage(recipe, photos.training, photos.validation, sizes, folder, start, [], minutes, on_step)
        began = "ImageNet" if recipe.network.has_imagenet_start else "random"
        return self._effort(
            self.row.title,
            after or (self.weights.name if self.weights else began),
            sum(parameter.numel() for parameter in recipe.design.network(False).parameters()),
            (Pack.open(folder).manifest.stages[recipe.stage].flops_per_px or 0) * recipe.input_px**2 / 1e9,
            state.step,
            state.cpu_seconds,
            state.history,
        )

    def _effort(
        self,
        network: str,
        start: str,
        parameters: int,
        gflops: float,
        steps: int,
        cpu_seconds: float,
        history: list[Losses],
    ) -> Effort:
        return Effort(
            network=network,
            start=start,
            parameters=parameters,
            gflops=gflops,
            input_px=self.recipe.input_px,
            batch=self.recipe.batch,
            epochs=steps * self.recipe.batch / self.recipe.samples_in(self.photos.training),
            full_epochs=self.row.recipe_for(Budget()).epochs,
            cpu_minutes=cpu_seconds / 60,
            history=history,
        )

    def _scored(self, effort: Effort) -> Scores:
        pack, stage, network = Pack.open(self.out / self.name), self.recipe.stage, self.recipe.network
        if isinstance(network, Segmenter):
            if network.whole_pictures:  # It has no boxes to be scored in, and table 1 scores it.
                return self._scores(effort)
            segmenter = Stages(pack).outliner() if stage == "outliner" else Stages(pack).segmenter()
            kind = STRING if stage == "outliner" else SURFACE_DAMAGE
            return self._scores(effort, masks=masks_by_set(self.sets, kind, segmenter.probabilities))
        detector, least = Stages(pack).box_detector(stage), dict.fromkeys(self.recipe.thresholds, LEAST_CONFIDENCE)

        def found(photos: Sequence[LabelledPhoto]) -> Boxes:
            return [detector.detect(open_frame(photo.image), least) for photo in photos]

        return self._scores(effort, self._detections(found(self.photos.validation), found(self.photos.test)))

    def _from_peer(self) -> Scores | None:
        recipe, photos, folder = self.recipe, self.photos, self.out / self.name
        model = self.row.peer["small" if self.budget.small else "full"]
        job: dict[str, JsonValue] = {"model": model, "input_px": recipe.input_px, "epochs": recipe.epochs}
        job |= {"minutes": self.row.minutes(self.budget), "batch": recipe.batch}
        job |= {"optimiser": recipe.optimiser, "learning_rate": recipe.learning_rate}
        parts = {"train": photos.training, "val": photos.validation, "test": photos.test}
        if (answer := peers.answer_to(folder, job, parts)) is None:
            peers.write_job(folder, job, parts, recipe.input_px)
            return None
        losses = answer.validation_losses
        history = [
            Losses(step=answer.steps * epoch // len(losses), training={}, validation={"total": loss})
            for epoch, loss in enumerate(losses, 1)
        ]
        effort = self._effort(
            model, "random", answer.parameters, answer.gflops, answer.steps, answer.cpu_seconds, history
        )
        return self._scores(
            effort, self._detections(answer.found("val", photos.validation), answer.found("test", photos.test))
        )

    def _detections(self, validation: Boxes, test: Boxes) -> dict[str, Detection]:
        """Each kind at the threshold that does best on the validation photos."""
        thresholds = {
            kind: best_threshold(self.photos.validation, kind, validation, default)
            for kind, default in self.recipe.thresholds.items()
        }
        return {
            kind: Detection.of(self.photos.test, kind, above(test, thresholds), test, threshold)
            for kind, threshold in thresholds.items()
            if any(photo.boxes_of(kind) for photo in self.photos.test)
        }

    def _scores(
        self, effort: Effort, detections: dict[str, Detection] | None = None, masks: dict[str, MaskScores] | None = None
    ) -> Scores:
        return Scores(
            title=self.row.title,
            fingerprint=self.fingerprint,
            photos={one.name: len(one.test) for one in self.sets},
            effort=effort,
            detections=detections or {},
            masks=masks or {},
        )


def masks_by_set(
    sets: Sequence[PhotoSet], kind: str, probabilities: Callable[[Frame, Box], Array]
) -> dict[str, MaskScores]:
    """Paper B's table 2 has one figure for each network, so its sets are scored as one."""
    own = [PhotoSet.joined(sets)] if kind == STRING else sets
    scores = {one.name: in_true_boxes(one.test, kind, probabilities, resamples(one.test)) for one in own if one.test}
    return {name: one for name, one in scores.items() if one}
