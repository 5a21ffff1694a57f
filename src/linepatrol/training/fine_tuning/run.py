"""From labelled folders to a tuned pack, with its scores before and after."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from linepatrol.datasets import LabelledPhoto, assign_parts, find_links, read_dataset, with_scenes
from linepatrol.datasets.kinds import plain
from linepatrol.errors import DatasetError, UsageError
from linepatrol.evaluation import Evaluation, evaluate, write_evaluation
from linepatrol.files import replacing, require_empty
from linepatrol.inspector import Inspector
from linepatrol.media import open_frame
from linepatrol.render.dataset import render_dataset
from linepatrol.results import CONDUCTOR, MISSING_DISC, Record
from linepatrol.runtime import SHIPPED_PACK, Pack
from linepatrol.training.fine_tuning.chips import Cutter
from linepatrol.training.fine_tuning.classes import checked_kinds
from linepatrol.training.fine_tuning.plan import Job, lies_on, plan
from linepatrol.training.fine_tuning.shapes import with_shapes
from linepatrol.training.fine_tuning.thresholds import choose_thresholds
from linepatrol.training.train import fingerprint, short_name, train_stage

_VALIDATION_SHARE = 0.2
_NOTICEABLE = 0.02
PathLike = str | os.PathLike[str]


class Outcome(Record):
    """Scores are on the validation photos, which were not trained on."""

    before: Evaluation
    after: Evaluation
    stages: list[str]
    training_photos: int
    notes: list[str]

    @property
    def worse(self) -> list[str]:
        """The kinds whose AP50 fell, or that are now reported more often in photos that are known to have none."""
        before, after = self.before, self.after
        fell = [
            kind
            for kind, row in after.boxes.items()
            if kind in before.boxes and row.ap50 < before.boxes[kind].ap50 - _NOTICEABLE
        ]
        rates = before.unlabelled_per_100_photos
        return fell + [kind for kind, rate in after.unlabelled_per_100_photos.items() if rate > rates.get(kind, 0)]


def fine_tune(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    start_from: PathLike | None = None,
    kinds: Mapping[str, str] | None = None,
    new: Collection[str] = (),
    absent: Collection[str] = (),
    minutes: float | None = None,
    steps: int | None = None,
    on_progress: Callable[[str, float], None] = lambda task, share: None,
) -> Outcome:
    """Write a pack to `out`, or go on with the run that was stopped there.

    Args:
        data: Labelled folders. A test part is never read for training, and a validation part is used as such.
        start_from: By default, the shipped pack.
        kinds: Class names to kinds, as for `load_dataset`.
        new: Classes to learn as kinds of their own.
        absent: Kinds that have no label because the photos show none. Of other kinds without labels, nothing is taught.
        minutes: Shared among the stages. Rendering and scoring come on top.
        steps: For each stage.
    """
    folders, out = [Path(one) for one in ([data] if isinstance(data, str | os.PathLike) else data)], Path(out)
    pack = Pack.open(Path(start_from) if start_from else SHIPPED_PACK)
    if any(stage.fixed_size for stage in pack.manifest.stages.values()):
        raise UsageError(f"{pack.folder}: holds a paper's network; train that on with its own recipe and --start-from")
    on_progress("Reading the labels", 0)
    sets = [read_dataset(folder, kinds).decoded() for folder in folders]
    photos = [photo for one in sets for photo in one.usable() if photo.part != "test"]
    checked = checked_kinds(photos, pack, list(map(plain, new)), list(map(plain, absent)))
    photos = _with_parts([photo.model_copy(update={"checked": photo.checked or checked}) for photo in photos])
    validation = [photo for photo in photos if photo.part == "val"]
    _claim(out, fingerprint((pack.manifest, checked, steps), photos))

    shaped = _with_shapes(photos, pack, on_progress)
    jobs, work = plan(shaped, checked, pack, steps), out / "training"
    notes = [str(problem) for one in sets for problem in one.problems] + _shortcomings(shaped, jobs, checked)
    chips = _chips(shaped, jobs, work / "chips", on_progress)
    for job in jobs:
        stage, own = job.recipe.stage, chips[job.recipe.stage]
        rendered = _rendered(job, [photo for photo in chips["backgrounds"] if photo.part != "val"], work, on_progress)
        train_stage(
            job.recipe,
            rendered + [photo for photo in own if photo.part != "val"],
            [photo for photo in own if photo.part == "val"],
            {short_name(one.folder): len(one.photos) for one in sets} | {f"rendered {job.view}": len(rendered)},
            out,
            job.start,
            [pack],
            minutes and minutes * job.share_of_time,
            lambda state, share, stage=stage: on_progress(f"Training the {stage}", share),  # type: ignore[misc]
        )

    on_progress("Scoring", 0)
    strips = all(max(photo.size_wh or ()) >= 3 * min(photo.size_wh or ()) for photo in shaped)
    choose_thresholds(Pack.open(out), evaluate(validation, out, strips=strips))
    before, after = (_of_kinds(evaluate(validation, models, strips=strips), checked) for models in (start_from, out))
    outcome = Outcome(
        before=before,
        after=after,
        stages=[job.recipe.stage for job in jobs],
        training_photos=len(photos) - len(validation),
        notes=notes,
    )
    write_evaluation(before, work / "before")
    write_evaluation(after, work / "after")
    return outcome


def _with_parts(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
    if not any(photo.part == "val" for photo in photos):
        photos = assign_parts(with_scenes(photos, find_links(photos)), (1 - _VALIDATION_SHARE, _VALIDATION_SHARE))
    kinds = [
        {label.kind for photo in photos if photo.part != "val" or everywhere for label in photo.boxes}
        for everywhere in (True, False)
    ]
    if all(photo.part == "val" for photo in photos) or kinds[0] != kinds[1]:
        lacking = ", ".join(sorted(kinds[0] - kinds[1])) or "anything"
        raise DatasetError(f"outside the validation photos there is no label of {lacking}; label more of it")
    return photos


def _claim(out: Path, run: str) -> None:
    """Stages of two runs must never mix in one pack."""
    marker = out / "training" / "fine-tune"
    if not marker.exists():
        require_empty(out)
        with replacing(marker) as draft:
            draft.write_text(run, encoding="ascii")
    elif marker.read_text(encoding="ascii") != run:
        raise UsageError(f"{out}: holds a run with other labels or settings; choose another --out")


def _with_shapes(
    photos: list[LabelledPhoto], pack: Pack, on_progress: Callable[[str, float], None]
) -> list[LabelledPhoto]:
    inspector, shaped = Inspector(pack.folder, min_confidence=0.05), []
    for index, photo in enumerate(photos):
        on_progress("Finding strings and conductors", index / len(photos))
        frame = open_frame(photo.image)
        if (found := inspector.inspect_frame(frame)).status != "inspected":
            raise DatasetError(f"{photo.image}: cannot be learned from ({found.reason}); take it out of the set")
        shaped.append(with_shapes(photo, frame, found))
    return shaped


def _chips(
    photos: list[LabelledPhoto], jobs: list[Job], folder: Path, on_progress: Callable[[str, float], None]
) -> dict[str, list[LabelledPhoto]]:
    """What each stage trains on, by its name, and the backgrounds for rendering."""
    chips, recipes = defaultdict[str, list[LabelledPhoto]](list), {job.recipe.stage: job.recipe for job in jobs}
    for index, photo in enumerate(photos):
        on_progress("Cutting the photos", index / len(photos))
        cutter = Cutter(photo, open_frame(photo.image), folder / f"{index:05}")
        overview = cutter.overview()
        chips["backgrounds"].append(overview)
        # The pack may have missed conductors, so its own finds are no lesson to the finder.
        chips["finder"].append(
            overview if photo.tells_of(CONDUCTOR) else overview.model_copy(update={"conductors": None})
        )
        for stages, cut in ((("reader", "shells"), cutter.strings), (("conductors", "segmenter"), cutter.conductors)):
            own = cut() if recipes.keys() & stages else []
            for stage in stages:
                chips[stage] += own
        chips["objects"] += [cutter.overview(recipes["objects"].input_px)] if "objects" in recipes else []
    return chips


def _rendered(
    job: Job, backgrounds: list[LabelledPhoto], work: Path, on_progress: Callable[[str, float], None]
) -> list[LabelledPhoto]:
    if not (folder := work / f"rendered-{job.view}").is_dir():
        for index, _ in enumerate(render_dataset(job.view, folder, job.pictures, job.recipe.seed, backgrounds)):
            on_progress(f"Rendering for the {job.recipe.stage}", index / job.pictures)
    return read_dataset(folder).usable()


def _shortcomings(photos: list[LabelledPhoto], jobs: list[Job], checked: list[str]) -> list[str]:
    hosts = {kind: job.recipe.stage for job in jobs for kind in job.recipe.thresholds} | {MISSING_DISC: "shells"}
    parts = {"shells": "string", "conductors": "conductor"}
    stray = Counter(
        (label.kind, parts[hosts[label.kind]])
        for photo in photos
        for label in photo.boxes
        if hosts.get(label.kind) in parts
        and lies_on(photo, label) == "objects"
        and max(photo.size_wh or ()) < 3 * min(photo.size_wh or ())
    )
    notes = [
        f"{count} labels of {kind} lie on no {part} that is known, and may teach nothing; label the {part}s too"
        for (kind, part), count in stray.items()
    ]
    scored = {label.kind for photo in photos if photo.part == "val" for label in photo.boxes}
    labelled = {label.kind for photo in photos for label in photo.boxes}
    return notes + [
        f"no validation photo has a {kind}, so it is not scored" for kind in checked if kind in labelled - scored
    ]


def _of_kinds(scores: Evaluation, checked: list[str]) -> Evaluation:
    """A report of a kind that nobody looked for is not known to be false."""
    rates = {kind: rate for kind, rate in scores.unlabelled_per_100_photos.items() if kind in checked}
    return scores.model_copy(update={"unlabelled_per_100_photos": rates})
