#!/usr/bin/env bash
# Make the shipped model pack: shipped.sh DATA WORK
# DATA holds the public sets named in docs/model-card.md. Run it again to resume. The pack ends up in WORK/pack.
set -euo pipefail
data=$1 work=$2

# Small networks train faster side by side, on a core each, than in turn on two.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1
# glibc would otherwise hand each step's buffers back to the kernel.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=2000000000

real=("$data/cplid/train" "$data/porcelain/train" "$data/wires/train")

render() { # VIEW FOLDER COUNT SEED BACKGROUNDS...
    local view=$1 out=$work/$2 count=$3 seed=$4
    shift 4
    [ -d "$out" ] && return
    rm -rf "$out.part"
    linepatrol dataset render "$view" --out "$out.part" --count "$count" --seed "$seed" "${@/#/--backgrounds=}"
    mv "$out.part" "$out"
}

# Each stage is trained twice: from its start, then on fresh pictures with the learning rate raised again.
finder() {
    render tiles tiles 24000 2 "${real[@]}"
    linepatrol train finder "$work/tiles" "${real[@]}" --out "$work/finder-1"
    render tiles tiles-2 28000 4 "${real[@]}"
    linepatrol train finder "$work/tiles-2" "${real[@]}" --start-from "$work/finder-1" --out "$work/pack"
}

reader() {
    local sets=("${real[@]}" "$data/strips/train" "$data/towers/train")
    render close close 50000 1 "${real[@]}" "$data/towers/train"
    linepatrol train reader "$work/close" "${sets[@]}" --out "$work/reader-1"
    render close close-2 60000 3 "${real[@]}" "$data/towers/train"
    linepatrol train reader "$work/close-2" "${sets[@]}" --start-from "$work/reader-1" --steps 19000 --out "$work/pack"
}

finder & finder=$!
reader
wait $finder
