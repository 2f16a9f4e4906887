find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# beambench_tests(FOLDER SOURCES file... LINK target...) makes the program FOLDER_tests.
function(beambench_tests folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
    list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
    add_executable(${folder}_tests ${arg_SOURCES})
    target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(${folder}_tests PRIVATE BEAMBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Tests are built far more often than they are slow.
    target_compile_options(${folder}_tests PRIVATE -O1)
    target_link_libraries(${folder}_tests PRIVATE ${arg_LINK} GTest::gmock_main)
    gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
        PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
endfunction()

# Links the engine alone, so that it also runs on a GPU host that has nothing else.
beambench_tests(engine
    SOURCES amplitude_test.cpp calo_test.cpp conformance_test.cpp phase_space_test.cpp precession_test.cpp
        pulses_test.cpp t_method_test.cpp
    LINK beambench_engine PkgConfig::hwy)
beambench_tests(drivers SOURCES crate_test.cpp properties_test.cpp wire_test.cpp LINK beambench_bench rapidcheck)
pkg_check_modules(umockdev IMPORTED_TARGET umockdev-1.0 gobject-2.0)
# ThreadSanitizer cannot see GLib's locks.
if(umockdev_FOUND AND NOT BEAMBENCH_SANITIZE STREQUAL thread)
    add_executable(usb_tests drivers/usb_test.cpp)
    target_link_libraries(usb_tests PRIVATE beambench_bench PkgConfig::umockdev GTest::gmock_main)
    add_test(NAME Usb COMMAND usb_tests)
    set_tests_properties(Usb PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED"
        ENVIRONMENT "LD_PRELOAD=libumockdev-preload.so.0;ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0")
else()
    add_test(NAME Usb COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no umockdev")
    set_tests_properties(Usb PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()
beambench_tests(boards SOURCES beam_test.cpp crate_model_test.cpp LINK beambench_bench)
beambench_tests(db SOURCES database_test.cpp export_test.cpp formats_test.cpp properties_test.cpp
    LINK beambench_bench PkgConfig::hdf5 rapidcheck ZLIB::ZLIB)
beambench_tests(bench
    SOURCES amplitudes_test.cpp cli_test.cpp faults_test.cpp instruments_test.cpp parts_test.cpp precession_test.cpp
        procedures_test.cpp pulses_test.cpp records_test.cpp run_test.cpp
    LINK beambench_bench nlohmann_json::nlohmann_json)
add_dependencies(bench_tests beambench)
target_compile_definitions(bench_tests PRIVATE BEAMBENCH_PROGRAM="$<TARGET_FILE:beambench>")
if(BEAMBENCH_HAVE_GUI)
    beambench_tests(gui SOURCES main_window_test.cpp LINK beambench_gui Qt6::Test)
else()
    add_test(NAME Window COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no Qt")
    set_tests_properties(Window PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()
