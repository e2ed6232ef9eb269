#!/usr/bin/env bash
# Tries both wheels in a Debian root that has Python and nothing else.
#
# usage: bare.sh FOLDER FULL_WHEEL SMALL_WHEEL [torch]
#
# FOLDER keeps the root for the next run. `torch` downloads some gigabytes.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$1 full=$2 small=$3 torch=${4:-}
[[ $torch =~ ^(torch)?$ ]] || { echo "bare.sh: no option '$torch'" >&2 && exit 1; }
(($(id -u) == 0)) || { echo "bare.sh: only root can make and enter a root" >&2 && exit 1; }

if [[ ! -x $root/usr/bin/python3 || -d $root/debootstrap ]]; then
  rm -rf --one-file-system "$root"
  debootstrap --variant=minbase --include=python3,python3-venv \
    "$(source /etc/os-release && echo "$VERSION_CODENAME")" "$root" >/dev/null
fi

# The root gets no network settings, so its packages are fetched out here.
rm -rf "$root/trial"
mkdir -p "$root/trial" "$root/packages"
python3 -m pip download -q -d "$root/packages" "${full}[cuda,onnx${torch:+,torch}]"
rm "$root"/packages/disc_ral-*
cp -r "$full" "$small" "$here/../../docs/examples" "$here"/Inputs/bare* "$root/trial"
unshare --mount-proc="$root/proc" --pid --fork chroot "$root" \
  env -i HOME=/trial PATH=/usr/bin:/bin bash /trial/bare-trial.sh \
  "${full##*/}" "${small##*/}" "$torch"
