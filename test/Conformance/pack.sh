#!/usr/bin/env bash
# usage: pack.sh BUILD_DIR OUT_DIR
# Packs the conformance suite into a folder that runs without LLVM, Python or a
# network. docs/cuda.md describes the suite.
set -euo pipefail

fail() {
  echo "pack.sh: $*" >&2
  exit 1
}

(($# == 2)) || fail "usage: pack.sh BUILD_DIR OUT_DIR"
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
programs=(disc-run disc-ral-embedding-tests disc-ral-gpu-arch disc-ral-launch-overhead)
for file in disc-compile "${programs[@]}"; do
  [[ -x $build/bin/$file ]] || fail "$build/bin/$file is missing; build with the compiler, the tests and the CUDA toolkit"
done

# Only an earlier pack is replaced.
if [[ -e $2/run && -d $2/bundles ]]; then
  rm -rf "${2:?}"/{run,bin,bundles,lib,programs,standin}
elif [[ -e $2 && -n $(ls -A "$2") ]]; then
  fail "$2 is not empty"
fi
mkdir -p "$2"/{bin,bundles,programs,standin}
out=$(cd "$2" && pwd)

install -m 755 "$here/run" "$out"
for file in "${programs[@]}"; do
  install -s "$build/bin/$file" "$out/bin"
done
install -s "$build/standin/libcuda.so.1" "$out/standin"
cp "$here"/Programs/*.mlir "$out/programs"

case $(uname -m) in
x86_64) cpu=x86-64-v2 ;;
*) cpu=generic ;;
esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# From the copies, so that no location names the build machine's folders.
cd "$out/programs"
for file in *.mlir; do
  name=${file%.mlir}
  needs=$(sed -n 's|^// NEEDS: sm_||p' "$file")
  archs=
  for arch in 80 90 100; do
    ((arch < ${needs:-0})) || archs+=${archs:+,}sm_$arch
  done
  "$build/bin/disc-compile" "$file" -o "$scratch" --name "${name//-/_}" \
    --device cpu,cuda --target-cpu $cpu --cuda-arch "${archs:-sm_$needs}" \
    --vendor-libraries none
  cp "$scratch/lib${name//-/_}.so" "$out/bundles/$name.so"

  # Only the handlers are packed; the GPU's machine has NVIDIA's libraries.
  libraries=
  for library in $(sed -n 's|^// LIBRARIES: ||p' "$file" | tr , ' '); do
    [[ -e $build/lib/libdisc_ral_$library.so ]] || continue
    install -D -s -t "$out/lib" "$build/lib/libdisc_ral_$library.so"
    libraries+=${libraries:+,}$library
  done
  [[ -n $libraries ]] || continue
  "$build/bin/disc-compile" "$file" -o "$scratch" --name vendor --device cuda \
    --target-cpu $cpu --cuda-arch "$archs" --vendor-libraries "$libraries"
  cp "$scratch/libvendor.so" "$out/bundles/$name.vendor.so"
done

size=$(du -sk --apparent-size "$out" | cut -f1)
((size < 40 * 1024)) || fail "the folder takes $size KiB, over the limit of 40 MiB"
echo "Packed $size KiB into $out"
