#!/bin/sh
# Links. If the file `fatal` is there, it cuts its output short, and kills its
# caller and the process whose number is in the file `pid`.
"$REAL_CC" "$@" || exit
[ -e fatal ] || exit 0
for argument; do
  [ "$previous" != -o ] || truncate -s 5000 "$argument"
  previous=$argument
done
kill -KILL "$(cat pid)" $PPID
