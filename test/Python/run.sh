#!/usr/bin/env bash
# Builds the wheels from a finished build folder, and tries them as a user would.
#
# usage: run.sh BUILD extension          add the extension to BUILD
#        run.sh BUILD wheel [runtime]    build a wheel if it is stale, and print its path
#        run.sh BUILD test [ARGS...]     run pytest on them, in a fresh environment
#        run.sh BUILD with-peers ARGS... run python with one and the benchmark's peers
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(cd "$1" && pwd)
command=$2
shift 2
tools=${XDG_CACHE_HOME:-$HOME/.cache}/disc-ral/tools
python=$tools/venv/bin/python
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

build_extension() {
  # NumPy's stubs serve mypy there too.
  provide "$tools/venv" 'scikit-build-core>=1.2' 'nanobind>=3.1,<4' 'numpy>=2' \
    'apache-tvm-ffi>=0.1.16' 'jaxlib>=0.6' 'patchelf>=0.17' uv
  [[ $(cached DISC_RAL_BUILD_PYTHON) == ON && $(cached Python_EXECUTABLE) == "$python" ]] ||
    cmake -B "$build" -S "$root" --log-level=WARNING -DDISC_RAL_BUILD_PYTHON=ON \
      -DPython_EXECUTABLE="$python" >&2
  CCACHE_BASEDIR=$root cmake --build "$build" -j "$(nproc)" --target DiscRalPython >&2
}

# Changes whenever something that goes into a wheel does.
describe_inputs() {
  cd "$root"
  find CMakeLists.txt README.md pyproject.toml cmake include python test/Python/run.sh \
    "$build"/bin/disc-{run,compile,opt} "$build"/lib/libdisc_ral* "$build"/standin \
    "$build"/python/disc_ral/_native* "$build"/CMakeCache.txt \
    -name __pycache__ -prune -o -type f -printf '%p %s %T@\n' 2>/dev/null | sort || true
}

# Prints the path of the wheel $1, which is `full` or `runtime`.
build_wheel() {
  local work=$build/wheel/$1 name inputs options=()
  local settings=(cmake.source-dir=cmake/wheel install.components=wheel
    cmake.define.DISC_RAL_PREBUILT="$build")
  inputs=$(describe_inputs)
  if [[ ! -e $work/inputs || $(<"$work/inputs") != "$inputs" ]]; then
    [[ $1 == full ]] || settings+=(cmake.define.DISC_RAL_BUILD_COMPILER=OFF)
    # test_wheels.py checks that the tag is true. Without lld, LLVM stays outside.
    [[ $1 == full && ! -x $(cached DISC_RAL_LLD) ]] ||
      settings+=(wheel.tags="$("$python" -c 'import platform, sys
print("cp{0}{1}-cp{0}{1}{abi}-manylinux_{2}_{3}".format(*sys.version_info[:2],
  platform.libc_ver()[1].replace(".", "_"), platform.machine(), abi=sys.abiflags))')")
    for name in "${settings[@]}"; do
      options+=(--config-settings "$name")
    done
    rm -rf "$work"
    "$python" -B -m pip wheel -q --no-deps --no-build-isolation "${options[@]}" \
      -w "$work" "$root" >&2
    echo "$inputs" >"$work/inputs"
  fi
  echo "$work"/*.whl
}

shopt -s inherit_errexit
export PYTHONDONTWRITEBYTECODE=1
build_extension
case $command in
extension) ;;
wheel)
  [[ ${1:-runtime} == runtime ]] || { echo "run.sh: no wheel '$1'" >&2 && exit 1; }
  build_wheel "${1:-full}"
  ;;
test)
  DISC_RAL_WHEEL=$(build_wheel full)
  DISC_RAL_RUNTIME_WHEEL=$(build_wheel runtime)
  export DISC_RAL_WHEEL DISC_RAL_RUNTIME_WHEEL
  unset PYTHONDONTWRITEBYTECODE
  fresh=$(mktemp -d)
  trap 'rm -rf "$fresh"' EXIT
  python3 -m venv --without-pip "$fresh/venv"
  "$tools/venv/bin/uv" pip install -q --python "$fresh/venv/bin/python" \
    "${DISC_RAL_WHEEL}[cuda]" -r "$root/test/Python/requirements.txt" >&2
  cd "$fresh"
  DISC_RAL_STANDIN=$build/standin PYTHONPYCACHEPREFIX=$fresh/pycache \
    venv/bin/python -m pytest -q -p no:cacheprovider "$root/test/Python" "$@"
  ;;
with-peers)
  wheel=$(build_wheel full)
  provide "$tools/python-peers" apache-tvm-ffi iree-base-{compiler,runtime} "$wheel"
  provide "$tools/python-peers" --force-reinstall --no-deps "$wheel"
  "$tools/python-peers/bin/python" -B "$@"
  ;;
*)
  echo "run.sh: no command '$command'" >&2
  exit 1
  ;;
esac
