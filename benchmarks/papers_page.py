"""Write the tables and loss curves of docs/papers.md from the scores in benchmarks/papers.

With --data, the shipped pack is scored again first. With --runs, the scores of 'linepatrol paper' are taken in.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from linepatrol.papers.plan import Budget
from linepatrol.papers.scores import read_scores
from linepatrol.papers.study import SCORES, Study
from linepatrol.papers.tables import OURS, tables
from linepatrol.training.plots import plot_losses

HERE = Path(__file__).parent
SETS = {"a": ("rope", "steel"), "b": ("cplid", "porcelain", "flight", "cplid-pasted", "strips")}
PLOTTED = {"a": ("yolov5s", "unet-vgg16"), "b": ("faster-rcnn", "unet-resnet50")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--runs", type=Path, help="the folder that holds paper-a and paper-b")
    args, page = parser.parse_args(), HERE.parent / "docs/papers.md"
    text = page.read_text(encoding="utf-8")
    for paper, names in SETS.items():
        kept = HERE / "papers" / paper
        if args.runs:
            shutil.copytree(args.runs / f"paper-{paper}" / SCORES, kept, dirs_exist_ok=True)
        if args.data:
            with tempfile.TemporaryDirectory() as out:
                Study(paper, [args.data / name for name in names], Path(out), Budget()).run([OURS])
                shutil.copy(Path(out, SCORES, f"{OURS}.json"), kept)
        scores = read_scores(kept)
        before, _, after = re.split(f"<!-- /?tables of {paper} -->\n", text)
        text = f"{before}<!-- tables of {paper} -->\n{tables(paper, scores)}\n<!-- /tables of {paper} -->\n{after}"
        for name in scores.keys() & PLOTTED[paper]:
            plot_losses(scores[name].effort.history, page.with_name("papers") / f"losses-{name}.png")
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
