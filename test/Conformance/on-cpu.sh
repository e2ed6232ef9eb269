#!/usr/bin/env bash
# usage: on-cpu.sh FOLDER RUNNER [DISC_COMPILE_FLAGS...]
# Compiles the programs into FOLDER with those flags, and runs their cases on the
# CPU device. RUNNER is the command that stands for disc-run.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder=$1 runner=$2
shift 2
mkdir -p "$folder"/{bin,bundles,programs}
cp "$here/run" "$folder"
cp "$here"/Programs/*.mlir "$folder/programs"
printf '#!/usr/bin/env bash\nexec %s "$@"\n' "$runner" >"$folder/bin/disc-run"
chmod +x "$folder/bin/disc-run"
for file in "$here"/Programs/*.mlir; do
  name=$(basename "$file" .mlir)
  disc-compile "$file" -o "$folder/bundles" --name "$name" "$@"
  mv "$folder/bundles/lib$name.so" "$folder/bundles/$name.so"
done
exec "$folder/run" cpu
