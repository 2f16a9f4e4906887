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
    gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

# Links the engine alone, so that it also runs on a GPU host that has nothing else.
beambench_tests(engine SOURCES calo_test.cpp conformance_test.cpp LINK beambench_engine PkgConfig::hwy)
