#!/bin/sh
# The real ptxas, describing itself as one from CUDA 12.3.
case $1 in
--list-version) printf '7.8\n8.0\n8.3\n' ;;
--help) echo "Allowed values for this option: 'sm_80','sm_90','sm_90a'." ;;
*) exec "$CUDA_ROOT/bin/ptxas" "$@" ;;
esac
