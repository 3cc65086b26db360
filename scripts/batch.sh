#!/usr/bin/env bash
# Meshes every scan in a folder: batch.sh SCANS MESHES [OPTIONS OF surfrbf reconstruct...]
#
# SCANS/a.laz becomes MESHES/a.laz.ply, with its figures in MESHES/a.laz.json. A scan that has both, newer than
# itself, is skipped, so a stopped batch can be resumed. The status is 0 if every scan has its mesh, 1 if some have
# none, and surfrbf's own if the batch had to stop.
set -u

if [ $# -lt 2 ] || [ ! -d "$1" ] || [ "$1" -ef "$2" ]; then
    echo "usage: $0 SCANS MESHES [OPTIONS...], with two different folders" >&2
    exit 2
fi
scans=$1 meshes=$2
shift 2
mkdir -p "$meshes" || exit 4

made=0 skipped=0 failed=0
for scan in "$scans"/*; do
    [ -f "$scan" ] || continue
    stem=$meshes/${scan##*/}
    if [ "$stem.ply" -nt "$scan" ] && [ "$stem.json" -nt "$scan" ]; then
        skipped=$((skipped + 1))
        continue
    fi
    # On a failure, surfrbf has printed one line with the cause, and has left any old mesh as it was.
    figures=$(surfrbf reconstruct "$scan" -o "$stem.ply" --json --quiet "$@")
    status=$?
    case $status in
        0)
            echo "$figures" >"$stem.json" || exit 4
            made=$((made + 1))
            ;;
        2 | 4 | 130 | 143)  # Bad options, an output that cannot be written, Ctrl-C or SIGTERM: no use going on.
            echo "stopped at $scan" >&2
            exit "$status"
            ;;
        *)  # 3 is a bad input; 1, or 137 from the kernel, may be one too large for memory. The next may be fine.
            echo "no mesh for $scan (status $status)" >&2
            failed=$((failed + 1))
            ;;
    esac
done

echo "$made meshed, $skipped up to date, $failed failed"
[ "$failed" = 0 ]
