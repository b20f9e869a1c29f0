# `cpack` in the build folder makes a .deb for /usr, whatever prefix was configured.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gr-clutter project")
set(CPACK_PACKAGE_DESCRIPTION
    "Robust covariance estimation, adaptive detection, optimal compression and\n\
sparse reconstruction, for GNU Radio Companion, Python, C++ and the command line.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# The bindings load only into the Python that they were built for.
set(python_series ${PYTHON_VERSION_MAJOR}.${PYTHON_VERSION_MINOR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gnuradio, python3, python${python_series}, python3-numpy, python3-matplotlib, python3-tqdm, \
python3-scipy, python3-h5py")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gir1.2-gtk-3.0)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-distributed, gnuradio-dev, libeigen3-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/packaging/debian/prerm)

set(CPACK_CLUTTER_PYTHON_DIR ${GR_PYTHON_DIR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_python_folder.cmake)
include(CPack)
