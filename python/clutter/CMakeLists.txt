file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(_native MODULE NO_EXTRAS ${binding_sources})
target_link_libraries(_native PRIVATE gnuradio-clutter)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(_native PRIVATE CLUTTER_VERSION="${PROJECT_VERSION}")
# conda-forge's GNU Radio has its own name for pybind11's ABI. A module that uses another
# does not know GNU Radio's block classes, and cannot be imported.
file(READ ${Gnuradio_DIR}/GrPybind.cmake gnuradio_binding_rules)
string(REGEX MATCHALL "PYBIND11_(COMPILER_TYPE|BUILD_ABI)=\"[^\"]*\"" abi_names
             "${gnuradio_binding_rules}")
target_compile_definitions(_native PRIVATE ${abi_names})
target_precompile_headers(_native PRIVATE <Eigen/Core> <gnuradio/sync_block.h> <pybind11/numpy.h>
                          <pybind11/stl.h>)
# Only the functions have loops of their own, and the rest builds much sooner like this.
list(FILTER binding_sources EXCLUDE REGEX "/(functions|conversions|tables)\\.cc$")
set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O1)

# With PYTHONPATH=build/test_modules, `from gnuradio import clutter` works uninstalled.
set(staged ${PROJECT_BINARY_DIR}/test_modules/gnuradio/clutter)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${staged})
file(MAKE_DIRECTORY ${staged})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py py.typed cli)
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${staged}/${module} SYMBOLIC)
endforeach()

# A sanitized module cannot be imported without its sanitizer's runtime.
if(NOT CLUTTER_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
    set(write_stub ${CMAKE_CURRENT_SOURCE_DIR}/bindings/write_stub.py)
    add_custom_command(
        OUTPUT ${staged}/_native.pyi
        COMMAND ${PYTHON_EXECUTABLE} ${write_stub} $<TARGET_FILE:_native> ${staged}/_native.pyi
                $<TARGET_FILE:gnuradio-clutter-core> $<TARGET_FILE:gnuradio-clutter>
        DEPENDS _native ${write_stub})
    add_custom_target(type_stub ALL DEPENDS ${staged}/_native.pyi)
endif()

# A relative path to the libraries lets the prefix be chosen at install time.
set(package ${GR_PYTHON_DIR}/gnuradio/clutter)
foreach(folder package CMAKE_INSTALL_LIBDIR)
    get_filename_component(full_${folder} ${${folder}} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
endforeach()
file(RELATIVE_PATH to_libraries ${full_package} ${full_CMAKE_INSTALL_LIBDIR})
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS _native DESTINATION ${package})
install(FILES py.typed ${staged}/_native.pyi DESTINATION ${package} OPTIONAL)
install(DIRECTORY ./ DESTINATION ${package} FILES_MATCHING PATTERN *.py PATTERN qa EXCLUDE
        PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
