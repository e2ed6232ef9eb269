#!/usr/bin/env bash
# usage: on-cpu.sh FOLDER RUNNER [DISC_COMPILE_FLAGS...]
# Compiles the programs into FOLDER with those flags, and runs their cases on the
# CPU device. RUNNER is the command that stands for disc-run.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder=$1 runner=$2
shift 2
mkdir -p "$folder"/{bundles,programs}
cp "$here/run" "$folder"
cp "$here"/Programs/*.mlir "$folder/programs"
for file in "$here"/Programs/*.mlir; do
  ! grep -qx '// DEVICE: cuda' "$file" || continue
  name=$(basename "$file" .mlir)
  disc-compile "$file" -o "$folder/bundles" --name "$name" "$@"
  mv "$folder/bundles/lib$name.so" "$folder/bundles/$name.so"
done
DISC_RUN=$runner exec "$folder/run" cpu
