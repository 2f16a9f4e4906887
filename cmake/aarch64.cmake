# Debian's cross compiler, for the VCK190's Arm cores. BEAMBENCH_SYSROOT in the environment names the board's own files,
# with their XRT; without it the server gets only the emulator.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
if(NOT DEFINED ENV{CXX})
    set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
endif()
if(DEFINED ENV{BEAMBENCH_SYSROOT})
    set(CMAKE_SYSROOT $ENV{BEAMBENCH_SYSROOT})
else()
    set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu)
endif()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
