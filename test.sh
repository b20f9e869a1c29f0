#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs every test. Arguments go to pytest.
# Tests on recordings run when CLUTTER_DATA_DIR names their folder.
set -euo pipefail
# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/.ci/setup.sh"

install_packages libcppunit-dev pkg-config python3-pytest python3-pytest-timeout python3-scipy
install_packages python3-distributed mypy dpkg-dev file
cmake_option=-DCLUTTER_BUILD_TESTS=ON build
if [[ -d ${CLUTTER_DATA_DIR:-} ]]; then
    CLUTTER_DATA_DIR=$(realpath "$CLUTTER_DATA_DIR")
fi
ctest --test-dir "$build_dir" --output-on-failure
cd "$source_dir"
exec "$python" -m pytest "$@"
