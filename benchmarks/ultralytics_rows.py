"""Train the Ultralytics rows of paper B's detector table. Runs in the peer's own environment.

    ultralytics_rows.py OUT [ROW...]

OUT is the folder of 'linepatrol paper b', which leaves a job for each such row and scores the answers on its next run.
A row that has its answer is passed over; one that was stopped starts again.
"""

import json
import os
import sys
import time
from pathlib import Path

out = Path(sys.argv[1]).resolve()
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(out))

from ultralytics import YOLO  # noqa: E402
from ultralytics.utils.torch_utils import get_flops, get_num_params  # noqa: E402

NO_AUGMENTATION = dict.fromkeys(("hsv_h", "hsv_s", "hsv_v", "translate", "scale", "fliplr", "mosaic"), 0.0)


def answer(folder: Path, job: dict) -> dict:
    data = {"path": str(folder), "train": "images/train", "val": "images/val", "names": ["string"]}
    (folder / "data.yaml").write_text(json.dumps(data), encoding="utf-8")
    model, steps, losses = YOLO(f"{job['model']}.yaml"), [], []
    model.add_callback("on_train_batch_end", steps.append)
    model.add_callback(
        "on_model_save",
        lambda trainer: losses.append(sum(value for name, value in trainer.metrics.items() if name.startswith("val/"))),
    )
    started, cpu_before = time.monotonic(), time.process_time()
    model.train(
        data=folder / "data.yaml",
        project=folder,
        name="run",
        exist_ok=True,
        imgsz=job["input_px"],
        epochs=job["epochs"],
        time=job["minutes"] and job["minutes"] / 60,
        batch=job["batch"],
        nbs=job["batch"],
        optimizer={"sgd": "SGD", "adam": "Adam"}[job["optimiser"]],
        lr0=job["learning_rate"],
        lrf=0.25,
        momentum=0.9,
        weight_decay=0.0005,
        warmup_epochs=0,
        patience=0,
        close_mosaic=0,
        pretrained=False,
        amp=False,
        plots=False,
        cache="ram",
        **NO_AUGMENTATION,
    )
    spent = {"seconds": time.monotonic() - started, "cpu_seconds": time.process_time() - cpu_before}
    model = YOLO(folder / "run/weights/last.pt")
    size = {"parameters": get_num_params(model.model), "gflops": get_flops(model.model, job["input_px"])}
    settings = {"imgsz": job["input_px"], "conf": 0.01, "iou": 0.45, "max_det": 100, "stream": True}
    boxes = {
        part: [
            [
                [*box, confidence]
                for box, confidence in zip(one.boxes.xyxyn.tolist(), one.boxes.conf.tolist(), strict=True)
            ]
            for one in model.predict(folder / "images" / part, **settings)
        ]
        for part in ("val", "test")
    }
    return {"job": job, "steps": len(steps), "validation_losses": losses, "boxes": boxes} | size | spent


for file in sorted(out.glob("*/job.json")):
    result = file.with_name("boxes.json")
    if not result.exists() and file.parent.name in (sys.argv[2:] or [file.parent.name]):
        print(f"{file.parent.name}...", flush=True)
        draft = result.with_suffix(".part")
        draft.write_text(json.dumps(answer(file.parent, json.loads(file.read_bytes()))), encoding="utf-8")
        draft.replace(result)
