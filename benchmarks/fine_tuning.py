"""What fifty labelled photos gain: a pack that never saw `porcelain`, fine-tuned on some of it, before and after."""

import argparse
import random
import subprocess
import sys
import time
from pathlib import Path

from accuracy import scored

from linepatrol.datasets import load_dataset, write_dataset
from linepatrol.runtime import Pack

# Stage: (view, pictures, steps). These are far shorter runs than the shipped weights had.
BASE = {"finder": ("tiles", 2000, 800), "reader": ("close", 3000, 1200), "shells": ("shells", 600, 500)}
PHOTOS = 50


def linepatrol(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "linepatrol", *map(str, arguments)], check=True)


def train_base(data: Path, work: Path) -> None:
    """From an ImageNet encoder, with `porcelain` not even among the backgrounds. Run it again to resume."""
    real = [data / "cplid/train", data / "wires/train"]
    for stage, (view, pictures, steps) in BASE.items():
        if not (work / view).exists():
            backgrounds = [f"--backgrounds={folder}" for folder in real]
            linepatrol("dataset", "render", view, "--out", work / view, "--count", pictures, "--seed", 8, *backgrounds)
        linepatrol("train", stage, work / view, *real, data / "strips/train", "--steps", steps, "--out", work / "base")
    pack = Pack.open(work / "base")
    pack.manifest.stages = {name: pack.manifest.stages[name] for name in BASE}  # The others came from the shipped pack.
    pack.save_manifest()
    (work / "base-done").touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/ and score.py")
    parser.add_argument("--work", type=Path, default=Path("work/fine-tuning"))
    parser.add_argument("--base-only", action="store_true")
    args = parser.parse_args()
    if not (args.work / "base-done").exists():
        train_base(args.shared / "data", args.work)
    if args.base_only:
        return
    if not (labelled := args.work / "labelled").exists():
        photos = random.Random(0).sample(load_dataset(args.shared / "data/porcelain/train"), PHOTOS)
        write_dataset(photos, labelled, "voc")  # Boxes only, as a user would draw them.
    if (tuned := args.work / "tuned").exists():
        sys.exit(f"{tuned} exists; remove it, so that a whole run is timed")
    started = time.monotonic()
    linepatrol("train", "fine-tune", labelled, "--start-from", args.work / "base", "--out", tuned)
    print(f"Fine-tuning on {PHOTOS} photos took {(time.monotonic() - started) / 60:.1f} minutes")
    for name in ("porcelain", "cplid"):
        for pack in (args.work / "base", tuned):
            default, ranked = (
                scored(args.shared, name, ["--models", pack, *more]) for more in ([], ["--min-confidence", "0.01"])
            )
            print(f"{name}/test, {pack.name}: {default['string']['assessed']:.1%} of strings assessed")
            for kind in ("string", "missing_disc", "broken_shell", "flashover"):
                row = default[kind]
                print(
                    f"  {kind}: "
                    + (
                        f"AP50 {ranked[kind]['ap50']:.3f}, F1 {row['f1']:.3f}"
                        if "f1" in row
                        else f"{row['reported']} reported"
                    )
                )


if __name__ == "__main__":
    main()
