# Language standards, warnings, sanitizers and the search for nvcc.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Every library can then be linked into a shared one, such as a Python module. Nobody replaces our functions at load
# time, so the compiler may still inline them.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

# `cmake --compile-no-warning-as-error` lifts this for a compiler with newer warnings.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
# Designated initialisers that leave members at their defaults are house style.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wno-missing-field-initializers>")
# One seed must give the same samples on processors with and without fused multiply-add.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With relative paths, one build folder can use what another has compiled.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

if(BEAMBENCH_SANITIZE)
    add_compile_options(-fsanitize=${BEAMBENCH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    # GCC warns that it cannot follow the fences in Asio, on which none of our data rely.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
    # With sanitizers, GCC wrongly finds unset variables in its own std::regex.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${BEAMBENCH_SANITIZE})
endif()

set(BEAMBENCH_HAVE_CUDA OFF)
if(BEAMBENCH_CUDA)
    find_package(CUDAToolkit 12 QUIET)
    if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
        set(BEAMBENCH_HAVE_CUDA ON)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
        # Machine code for Turing, Ampere, Ada (which runs 8.6's) and Hopper. For later GPUs the driver compiles the PTX.
        set(BEAMBENCH_DEFAULT_GPUS "75;80-real;86-real;90")
        set(CMAKE_CUDA_ARCHITECTURES "${BEAMBENCH_DEFAULT_GPUS}" CACHE STRING "")
        enable_language(CUDA)
        # CMake learnt this flag in 3.25.2; Debian 12 has 3.25.1.
        set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
        set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
        set(CMAKE_CUDA_STANDARD 20)
        add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-Wall,-Wextra,-Wconversion>")
    else()
        message(STATUS "Building without CUDA. To get it, install CUDA Toolkit 12 or later from "
                       "https://developer.nvidia.com/cuda-downloads, put nvcc on PATH and configure again.")
    endif()
endif()
