"""The papers' tables in Markdown: what each paper reports, its systems as trained here, and ours."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from linepatrol.evaluation.mask_scores import MaskScores
from linepatrol.papers import reported
from linepatrol.papers.plan import Plan
from linepatrol.papers.scores import Approach, Scores
from linepatrol.results import STRING, SURFACE_DAMAGE

SYSTEM, OURS = "system", "ours"
ANY_TILT = "At any tilt"
Cells = Sequence[str | float | None]
_NOT_RUN = "not run"


def tables(paper: str, scores: Mapping[str, Scores]) -> str:
    plan = Plan.of(paper)
    own = _tables_a(scores) if paper == "a" else _tables_b(plan, scores)
    return "\n".join([_efforts(plan, scores), *own])


def _efforts(plan: Plan, scores: Mapping[str, Scores]) -> str:
    rows: list[Cells] = []
    for name, row in plan.rows.items():
        if name in scores and (effort := scores[name].effort):
            title = row.title + f" (`{effort.network}`)" * bool(row.peer)
            size = f"{effort.parameters / 1e6:.1f} M", f"{effort.gflops:.1f}", str(effort.input_px), str(effort.batch)
            rows.append(
                [
                    title,
                    effort.start,
                    *size,
                    f"{effort.epochs:.1f} of {effort.full_epochs}",
                    f"{effort.cpu_minutes:.0f}",
                ]
            )
        else:
            rows.append([row.title, _NOT_RUN])
    return _table(
        "Training", ["Network", "Start", "Parameters", "GFLOPs", "Input px", "Batch", "Epochs", "CPU-minutes"], rows
    )


def _tables_a(scores: Mapping[str, Scores]) -> Iterator[str]:
    rows: list[Cells] = [["Reported", "mean", *reported.A_DETECTION]]
    for one in _present(scores, "yolov5s", OURS):
        figures = {kind: (own.ap50, own.precision, own.recall) for kind, own in one.detections.items()}
        figures["mean"] = tuple(sum(column) / len(column) for column in zip(*figures.values(), strict=True))  # type: ignore[assignment]
        for kind, own in figures.items():
            detection = one.detections.get(kind)
            more = [f"{detection.hits} of {detection.labelled}", f"{detection.threshold:g}"] if detection else []
            rows.append([one.title, kind.replace("_", " "), *own, *more])
    yield _table(
        "Detection (section 3.4.1)", ["Detector", "Kind", "AP50", "Precision", "Recall", "Found", "Threshold"], rows
    )

    rows = [["Reported", None, *reported.A_SEGMENTATION]]
    for one in _present(scores, "unet-vgg16", OURS):
        rows += [
            [
                one.title,
                _masks_name(name, own),
                own.thing.dice,
                own.thing.precision,
                own.mean_dice,
                own.miou,
                own.pixel_accuracy,
            ]
            for name, own in one.masks.items()
        ]
    header = ["Segmenter", "Masks", "Damage Dice", "Damage precision", "Mean Dice", "mIoU", "Pixel accuracy"]
    yield _table("Segmentation in the true boxes (section 3.4.2)", header, rows)

    approaches = {name: own for one in _present(scores, SYSTEM, OURS) for name, own in one.approaches.items()}
    rows = [
        [name, reported.A_TABLE_1.get(name), *(_approach(approaches[name]) if name in approaches else [_NOT_RUN])]
        for name in dict.fromkeys([*reported.A_TABLE_1, *approaches])
    ]
    header = ["System", "Reported P, R, s", "Precision", "Recall", "Surface P", "Surface R", "Surface Dice", "Seconds"]
    yield _table("Table 1", header, rows)


def _approach(one: Approach) -> Cells:
    hits, false = (sum(getattr(counts, name) for counts in one.boxes.values()) for name in ("hits", "false_alarms"))
    surface = one.boxes[SURFACE_DAMAGE]
    both = hits / max(hits + false, 1), hits / max(sum(one.labelled.values()), 1)
    return [
        *both,
        surface.precision,
        surface.recall,
        one.pixels.thing.dice if one.pixels else None,
        one.seconds_per_photo,
    ]


def _tables_b(plan: Plan, scores: Mapping[str, Scores]) -> Iterator[str]:
    titles = {name: row.title for name, row in plan.rows.items()} | {OURS: "Ours"}
    rows: list[Cells] = []
    for name, said in (reported.B_TABLE_1 | {OURS: None}).items():
        if found := name in scores and scores[name].detections.get(STRING):
            interval = "{:.2f}–{:.2f}".format(*found.ap50_interval)
            rows.append([titles[name], said, found.ap50, interval, found.f1, found.mean_iou, f"{found.threshold:g}"])
        else:
            rows.append([titles[name], said, _NOT_RUN])
    header = ["Detector", "Reported AP50, F1, IoU, GFLOPs", "AP50", "95% interval", "F1", "Mean IoU", "Threshold"]
    yield _table("Table 1: strings", header, rows)

    rows, title = [], "Table 2: string masks in the true boxes"
    masks = {name: pair for name, one in scores.items() for pair in one.masks.items()}
    for name, said in (reported.B_TABLE_2 | {OURS: None}).items():
        if own := name in masks and masks[name][1]:
            rows.append(
                [
                    titles[name],
                    said,
                    own.miou,
                    own.mpa,
                    (own.thing.precision + own.background.precision) / 2,
                    own.thing.iou,
                ]
            )
        else:
            rows.append([titles[name], said, _NOT_RUN])
    title += "".join(f", {_masks_name(*pair)}" for pair in list(masks.values())[:1])
    yield _table(title, ["Segmenter", "Reported mIoU, mPA, precision", "mIoU", "mPA", "Precision", "String IoU"], rows)

    gaps = {name: own for one in _present(scores, SYSTEM, OURS) for name, own in one.gaps.items()}
    rows = [["Reported", None, reported.B_GAP_F1]]
    for variant, by_set in gaps.items():
        for name, one in by_set.items():
            counts = f"{one.counts.hits} of {one.labelled}", str(one.counts.false_alarms)
            rows.append([variant, name, one.counts.f1, *counts, f"{one.strings_assessed} of {one.strings_found}"])
    yield _table(
        "Missing discs, end to end", ["System", "Set", "F1", "Found", "False alarms", "Strings assessed"], rows
    )

    swept = gaps.get(ANY_TILT, {})
    rows = [
        [
            value,
            said,
            *(
                f"{own.precision:.2f}, {own.recall:.2f}, {own.f1:.2f}"
                for one in swept.values()
                for own in [one.sweep[index]]
            ),
        ]
        for index, (value, said) in enumerate(reported.B_TABLE_3.items())
    ]
    yield _table("Table 3: precision, recall and F1 by T_a, at any tilt", ["T_a", "Reported", *swept], rows)


def _present(scores: Mapping[str, Scores], *names: str) -> list[Scores]:
    return [scores[name] for name in names if name in scores]


def _masks_name(name: str, scores: MaskScores) -> str:
    return name + " (model-labelled)" * scores.model_labelled


def _table(title: str, header: Sequence[str], rows: Iterable[Cells]) -> str:
    def line(cells: Cells) -> str:
        texts = [f"{cell:.3f}" if isinstance(cell, float) else _as_text(str(cell or "")) for cell in cells]
        return "| " + " | ".join(texts + [""] * (len(header) - len(texts))) + " |\n"

    return f"### {_as_text(title)}\n\n" + line(header) + "|---" * len(header) + "|\n" + "".join(map(line, rows))


def _as_text(text: str) -> str:
    """A set's name is a folder's, and may hold anything."""
    return " ".join(text.translate({ord(sign): f"\\{sign}" for sign in "\\|<[*"}).split())
