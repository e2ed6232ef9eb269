#!/usr/bin/env bash
# usage: cases.sh FILE COMMAND...
# Runs the command on each case of a conformance program, and compares the output.
set -euo pipefail
diff <(sed -n 's|^// OUT: ||p' "$1") <(sed -n 's|^// CASE: ||p' "$1" | xargs -L1 "${@:2}" || echo failed)
