#!/usr/bin/env bash
# usage: run-on.sh CROSS_BUILDS TRIPLE FILE [COMPILE FLAGS] [-- RUN FLAGS]
#
# Compiles FILE for TRIPLE, unless it is a bundle, and runs it under qemu, whose
# CPU is $QEMU_CPU.
set -euo pipefail

builds=$1 triple=$2 file=$3
shift 3
flags=()
while (($#)) && [[ $1 != -- ]]; do
  flags+=("$1")
  shift
done
shift || true

if [[ $file != *.so ]]; then
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  disc-compile "$file" -o "$folder" --name program --target-triple "$triple" "${flags[@]}"
  file=$folder/libprogram.so
fi
"qemu-${triple%%-*}" -L "/usr/$triple" "$builds/$triple/bin/disc-run" "$file" "$@"
