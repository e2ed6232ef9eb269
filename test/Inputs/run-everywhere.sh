#!/usr/bin/env bash
# usage: run-everywhere.sh STANDIN_FOLDER FILE [ARGS...]
# Prints what disc-run prints on the CPU. It must print the same in checked mode
# and, if there is one, on the stand-in driver, addresses aside. If DECIMALS is set,
# only that many digits of a fraction are kept.
set -euo pipefail
standin=$1 file=$2
shift 2
devices=cpu
[[ ! -e $standin/libcuda.so.1 ]] || devices=cpu,cuda
# The lit configuration empties this cache before each run.
folder=$DISC_RAL_CACHE_DIR/everywhere/$(cat "$file" - <<<"$file" | cksum | tr ' ' -)
bundle=$folder/libprogram.so

if [[ ! -e $bundle ]]; then
  # disc-compile verifies after each phase, and disc-opt after every pass.
  disc-opt "$file" --disc-lower-to-llvm="devices=$devices" -o /dev/null
  disc-compile "$file" -o "$folder" --name program --device $devices --vendor-libraries none
  disc-compile "$file" -o "$folder" --name checked --checked
fi
run() {
  disc-run "$bundle" "$@" | sed -E "s/0x[0-9a-f]+/ADDRESS/g${DECIMALS:+; s/(\.[0-9]{$DECIMALS\})[0-9]+/\1/g}"
}
run --device cpu "$@" | tee "$folder/cpu.txt"
bundle=$folder/libchecked.so run --device cpu "$@" | diff "$folder/cpu.txt" - >&2
[[ $devices == cpu ]] ||
  LD_LIBRARY_PATH=$standin run --device cuda "$@" |
  diff "$folder/cpu.txt" - >&2
