#!/usr/bin/env bash
# Stands for a disc-compile with a fault: it forgets every barrier.
sed /gpu.barrier/d "$1" | "$REAL_COMPILER" - --name program "${@:2}"
