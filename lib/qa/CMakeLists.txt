find_package(PkgConfig REQUIRED)
pkg_check_modules(cppunit REQUIRED IMPORTED_TARGET cppunit)

file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
add_executable(test_core ${test_sources})
target_link_libraries(test_core PRIVATE clutter-core-objects hwy::hwy PkgConfig::cppunit)
add_test(NAME core COMMAND test_core)

# The Python tests play recordings through GNU Radio's Soapy source with this driver.
pkg_check_modules(soapy IMPORTED_TARGET SoapySDR)
if(soapy_FOUND)
    add_library(replay MODULE soapy/replay.cc)
    target_link_libraries(replay PRIVATE PkgConfig::soapy)
    set_target_properties(replay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/soapy)
endif()
