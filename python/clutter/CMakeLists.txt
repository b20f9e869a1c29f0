file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(_native MODULE NO_EXTRAS ${binding_sources})
target_link_libraries(_native PRIVATE gnuradio-clutter)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(_native PRIVATE CLUTTER_VERSION="${PROJECT_VERSION}")
target_precompile_headers(_native PRIVATE <Eigen/Core> <pybind11/numpy.h> <pybind11/stl.h>)

# With PYTHONPATH=build/test_modules, `from gnuradio import clutter` works uninstalled.
set(staged ${PROJECT_BINARY_DIR}/test_modules/gnuradio/clutter)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${staged})
file(MAKE_DIRECTORY ${staged})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py cli)
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${staged}/${module} SYMBOLIC)
endforeach()

# A relative path to the libraries lets the prefix be chosen at install time.
set(package ${GR_PYTHON_DIR}/gnuradio/clutter)
foreach(folder package CMAKE_INSTALL_LIBDIR)
    get_filename_component(full_${folder} ${${folder}} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
endforeach()
file(RELATIVE_PATH to_libraries ${full_package} ${full_CMAKE_INSTALL_LIBDIR})
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS _native DESTINATION ${package})
install(DIRECTORY ./ DESTINATION ${package} FILES_MATCHING PATTERN *.py PATTERN qa EXCLUDE
        PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
