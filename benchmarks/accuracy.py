"""Accuracy on the real development sets: the command line's results, read by the independent scorer."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

SETS = ("flight", "strips", "cplid-pasted", "cplid", "porcelain", "wires", "rope")
SOUND_SETS = ("cplid", "wires", "flight")
"""They hold no damage to shells or conductors."""


def scored(shared: Path, name: str, options: list[str], images: Path | None = None) -> dict:
    test = shared / "data" / name / "test"
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "linepatrol", "inspect", images or test / "images", "--out", out, *options]
        subprocess.run(command + ["--strips"] * (name == "strips"), check=True, stdout=subprocess.DEVNULL)
        results = Path(out, "results.jsonl")
        scorer = [sys.executable, shared / "score.py", test / "truth.json", results, "--json"]
        scores = json.loads(subprocess.check_output(scorer))
        photos = list(map(json.loads, results.read_bytes().splitlines()))
    if scores["photos"]["inspected"] != scores["photos"]["total"]:
        sys.exit(f"{name}: not every photo was inspected, so no figure counts")
    for part in ("strings", "conductors"):
        assessed = [one["assessable"] for photo in photos for one in photo[part]]
        scores[part] = {"reported": len(assessed), "assessed": sum(assessed)}
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options are passed on to 'linepatrol inspect'.")
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/ and score.py")
    parser.add_argument("--sets", nargs="+", default=SETS, choices=SETS)
    args, options = parser.parse_known_args()
    by_set = {}
    for name in args.sets:
        by_set[name] = scores = scored(args.shared, name, options)
        print(f"{name}/test, {scores['photos']['total']} pictures")
        labelled = [kind for kind, row in scores.items() if "ap50" in row]
        ranked = (
            scored(args.shared, name, [*options, "--min-confidence", "0.01"]) if {*labelled} - {"missing_disc"} else {}
        )
        for kind in labelled:
            line = "F1 {f1:.3f}, {hits} of {labelled} found, {false_alarms} false alarms".format(**scores[kind])
            line += f", AP50 {ranked[kind]['ap50']:.3f}" if ranked else ""
            line += (
                ", mean IoU {mean_iou:.3f}, {assessed:.1%} assessed".format(**scores[kind]) if kind == "string" else ""
            )
            print(f"  {kind}: {line}")
        others = [f"{kind} {row['reported']}" for kind, row in scores.items() if "per_100_photos" in row]
        print(f"  reported without labels: {', '.join(others)}")
        print("  conductors: {assessed} of {reported} assessed".format(**scores["conductors"]))
    if by_set.keys() >= set(SOUND_SETS):

        def total(*kinds: str, key: str = "reported") -> int:
            return sum(by_set[name][kind][key] for name in SOUND_SETS for kind in kinds)

        photos = total("photos", key="total")
        print(f"{', '.join(SOUND_SETS)} together, {photos} photos")
        for kinds in (("broken_strand", "surface_damage"), ("broken_shell", "flashover")):
            print(
                f"  false {' or '.join(kinds)}: {total(*kinds)}, or {100 * total(*kinds) / photos:.1f} per 100 photos"
            )
        print(f"  conductors: {total('conductors', key='assessed')} of {total('conductors')} assessed")


if __name__ == "__main__":
    main()
