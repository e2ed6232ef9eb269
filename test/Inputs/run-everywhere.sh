#!/usr/bin/env bash
# usage: run-everywhere.sh STANDIN_FOLDER FILE [ARGS...]
# Prints what disc-run prints on the CPU. It must print the same in checked mode
# and, if there is one, on the stand-in driver, addresses aside. So it must with
# upstream's canonicalizer after every pass, unless FOLDS_ARE_WRONG is set. If
# DECIMALS is set, only that many digits of a fraction are kept.
set -euo pipefail
standin=$1 file=$2
shift 2
devices=cpu
[[ ! -e $standin/libcuda.so.1 ]] || devices=cpu,cuda
# The lit configuration empties this cache before each run.
folder=$DISC_RAL_CACHE_DIR/everywhere/$(cat "$file" - <<<"$file" | cksum | tr ' ' -)
bundle=$folder/libprogram.so
folded=()
[[ -n ${FOLDS_ARE_WRONG:-} ]] || folded=("$folder/libfolded.so")

if [[ ! -e $bundle ]]; then
  # disc-compile verifies after each phase, and disc-opt after every pass.
  mkdir -p "$folder"
  python3 -B "$(dirname "$0")/resume.py" "$file" "devices=$devices" "${folded[@]}"
  disc-compile "$file" -o "$folder" --name program --device $devices --vendor-libraries none
  disc-compile "$file" -o "$folder" --name checked --checked
fi
run() {
  disc-run "$bundle" "$@" | sed -E "s/0x[0-9a-f]+/ADDRESS/g${DECIMALS:+; s/(\.[0-9]{$DECIMALS\})[0-9]+/\1/g}"
}
run --device cpu "$@" | tee "$folder/cpu.txt"
compare() {
  run --device "$@" | diff "$folder/cpu.txt" - >&2
}
bundle=$folder/libchecked.so compare cpu "$@"
[[ $devices == cpu ]] || LD_LIBRARY_PATH=$standin compare cuda "$@"
for bundle in "${folded[@]}"; do
  compare cpu "$@"
  [[ $devices == cpu ]] || LD_LIBRARY_PATH=$standin compare cuda "$@"
done
