find_package(PkgConfig REQUIRED)
pkg_check_modules(cppunit REQUIRED IMPORTED_TARGET cppunit)

file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
add_executable(test_core ${test_sources})
target_link_libraries(test_core PRIVATE clutter-core-objects hwy::hwy PkgConfig::cppunit)
add_test(NAME core COMMAND test_core)
