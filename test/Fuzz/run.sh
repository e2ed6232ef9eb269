#!/usr/bin/env bash
# usage: run.sh BUILD [SECONDS [TARGET...]]
# Fuzzes each target for SECONDS, on a corpus that grows from run to run. With
# no SECONDS, it tries a fixed number of inputs from the seeds alone.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
fuzzer=$1/bin/disc-ral-fuzz
work=$1/fuzz
seconds=${2:-}
targets=("${@:3}")
if [[ ! $seconds =~ ^([1-9][0-9]*)?$ ]]; then
  echo "dev: the seconds must be a positive integer, not '$seconds'" >&2
  exit 1
fi
((${#targets[@]})) || mapfile -t targets < <("$fuzzer" --list)

status=0
for target in "${targets[@]}"; do
  corpus=$work/$target
  limit=(-max_total_time="$seconds")
  if [[ -z $seconds ]]; then
    corpus=$work/quick
    limit=(-seed=1 -runs=3000)
    rm -rf "$corpus"
  fi
  mkdir -p "$corpus"
  if UBSAN_OPTIONS=print_stacktrace=1 "$fuzzer" --target="$target" --seeds="$corpus" \
    "$corpus" "${limit[@]}" -dict="$here/words.dict" -timeout=20 -malloc_limit_mb=256 \
    -artifact_prefix="$work/$target-" 2>"$work/$target.log"; then
    echo "$target: $(tail -n 1 "$work/$target.log")"
  else
    grep -v '^#[0-9]*\s' "$work/$target.log" >&2
    echo "$target: failed; to repeat it: $fuzzer --target=$target FILE" >&2
    status=1
  fi
done
exit $status
