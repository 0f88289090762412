#!/usr/bin/env bash
# Sets everything up, then optimizes, compiles, verifies and times a network.
# usage: scripts/example.sh [MODEL] [options of `tensormorph example`]
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/..

front_end=()
for argument; do
  case $argument in
  *.tflite) front_end=(--extra=tflite) ;;
  *.onnx) front_end=(--extra=onnx) ;;
  *.pt2 | *.pt) front_end=(--extra=torch) ;;
  esac
done

"$root/scripts/setup.sh" "${front_end[@]}"
exec "$root/.venv/bin/tensormorph" example "$@"
