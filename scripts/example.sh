#!/bin/sh
# Sets everything up, then optimizes, compiles, verifies and times a network.
# usage: scripts/example.sh [MODEL] [options of `tensormorph example`]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/tensormorph" example "$@"
