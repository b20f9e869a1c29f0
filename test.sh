#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs every test. Arguments go to pytest.
# Tests on recordings run when CLUTTER_DATA_DIR names their folder.
set -euo pipefail
# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/.ci/setup.sh"

install_test_packages
build -DCLUTTER_BUILD_TESTS=ON
if [[ -d ${CLUTTER_DATA_DIR:-} ]]; then
    CLUTTER_DATA_DIR=$(realpath "$CLUTTER_DATA_DIR")
fi
ctest --test-dir "$build_dir" --output-on-failure
cd "$source_dir"
# From version 8, pytest would import the package's source folder, which has no bindings.
exec "$python" -m pytest --confcutdir python/clutter/qa "$@"
