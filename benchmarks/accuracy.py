"""Accuracy on the real development sets: the command line's results, read by the independent scorer."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

SETS = ("flight", "strips", "cplid-pasted", "cplid", "porcelain", "wires")


def scored(shared: Path, name: str, options: list[str]) -> dict:
    test = shared / "data" / name / "test"
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "linepatrol", "inspect", test / "images", "--out", out, *options]
        subprocess.run(command + ["--strips"] * (name == "strips"), check=True, stdout=subprocess.DEVNULL)
        scorer = [sys.executable, shared / "score.py", test / "truth.json", Path(out, "results.jsonl"), "--json"]
        scores = json.loads(subprocess.check_output(scorer))
    if scores["photos"]["inspected"] != scores["photos"]["total"]:
        sys.exit(f"{name}: not every photo was inspected, so no figure counts")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options are passed on to 'linepatrol inspect'.")
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/ and score.py")
    parser.add_argument("--sets", nargs="+", default=SETS, choices=SETS)
    args, options = parser.parse_known_args()
    for name in args.sets:
        scores = scored(args.shared, name, options)
        gaps, strings = scores["missing_disc"], scores["string"]
        print(f"{name}/test, {scores['photos']['total']} pictures")
        if "f1" in gaps:
            print(
                "  missing discs: F1 {f1:.3f}, {hits} of {labelled} found, {false_alarms} false alarms".format(**gaps)
            )
        else:
            print("  false missing discs: {reported}, or {per_100_photos:.1f} per 100 photos".format(**gaps))
        if "ap50" in strings:
            ap50 = scored(args.shared, name, [*options, "--min-confidence", "0.01"])["string"]["ap50"]
            details = (
                "{hits} of {labelled} found, {false_alarms} false, mean IoU {mean_iou:.3f}, {assessed:.1%} assessed"
            )
            print(f"  strings: AP50 {ap50:.3f}; " + details.format(**strings))


if __name__ == "__main__":
    main()
