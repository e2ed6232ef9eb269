#!/usr/bin/env bash
# Makes this folder a checkout that is built, with the ./dev of the first argument.
# Each program that it would run only adds its name and arguments to the file `log`.
# The package $MISSING is not installed, and the user's number is $USER_ID.
set -euo pipefail

mock() {
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/sh\n%s\n' "${2:-echo \"$1 \$*\" >> '$PWD/log'}" >"$1"
  chmod +x "$1"
}

cp "$1" dev
for program in bin/{sudo,apt-get,ninja,cmake,nvdisasm,micromamba} llvm/lit \
  build/bin/disc-{run,ral-unit-tests,ral-compiler-tests} test/{Python,Models,Fuzz}/run.sh \
  bin/{clang++,clang-format,clang-tidy,run-clang-tidy}-22 \
  cache/disc-ral/tools/venv/bin/{ruff,mypy} build/{address,thread}/bin/disc-ral-unit-tests; do
  mock "$program"
done
mock bin/dpkg-query 'test "$3" = "${MISSING:-}" || echo installed'
mock bin/id 'echo "${USER_ID:-1000}"'
mock bin/uname 'echo aarch64'
mkdir -p build/test benchmarks docs include lib python tools unittests
touch build/build.ninja
echo "config.llvm_tools_dir = \"$PWD/llvm\"" >build/test/lit.site.cfg.py
