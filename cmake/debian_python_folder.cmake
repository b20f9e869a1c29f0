# Under /usr, Debian's Python reads only lib/python3/dist-packages. The usual folders are
# just as deep, so the bindings' relative path to the libraries survives the move.
set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
if(NOT CPACK_CLUTTER_PYTHON_DIR MATCHES "^(lib/[^/]+)/[^/]+$")
    message(FATAL_ERROR "GR_PYTHON_DIR is ${CPACK_CLUTTER_PYTHON_DIR}, but for a .deb must be "
                        "like lib/python3/dist-packages")
endif()
file(RENAME ${prefix}/${CPACK_CLUTTER_PYTHON_DIR} ${prefix}/packages)
file(REMOVE_RECURSE ${prefix}/${CMAKE_MATCH_1})
file(MAKE_DIRECTORY ${prefix}/lib/python3)
file(RENAME ${prefix}/packages ${prefix}/lib/python3/dist-packages)
