#!/usr/bin/env bash
# usage: pack.sh BUILD_DIR OUT_DIR [RANDOM_PROGRAMS [TINY_BENCHMARKS]]
# Packs the conformance suite into a folder that runs without LLVM, Python or a
# network. docs/conformance.md describes the suite. With TINY_BENCHMARKS, a regular
# expression, the timed benchmark has only the tiny cases that match.
set -euo pipefail

fail() {
  echo "pack.sh: $*" >&2
  exit 1
}

count=${3:-300}
[[ $# == [234] && $count =~ ^[1-9][0-9]*$ ]] ||
  fail "usage: pack.sh BUILD_DIR OUT_DIR [RANDOM_PROGRAMS [TINY_BENCHMARKS]]"
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
programs=(disc-run disc-ral-close-arrays disc-ral-embedding-tests disc-ral-gpu-arch
  disc-ral-gpu-benchmark disc-ral-launch-overhead disc-ral-library-tests disc-ral-ptx-tests)
for file in disc-compile "${programs[@]}"; do
  [[ -x $build/bin/$file ]] || fail "$build/bin/$file is missing; build with the compiler, the tests and the CUDA toolkit"
done
PATH=$build/bin:$(sed -n 's/^config.llvm_tools_dir = "\(.*\)"/\1/p' "$build/test/lit.site.cfg.py"):$PATH

# Only an earlier pack is replaced.
if [[ -e $2/run && -d $2/programs ]]; then
  rm -rf "${2:?}"/{run,bin,bundles,bundles.tar.gz,lib,programs,ptx,standin,timed}
elif [[ -e $2 && -n $(ls -A "$2") ]]; then
  fail "$2 is not empty"
fi
mkdir -p "$2"/{bin,bundles,programs,ptx,standin}
out=$(cd "$2" && pwd)

install -m 755 "$here/run" "$out"
for file in "${programs[@]}"; do
  install -s "$build/bin/$file" "$out/bin"
done
install -s "$build/standin/libcuda.so.1" "$out/standin"
cp "$here"/Programs/*.mlir "$out/programs"
cp "$build"/test/Conformance/Ptx/*.ptx "$out/ptx"

case $(uname -m) in
x86_64) cpu=x86-64-v2 ;;
*) cpu=generic ;;
esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Makes the bundles named $1 from the source $2, whose cases are in the file $3, for
# the architectures that follow.
compile() {
  local name=$1 source=$2 cases=$3 needs arch archs='' device library libraries=''
  device=$(sed -n 's|^// DEVICE: ||p' "$cases")
  needs=$(sed -n 's|^// NEEDS: sm_||p' "$cases")
  for arch in "${@:4}"; do
    ((arch < ${needs:-0})) || archs+=${archs:+,}sm_$arch
  done
  local flags=(-o "$scratch" --name "${name//-/_}" --target-cpu "$cpu" --embed-weights
    --cuda-arch "${archs:-sm_$needs}")
  disc-compile "$source" "${flags[@]}" --device "${device:-cpu,cuda}" --vendor-libraries none
  cp "$scratch/lib${name//-/_}.so" "$out/bundles/$name.so"

  # Only the handlers are packed; the GPU's machine has NVIDIA's libraries.
  for library in $(sed -n 's|^// LIBRARIES: ||p' "$cases" | tr , ' '); do
    [[ -e $build/lib/libdisc_ral_$library.so ]] || continue
    install -D -s -t "$out/lib" "$build/lib/libdisc_ral_$library.so"
    libraries+=${libraries:+,}$library
  done
  [[ -n $libraries ]] || return 0
  disc-compile "$source" "${flags[@]}" --device cuda --vendor-libraries "$libraries"
  cp "$scratch/lib${name//-/_}.so" "$out/bundles/$name.vendor.so"
}

# From the copies, so that no location names the build machine's folders.
cd "$out/programs"
for file in *.mlir; do
  compile "${file%.mlir}" "$file" "$file" 80 90 100
done

# What follows is larger, so later GPUs take its PTX.
cd "$out"
tensors=$here/../Tensor/Inputs
for name in kernels products gpu-memory gpu-products; do
  data=programs/tensor-$name
  [[ $name != products ]] || echo "// LIBRARIES: cublas,cudnn" >"$data.cases"
  [[ $name != gpu-* ]] || echo "// DEVICE: cuda" >"$data.cases"
  python3 -B "$tensors/compare.py" "$tensors/$name.mlir" "$data" --print-cases >>"$data.cases"
  compile "tensor-$name" "$data/program.mlir" "$data.cases" 80
  find "$data" -type f ! -name '*.npy' -delete
done
python3 -B "$here/../Differential/compare.py" --count "$count" --target cuda --pack . \
  -- --target-cpu "$cpu"
python3 -B "$here/../../benchmarks/pack_timed.py" "$build/benchmarks/Gpu/Peers.ptx" timed \
  --tiny="${4:-}" --target-cpu "$cpu"
tar --create --gzip --remove-files --owner=0 --group=0 --file bundles.tar.gz bundles timed

size=$(du -sk --apparent-size "$out" | cut -f1)
((size < 55 * 1024)) || fail "the folder takes $size KiB, over the limit of 55 MiB"
echo "Packed $size KiB into $out"
