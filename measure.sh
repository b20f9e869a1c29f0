#!/usr/bin/env bash
# Runs a script of tools/measure.
set -euo pipefail
# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/.ci/setup.sh"

script=$source_dir/tools/measure/${1:-}.py
if [[ ! -f $script ]]; then
    echo "usage: $0 rates|speed|soak|radar|polarimetric|gpr|hoarau|pazos [ARGS]" >&2
    exit 2
fi
install_packages python3-scipy python3-threadpoolctl libopenblas0-pthread
build
exec "$python" "$script" "${@:2}"
