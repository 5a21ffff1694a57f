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
shell_sets=("$work/shells" "$data/porcelain/train" "$data/cplid/train" "$data/strips/train")
recipes=$(dirname "$0")

render() { # VIEW FOLDER COUNT SEED BACKGROUNDS...
    local view=$1 out=$work/$2 count=$3 seed=$4
    shift 4
    [ -d "$out" ] || linepatrol dataset render "$view" --out "$out" --count "$count" --seed "$seed" "${@/#/--backgrounds=}"
}

# Each later pass goes on from the last, with the learning rate raised again.
finder_and_shells() {
    render tiles tiles 24000 2 "${real[@]}"
    linepatrol train finder "$work/tiles" "${real[@]}" --out "$work/finder-1"
    render tiles tiles-2 28000 4 "${real[@]}"
    linepatrol train finder "$work/tiles-2" "${real[@]}" --start-from "$work/finder-1" --out "$work/finder-2"
    render tiles tiles-3 9000 9 "${rough[@]}"
    local sets=("$work/tiles-3" "$work/rope" "${real[@]}")
    linepatrol train finder "${sets[@]}" --start-from "$work/finder-2" --steps 1672 --out "$work/finder-3"
    linepatrol train finder "${sets[@]}" --start-from "$work/finder-3" --steps 1239 --out "$work/finder-4"
    render shells shells 3500 5 "${real[@]}"
    linepatrol train "$recipes/shells-1.toml" "${shell_sets[@]}" --steps 4543 --out "$work/shells-1"
}

reader_and_conductors() {
    local sets=("${real[@]}" "$data/strips/train" "$data/towers/train")
    render close close 50000 1 "${real[@]}" "$data/towers/train"
    linepatrol train reader "$work/close" "${sets[@]}" --out "$work/reader-1"
    render close close-2 60000 3 "${real[@]}" "$data/towers/train"
    linepatrol train reader "$work/close-2" "${sets[@]}" --start-from "$work/reader-1" --steps 19000 --out "$work/reader-2"
    render conductors conductors 14000 10 "${rough[@]}" "$work/rope"
    linepatrol train conductors "$work/conductors" "$work/rope" "${real[@]}" "$data/towers/train" --steps 3148 --out "$work/conductors-1"
}

last_shells_and_segmenter() {
    linepatrol train "$recipes/shells-2.toml" "${shell_sets[@]}" --start-from "$work/shells-1" --steps 2648 --out "$work/shells-2"
    render close close-3 18000 11 "$data/cplid/train"
    linepatrol train "$recipes/shells-3.toml" "${shell_sets[@]}" "$work/close-3" --start-from "$work/shells-2" --steps 5025 --out "$work/shells-3"
    local sets=("$work/conductors" "$work/rope" "$data/steel/train")
    linepatrol train "$recipes/segmenter-1.toml" "${sets[@]:0:2}" --steps 1323 --out "$work/segmenter-1"
    linepatrol train segmenter "${sets[@]}" --start-from "$work/segmenter-1" --steps 4211 --out "$work/segmenter-2"
    linepatrol train "$recipes/segmenter-3.toml" "${sets[@]}" --start-from "$work/segmenter-2" --steps 2139 --out "$work/segmenter-3"
}

last_conductors() {
    python "$recipes/trace_wires.py" "$work/finder-3" "$work/wires" "${real[@]}"
    linepatrol train conductors "$work/conductors" "$work/rope" "$work/wires" "${real[@]}" "$data/towers/train" \
        --start-from "$work/conductors-1" --steps 9679 --out "$work/conductors-2"
}

side_by_side() {
    $1 & local first=$!
    $2
    wait $first
}

python "$recipes/trace_rope.py" "$data/rope/train" "$work/rope"
side_by_side finder_and_shells reader_and_conductors
side_by_side last_shells_and_segmenter last_conductors
python "$recipes/assemble.py" "$work/pack" "$work"/{finder-4,reader-2,shells-3,conductors-2,segmenter-3}

quantise() { python "$recipes/quantise.py" "$work/pack" "$@"; }
quantise finder "$work/tiles-3" "$work/rope" "${real[@]:0:2}"
quantise reader "$work/close-3" "${real[@]:0:2}" "$data/strips/train"
quantise shells "$work/shells" "$data/porcelain/train" "$data/strips/train"
quantise conductors "$work/conductors" "$work/rope" "$work/wires"
python "$recipes/../benchmarks/calibration.py" "$work/pack" --shared "$data/.."
