"""Make one pack of the stages that were trained in several: assemble.py OUT STAGE-N..."""

import shutil
import sys
from pathlib import Path

from linepatrol.runtime import Manifest, Pack


def main(out: Path, *folders: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    pack = Pack(out, Manifest())
    for source in map(Pack.open, folders):
        stage = source.folder.name.rpartition("-")[0]
        pack.manifest.stages[stage] = source.manifest.stages[stage]
        for file in (source.onnx_file(stage), source.weights_file(stage)):
            shutil.copyfile(file, out / file.name)
    pack.save_manifest()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
