#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs `gr_clutter ARGS`.
set -euo pipefail
# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/.ci/setup.sh"

build
exec "$build_dir/bin/gr_clutter" "$@"
