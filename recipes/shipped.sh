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

rough=("${real[@]}" "$data/wires/train" "$data/wires/train") # Ground with sharp, fine texture, three times over.
recipes=$(dirname "$0")

render() { # VIEW FOLDER COUNT SEED BACKGROUNDS...
    local view=$1 out=$work/$2 count=$3 seed=$4
    shift 4
    [ -d "$out" ] || linepatrol dataset render "$view" --out "$out" --count "$count" --seed "$seed" "${@/#/--backgrounds=}"
}

# Each later pass goes on from the last, on fresh pictures and with the learning rate raised again.
finder() {
    render tiles tiles 24000 2 "${real[@]}"
    linepatrol train finder "$work/tiles" "${real[@]}" --out "$work/finder-1"
    render tiles tiles-2 28000 4 "${real[@]}"
    linepatrol train finder "$work/tiles-2" "${real[@]}" --start-from "$work/finder-1" --out "$work/finder-2"
    render tiles tiles-3 16000 6 "${real[@]}"
    linepatrol train finder "$work/tiles-3" "$work/rope" "${real[@]}" --start-from "$work/finder-2" --steps 5500 --out "$work/finder-3"
}

reader_and_shells() {
    local sets=("${real[@]}" "$data/strips/train" "$data/towers/train")
    render close close 50000 1 "${real[@]}" "$data/towers/train"
    linepatrol train reader "$work/close" "${sets[@]}" --out "$work/reader-1"
    render close close-2 60000 3 "${real[@]}" "$data/towers/train"
    linepatrol train reader "$work/close-2" "${sets[@]}" --start-from "$work/reader-1" --steps 19000 --out "$work/pack"
    render shells shells 7000 5 "${real[@]}"
    linepatrol train shells "$work/shells" "$data/porcelain/train" "$data/cplid/train" "$data/strips/train" --steps 6609 --out "$work/pack"
    render conductors conductors 22000 7 "${real[@]}"
    linepatrol train conductors "$work/conductors" "$work/rope" "${real[@]}" --steps 8995 --out "$work/conductors-1"
}

last_finder_and_segmenter() {
    linepatrol train segmenter "$work/conductors" "$work/rope" --out "$work/pack"
    render tiles tiles-4 11000 9 "${rough[@]}"
    linepatrol train finder "$work/tiles-4" "$work/rope" "${real[@]}" --start-from "$work/finder-3" --steps 3800 --out "$work/pack"
}

last_conductors() {
    python "$recipes/trace_wires.py" "$work/finder-3" "$work/wires" "${real[@]}"
    render conductors conductors-b 20000 10 "${rough[@]}" "$work/rope"
    linepatrol train conductors "$work/conductors-b" "$work/rope" "$work/wires" "${real[@]}" "$data/towers/train" \
        --start-from "$work/conductors-1" --steps @@STEPS@@ --out "$work/pack"
}

side_by_side() {
    $1 & local first=$!
    $2
    wait $first
}

python "$recipes/trace_rope.py" "$data/rope/train" "$work/rope"
side_by_side finder reader_and_shells
side_by_side last_finder_and_segmenter last_conductors
