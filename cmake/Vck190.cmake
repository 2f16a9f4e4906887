# The VCK190's driver, emulator and server. They link no outside library but XRT, so that they also cross-build on their
# own. Asio and CLI11 are only headers.

find_package(Threads REQUIRED)

# Of the other layers they may include only headers that need no linking.
add_library(beambench_vck190_common INTERFACE)
beambench_offer(beambench_vck190_common INTERFACE drivers/module.hpp drivers/wire engine/parallel.hpp)
target_include_directories(beambench_vck190_common INTERFACE ${PROJECT_SOURCE_DIR}/engine/include)
target_link_libraries(beambench_vck190_common INTERFACE Threads::Threads)

# A cross compiler must not see the rest of the host's /usr/include, so it gets links to these two libraries alone.
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(header_libraries ${ASIO_INCLUDE_DIR} ${CLI11_INCLUDE_DIR})
if(CMAKE_CROSSCOMPILING)
    set(header_libraries ${PROJECT_BINARY_DIR}/header_libraries)
    file(MAKE_DIRECTORY ${header_libraries})
    file(CREATE_LINK ${ASIO_INCLUDE_DIR}/asio ${header_libraries}/asio SYMBOLIC)
    file(CREATE_LINK ${CLI11_INCLUDE_DIR}/CLI ${header_libraries}/CLI SYMBOLIC)
endif()

beambench_layer(sockets drivers/net drivers/net/socket.cpp)
target_include_directories(beambench_sockets SYSTEM PRIVATE ${header_libraries})
target_compile_definitions(beambench_sockets PRIVATE ASIO_NO_DEPRECATED)
target_link_libraries(beambench_sockets PRIVATE beambench_vck190_common)

set(vck190_kernels stage1.cpp stage2.cpp stage3.cpp stage4.cpp stage5.cpp)
list(TRANSFORM vck190_kernels PREPEND ${PROJECT_SOURCE_DIR}/boards/vck190/kernels/)
beambench_layer(vck190_emulator boards/vck190 ${vck190_kernels}
    boards/vck190/emulator/array.cpp
    boards/vck190/emulator/faults.cpp
    boards/vck190/emulator/group.cpp
    boards/vck190/emulator/pipeline.cpp
    boards/vck190/emulator/tile.cpp)
target_link_libraries(beambench_vck190_emulator PUBLIC beambench_vck190_common)
# This lets the compiler take a tile's eight lanes at once.
set_source_files_properties(boards/vck190/emulator/tile.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

beambench_layer(vck190_driver drivers/vck190
    drivers/vck190/board.cpp
    drivers/vck190/driver.cpp
    drivers/vck190/link_client.cpp
    drivers/vck190/link_server.cpp
    drivers/vck190/self_test.cpp)
target_link_libraries(beambench_vck190_driver PUBLIC beambench_sockets beambench_vck190_common PRIVATE ${CMAKE_DL_LIBS})

add_executable(beambench-vck190-server bench/board_server/main.cpp)
target_include_directories(beambench-vck190-server SYSTEM PRIVATE ${header_libraries})
# It only reads the arguments, and CLI11 takes long to optimise.
target_compile_options(beambench-vck190-server PRIVATE -O0)
target_link_libraries(beambench-vck190-server PRIVATE beambench_vck190_driver beambench_vck190_emulator)

# Debian's xrt.pc has a wrong prefix.
if(BEAMBENCH_XRT)
    find_library(XRT_LIBRARY xrt_coreutil HINTS $ENV{XILINX_XRT}/lib /opt/xilinx/xrt/lib)
    find_library(UUID_LIBRARY uuid)
    find_path(XRT_INCLUDE_DIR xrt/xrt_graph.h HINTS $ENV{XILINX_XRT}/include /opt/xilinx/xrt/include PATH_SUFFIXES xrt)
endif()
if(BEAMBENCH_XRT AND XRT_LIBRARY AND UUID_LIBRARY AND XRT_INCLUDE_DIR)
    add_library(beambench_xrt MODULE drivers/vck190/xrt_device.cpp)
    set_target_properties(beambench_xrt PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    beambench_offer(beambench_xrt PRIVATE drivers/vck190)
    target_include_directories(beambench_xrt SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
    target_link_libraries(beambench_xrt PRIVATE beambench_vck190_common ${XRT_LIBRARY} ${UUID_LIBRARY})
    add_dependencies(beambench_vck190_driver beambench_xrt)
    if(NOT CMAKE_CROSSCOMPILING)
        # XRT looks for its other libraries in $XILINX_XRT/lib, which is not where Debian has them.
        cmake_path(GET XRT_LIBRARY PARENT_PATH xrt_libraries)
        file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/xrt)
        file(CREATE_LINK ${xrt_libraries} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/xrt/lib SYMBOLIC)
    endif()
else()
    message(STATUS "Building without XRT. To drive a VCK190 from this machine itself, install libxrt-dev and uuid-dev.")
endif()

find_program(VITIS_COMPILER v++ HINTS $ENV{XILINX_VITIS}/bin)
find_program(VITIS_AIE_COMPILER aiecompiler HINTS $ENV{XILINX_VITIS}/aietools/bin)
if(VITIS_COMPILER AND VITIS_AIE_COMPILER AND NOT CMAKE_CROSSCOMPILING)
    add_custom_target(vck190
        COMMAND ${CMAKE_COMMAND} -E env BEAMBENCH_BUILD=${PROJECT_BINARY_DIR}
            ${PROJECT_SOURCE_DIR}/boards/vck190/bring-up simulate size link
        DEPENDS beambench-vck190-server
        USES_TERMINAL)
endif()
