"""Make one pack of the stages that were trained in several: assemble.py OUT STAGE-N..."""

import sys
from pathlib import Path

from linepatrol.runtime import Manifest, Pack


def main(out: Path, *folders: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    pack = Pack(out, Manifest())
    for source in map(Pack.open, folders):
        pack.copy_stage(source.folder.name.rpartition("-")[0], source)
    pack.save_manifest()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
