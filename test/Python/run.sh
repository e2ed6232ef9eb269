#!/usr/bin/env bash
# Builds the wheel from a finished build folder, and tries it as a user would.
#
# usage: run.sh BUILD wheel              build it, into BUILD/wheel/dist
#        run.sh BUILD test [ARGS...]     run pytest on it, in a fresh environment
#        run.sh BUILD lint               run clang-tidy on the extension
#        run.sh BUILD with-peers ARGS... run python with it and the benchmark's peers
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(cd "$1" && pwd)
command=$2
shift 2
tools=${XDG_CACHE_HOME:-$HOME/.cache}/disc-ral/tools
work=$build/wheel
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH

# Makes the environment $1 if it is missing, and installs the rest there.
provide() {
  [[ -x $1/bin/pip ]] || python3 -m venv "$1"
  "$1/bin/pip" install -q --no-compile "${@:2}" >&2
}

cached() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

# Only the extension and the runtime inside it are compiled; the rest is BUILD's.
build_wheel() {
  local name options=()
  # NumPy's stubs serve mypy there too.
  provide "$tools/venv" 'scikit-build-core>=1.2' 'nanobind>=3.1,<4' 'numpy>=2' \
    'apache-tvm-ffi>=0.1.16' 'jaxlib>=0.6'
  for name in CMAKE_{C,CXX}_COMPILER CMAKE_CXX_COMPILER_LAUNCHER DISC_RAL_PTXAS; do
    options+=(--config-settings "cmake.define.$name=$(cached "$name")")
  done
  for name in build-dir="$work/cmake" build.targets=DiscRalPython \
    install.components=python cmake.define.DISC_RAL_BUILD_COMPILER=OFF \
    cmake.define.DISC_RAL_PREBUILT="$build"; do
    options+=(--config-settings "$name")
  done
  rm -rf "$work/dist"
  CCACHE_BASEDIR=$root CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} \
    "$tools/venv/bin/pip" wheel -q --no-deps --no-build-isolation "${options[@]}" \
    -w "$work/dist" "$root" >&2
}

build_wheel
wheel=$(echo "$work"/dist/*.whl)
case $command in
wheel) echo "$wheel" ;;
test)
  fresh=$(mktemp -d)
  trap 'rm -rf "$fresh"' EXIT
  provide "$fresh/venv" "$wheel" -r "$root/test/Python/requirements.txt"
  cd "$fresh"
  DISC_RAL_STANDIN=$build/standin PYTHONPYCACHEPREFIX=$fresh/pycache \
    venv/bin/python -m pytest -q -p no:cacheprovider "$root/test/Python" "$@"
  ;;
lint)
  run-clang-tidy-22 -quiet -hide-progress -p "$work/cmake" -j "$(nproc)" \
    -header-filter "python/native/" "^$root/python/"
  ;;
with-peers)
  provide "$tools/python-peers" apache-tvm-ffi iree-base-{compiler,runtime} "$wheel"
  provide "$tools/python-peers" --force-reinstall --no-deps "$wheel"
  "$tools/python-peers/bin/python" -B "$@"
  ;;
*)
  echo "run.sh: no command '$command'" >&2
  exit 1
  ;;
esac
