find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# beambench_tests(NAME FILES pattern... [EXCEPT pattern...] LINK target...) makes the program NAME_tests.
function(beambench_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;EXCEPT;LINK")
    file(GLOB sources CONFIGURE_DEPENDS ${arg_FILES})
    if(arg_EXCEPT)
        file(GLOB others CONFIGURE_DEPENDS ${arg_EXCEPT})
        list(REMOVE_ITEM sources ${others})
    endif()
    add_executable(${name}_tests ${sources})
    beambench_compile_in_units(${name}_tests)
    target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name}_tests PRIVATE BEAMBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Tests are built far more often than they are slow.
    target_compile_options(${name}_tests PRIVATE -O1)
    target_link_libraries(${name}_tests PRIVATE ${arg_LINK} GTest::gmock_main)
    gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
        PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300"
        ENVIRONMENT_MODIFICATION XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/cache)
endfunction()

# Links the engine alone, so that it also runs on a GPU host that has nothing else.
beambench_tests(engine FILES engine/*.cpp
    LINK beambench_engine PkgConfig::gsl PkgConfig::hwy)
beambench_tests(umami FILES umami/*.cpp LINK beambench_db ${CMAKE_DL_LIBS})
add_dependencies(umami_tests ${BEAMBENCH_UMAMI_LIBRARIES})
beambench_tests(drivers FILES drivers/*.cpp EXCEPT drivers/usb_test.cpp drivers/xrt_test.cpp
    LINK beambench_bench rapidcheck)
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
beambench_tests(boards FILES boards/*_test.cpp LINK beambench_bench)

if(TARGET beambench_xrt)
    add_executable(xrt_tests drivers/xrt_test.cpp drivers/xrt/board_behind_xrt.cpp)
    # The module's calls of XRT must find the program's own definitions first.
    set_target_properties(xrt_tests PROPERTIES ENABLE_EXPORTS ON)
    target_include_directories(xrt_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_include_directories(xrt_tests SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
    target_compile_definitions(xrt_tests PRIVATE BEAMBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(xrt_tests PRIVATE beambench_db beambench_vck190_driver beambench_vck190_emulator
        ${XRT_LIBRARY} ${UUID_LIBRARY} ${CMAKE_DL_LIBS} GTest::gmock_main)
    gtest_discover_tests(xrt_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
else()
    add_test(NAME Xrt COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no XRT")
    set_tests_properties(Xrt PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()

# What Vitis would compile, against stand-ins for its headers. It has a different C++ for each of the three parts.
add_library(vitis_headers INTERFACE)
beambench_offer(vitis_headers INTERFACE boards/vck190 drivers/wire)
target_include_directories(vitis_headers INTERFACE support/vitis)
foreach(part "kernels;20;${vck190_kernels}" "graph;17;../boards/vck190/graph.cpp"
        "movers;14;../boards/vck190/movers/movers.cpp")
    list(POP_FRONT part name standard)
    add_library(vitis_${name} OBJECT ${part})
    set_target_properties(vitis_${name} PROPERTIES CXX_STANDARD ${standard})
    target_compile_options(vitis_${name} PRIVATE -pedantic-errors)
    target_link_libraries(vitis_${name} PUBLIC vitis_headers)
endforeach()
beambench_tests(vitis FILES boards/vck190/design_test.cpp LINK vitis_kernels vitis_movers beambench_vck190_driver)
add_dependencies(vitis_tests vitis_graph)

add_library(kept_contract OBJECT boards/broken_contract.cpp)
target_link_libraries(kept_contract PRIVATE beambench_vck190_emulator)
foreach(case "WRONG_TOKEN;must read the token" "WRONG_COUNT;must loop as often" "NO_READER;nothing reads")
    list(POP_FRONT case name)
    add_test(NAME Contract.${name} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${name}
        -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/boards/broken_contract.cpp)
    set_tests_properties(Contract.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*cascade contract[^\n]*${case}")
endforeach()

beambench_tests(db FILES db/*.cpp
    LINK beambench_bench LibArchive::LibArchive PkgConfig::hdf5 PkgConfig::lz4 PkgConfig::md rapidcheck ZLIB::ZLIB)
beambench_tests(bench FILES bench/*/*.cpp bench/workloads/*/*.cpp
    EXCEPT bench/beamtime/* bench/digitizers/* bench/histograms/* bench/multicrate/* bench/remote/* bench/workloads/inference/* bench/workloads/vertex/*
    LINK beambench_bench nlohmann_json::nlohmann_json)
add_dependencies(bench_tests beambench-vck190-server)
beambench_tests(inference FILES engine/inference/*.cpp bench/workloads/inference/*.cpp EXCEPT engine/inference/cuda_test.cpp
    LINK beambench_bench nlohmann_json::nlohmann_json onnx_parser PkgConfig::hwy rapidcheck)
if(BEAMBENCH_HAVE_CUDA)
    target_sources(inference_tests PRIVATE engine/inference/cuda_test.cpp)
    target_link_libraries(inference_tests PRIVATE CUDA::cudart_static)
endif()
beambench_tests(vertex FILES engine/vertex/*.cpp bench/workloads/vertex/*.cpp LINK beambench_bench nlohmann_json::nlohmann_json rapidcheck)
beambench_tests(events FILES db/events/*.cpp
    LINK beambench_bench nlohmann_json::nlohmann_json onnx_parser)
beambench_tests(network FILES bench/multicrate/*.cpp bench/remote/*.cpp
    LINK beambench_bench nlohmann_json::nlohmann_json rapidcheck ${CMAKE_DL_LIBS})
beambench_tests(binary FILES db/waveforms/*.cpp
    LINK beambench_bench LibArchive::LibArchive nlohmann_json::nlohmann_json PkgConfig::lz4 PkgConfig::md rapidcheck ZLIB::ZLIB)
beambench_tests(histogram FILES bench/histograms/*.cpp LINK beambench_bench nlohmann_json::nlohmann_json rapidcheck)
beambench_tests(beamtime FILES bench/beamtime/*.cpp LINK beambench_bench nlohmann_json::nlohmann_json rapidcheck)
beambench_tests(digitizer FILES bench/digitizers/*.cpp LINK beambench_bench nlohmann_json::nlohmann_json rapidcheck)
foreach(tests beamtime_tests bench_tests binary_tests digitizer_tests events_tests histogram_tests network_tests inference_tests vertex_tests)
    add_dependencies(${tests} beambench)
    target_compile_definitions(${tests} PRIVATE BEAMBENCH_PROGRAM="$<TARGET_FILE:beambench>")
endforeach()
beambench_tests(text FILES db/io/*.cpp
    LINK beambench_bench nlohmann_json::nlohmann_json rapidcheck)
add_dependencies(text_tests beambench)
target_compile_definitions(text_tests PRIVATE BEAMBENCH_PROGRAM="$<TARGET_FILE:beambench>")
if(BEAMBENCH_HAVE_GUI)
    beambench_tests(gui FILES gui/*.cpp LINK beambench_window nlohmann_json::nlohmann_json Qt6::Test)
    add_dependencies(gui_tests beambench)
    target_compile_definitions(gui_tests PRIVATE BEAMBENCH_PROGRAM="$<TARGET_FILE:beambench>")
    add_dependencies(network_tests beambench-gui)
else()
    add_test(NAME Window COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no Qt")
    set_tests_properties(Window PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()

if(BEAMBENCH_HAVE_PYTHON)
    file(GLOB scripts CONFIGURE_DEPENDS python/test_*.py)
    foreach(script IN LISTS scripts)
        string(REGEX REPLACE ".*/test_(.*)[.]py" "Python.\\1" name ${script})
        add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run ${PROJECT_BINARY_DIR} ${script})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
else()
    add_test(NAME Python COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no Python package")
    set_tests_properties(Python PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()

# A floor sees the headers below it, and neither those above it nor those of any digitizer.
foreach(case "Below;api/status.hpp;RunStatus" "Above;run/run.hpp;run.hpp: No such file|run.hpp' file not found"
        "Digitizer;digitizers/utca/registers.hpp;registers.hpp: No such file|registers.hpp' file not found")
    list(POP_FRONT case name header)
    add_test(NAME Floors.${name} COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -x c++ -E -P
        "-I$<JOIN:$<TARGET_PROPERTY:beambench_pipeline,INCLUDE_DIRECTORIES>,;-I>" -include bench/${header} /dev/null)
    set_tests_properties(Floors.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${case}")
endforeach()
add_subdirectory(toys)

# Ubuntu 22.04's SQLite lacks a function that the queries use.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/old_sqlite/sqlite3.h "#define SQLITE_VERSION \"3.37.2\"\n")
add_test(NAME Configure.RefusesAnOldSqlite COMMAND ${CMAKE_COMMAND} --fresh -G ${CMAKE_GENERATOR} -S ${PROJECT_SOURCE_DIR}
    -B old_sqlite/build -DBEAMBENCH_CUDA=OFF -DSQLite3_INCLUDE_DIR=${CMAKE_CURRENT_BINARY_DIR}/old_sqlite)
set_tests_properties(Configure.RefusesAnOldSqlite PROPERTIES PASS_REGULAR_EXPRESSION "SQLite3: Found unsuitable version")

# Other builds only compile it.
if(BEAMBENCH_SANITIZE MATCHES fuzzer)
    add_executable(fuzz fuzz/fuzz.cpp)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
    add_library(fuzz OBJECT fuzz/fuzz.cpp)
    target_compile_options(fuzz PRIVATE -O0)
endif()
target_include_directories(fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz PRIVATE beambench_bench)

# Each example prints a result that is known beforehand.
foreach(case "islands;25 samples from 292" "amplitude;event 0: engine 0.530353, formula 0.530353" "inference;10 20 -> 47"
        "vertex;30 lines meet at x = 0.100, y = -0.200, z = 12.500 mm")
    list(POP_FRONT case name)
    add_executable(${name}_example ../examples/${name}/main.cpp)
    target_link_libraries(${name}_example PRIVATE beambench_engine)
    add_test(NAME Example.${name} COMMAND ${name}_example ${PROJECT_SOURCE_DIR}/examples/inference/model.onnx)
    set_tests_properties(Example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${case}")
endforeach()
if(NOT BEAMBENCH_SANITIZE)
    add_test(NAME Installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/check ${PROJECT_BINARY_DIR})
endif()
