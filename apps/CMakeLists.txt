# The script names GNU Radio's own Python, which need not be the first on PATH.
configure_file(gr_clutter.in ${PROJECT_BINARY_DIR}/bin/gr_clutter @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/gr_clutter TYPE BIN)
