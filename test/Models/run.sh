#!/usr/bin/env bash
# Runs models through the package's wheel, in an environment with their frameworks.
#
# usage: run.sh BUILD test [ARGS...]      run pytest; --published adds the large models
#        run.sh BUILD with-peers ARGS...  run python, with the benchmark's peers too
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(cd "$1" && pwd)
command=$2
shift 2
venv=${XDG_CACHE_HOME:-$HOME/.cache}/disc-ral/tools/models
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

# PyTorch's wheels are 6 GB, which uv unpacks several times as fast as pip.
provide() {
  if [[ ! -x $venv/bin/uv ]]; then
    echo "installing with pip, into $venv: PyTorch, ONNX and torch-mlir" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check uv >&2
  fi
  "$venv/bin/uv" pip install -q --python "$venv/bin/python" "$@" >&2
}

wheel=$("$here/../Python/run.sh" "$build" wheel)
provide -r "$here/requirements.txt" --reinstall-package disc-ral "${wheel}[onnx,torch]"
export PATH=$venv/bin:$PATH PYTHONPYCACHEPREFIX=$venv/pycache
case $command in
test) python -m pytest -q -p no:cacheprovider "$here" "$@" ;;
with-peers)
  provide iree-base-{compiler,runtime} onnxscript
  python "$@"
  ;;
*)
  echo "run.sh: no command '$command'" >&2
  exit 1
  ;;
esac
