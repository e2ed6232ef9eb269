#!/usr/bin/env bash
# usage: qemu-run.sh BUILD_DIR TRIPLE [ARGS...]
# Runs TRIPLE's disc-run under qemu, for scripts that take a command in its place.
exec "qemu-${2%%-*}" -L "/usr/$2" "$1/cross/$2/bin/disc-run" "${@:3}"
