#!/usr/bin/env bash
# Runs models through the package's wheel, in an environment with their frameworks.
#
# usage: run.sh BUILD test [ARGS...]      run pytest; --published adds the large models
#        run.sh BUILD ops NAME [ARGS...]  run ops_NAME.py
#        run.sh BUILD with-peers ARGS...  run python, with the benchmark's peers too
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(cd "$1" && pwd)
command=$2
shift 2
venv=${XDG_CACHE_HOME:-$HOME/.cache}/disc-ral/tools/models
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

# PyPI's PyTorch brings 6 GB of CUDA libraries, so conda-forge's CPU build comes first.
create() {
  local version
  echo "installing into $venv: PyTorch, ONNX and torch-mlir" >&2
  rm -rf "$venv"
  version=$(python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  if ! command -v micromamba >/dev/null ||
    ! micromamba create -q -y -p "$venv" -c conda-forge \
      "python=$version" pip 'pytorch=2.13.*=cpu_mkl*' >&2; then
    rm -rf "$venv"
    python3 -m venv "$venv"
  fi
  "$venv/bin/python" -m pip install -q --disable-pip-version-check \
    --root-user-action=ignore uv >&2
}

provide() {
  [[ -x $venv/bin/uv ]] || create
  "$venv/bin/uv" pip install -q --python "$venv/bin/python" "$@" >&2
}

wheel=$("$here/../Python/run.sh" "$build" wheel)
provide -r "$here/requirements.txt" --reinstall-package disc-ral "${wheel}[onnx,torch]"
export DISC_RAL_STANDIN=$build/standin PATH=$venv/bin:$PATH PYTHONPYCACHEPREFIX=$venv/pycache
case $command in
test) python -m pytest -q -p no:cacheprovider "$here" "$@" ;;
ops) python "$here/ops_$1.py" "${@:2}" ;;
with-peers)
  provide iree-base-{compiler,runtime} onnxscript
  python "$@"
  ;;
*)
  echo "run.sh: no command '$command'" >&2
  exit 1
  ;;
esac
