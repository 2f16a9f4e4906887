beambench_layer(engine engine
    backend.cpp
    gsl_errors.cpp
    amplitude/engine.cpp
    amplitude/phase_space.cpp
    amplitude/plan.cpp
    amplitude/shares.cpp
    amplitude/cpu/cpu_engine.cpp
    amplitude/cpu/kernels.cpp
    amplitude/reference/diagrams.cpp
    amplitude/reference/helicity.cpp
    amplitude/reference/reference_engine.cpp
    calo/engine.cpp
    calo/histogram_ledger.cpp
    calo/plan.cpp
    calo/reference.cpp
    calo/cpu/cpu_engine.cpp
    calo/cpu/kernels.cpp
    calo/cpu/scanner.cpp
    calo/pulses/cluster.cpp
    calo/pulses/curve.cpp
    calo/pulses/host_fit.cpp
    calo/pulses/learn.cpp
    calo/pulses/rules.cpp
    calo/pulses/sag.cpp
    calo/pulses/sag_meter.cpp
    cuda/choice.cpp
    fitting/bumps.cpp
    fitting/distributions.cpp
    fitting/likelihood.cpp
    fitting/line_match.cpp
    fitting/shapes.cpp
    fitting/spectrum_fit.cpp
    inference/engine.cpp
    inference/halves.cpp
    inference/levels.cpp
    inference/model.cpp
    inference/plan.cpp
    inference/program.cpp
    inference/reference.cpp
    inference/rows.cpp
    inference/trial.cpp
    inference/cpu/cpu_engine.cpp
    inference/cpu/kernels.cpp
    inference/cpu/chain.cpp
    inference/cpu/matrix.cpp
    inference/cpu/operation.cpp
    inference/cpu/product.cpp
    inference/cuda/compile_options.cpp
    inference/cuda/chain_code.cpp
    inference/cuda/code.cpp
    inference/cuda/generator.cpp
    inference/cuda/group_code.cpp
    inference/cuda/tile_code.cpp
    inference/onnx/builder.cpp
    inference/onnx/classical.cpp
    inference/onnx/elementwise.cpp
    inference/onnx/indices.cpp
    inference/onnx/layers.cpp
    inference/onnx/lower.cpp
    inference/onnx/parse.cpp
    inference/onnx/pieces.cpp
    inference/onnx/quantised.cpp
    inference/onnx/recurrent.cpp
    inference/onnx/reductions.cpp
    inference/onnx/resize.cpp
    inference/onnx/shapes.cpp
    inference/onnx/site.cpp
    inference/onnx/term.cpp
    inference/onnx/trees.cpp
    inference/onnx/windows.cpp
    peaks/peaks.cpp
    precession/bin_errors.cpp
    precession/fit.cpp
    precession/q_method.cpp
    precession/t_method.cpp
    precession/wiggle.cpp
    signal/statistics.cpp
    vertex/beam.cpp
    vertex/engine.cpp
    vertex/reference.cpp
    vertex/cpu/cpu_engine.cpp)
target_include_directories(beambench_engine PUBLIC include)
target_link_libraries(beambench_engine PUBLIC fmt::fmt Threads::Threads PRIVATE onnx_parser PkgConfig::gsl PkgConfig::hwy)
# The wide vectors that GCC warns of pass only between functions that are inlined.
set_source_files_properties(amplitude/cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-Wno-psabi")
if(BEAMBENCH_SANITIZE OR CMAKE_CXX_FLAGS MATCHES "sanitize|coverage")
    set_source_files_properties(amplitude/cpu/kernels.cpp PROPERTIES COMPILE_DEFINITIONS BEAMBENCH_SANITIZED)
endif()

if(BEAMBENCH_HAVE_CUDA)
    target_sources(beambench_engine PRIVATE
        cuda/device.cpp
        cuda/energy.cpp
        cuda/read_limit.cu
        amplitude/cuda/cuda_engine.cpp
        amplitude/cuda/kernels.cu
        calo/cuda/cuda_engine.cpp
        calo/cuda/islands.cu
        calo/cuda/pulses.cu
        calo/cuda/scan.cu
        inference/cuda/compiler.cpp
        inference/cuda/cuda_engine.cpp
        vertex/cuda/cuda_engine.cpp
        vertex/cuda/kernels.cu
        vertex/cuda/sort.cu)
    set(for_nvrtc chain.hpp layer.hpp numbers.hpp ring.hpp sweeps.hpp tile_inputs.hpp tile_layout.hpp tile_outputs.hpp
        tile_products.hpp tiles.hpp weave.hpp)
    list(TRANSFORM for_nvrtc PREPEND engine/inference/cuda/device/)
    list(PREPEND for_nvrtc engine/inference/function.hpp)
    beambench_embed(beambench_engine ${for_nvrtc})
    # NVRTC takes the headers as two lists in the same order: their names, and their texts.
    set(header_names "")
    set(header_texts "")
    foreach(header IN LISTS for_nvrtc)
        cmake_path(GET header FILENAME name)
        string(APPEND header_names "\"${header}\",\n")
        string(APPEND header_texts "#include \"${name}.inc\"\n,\n")
    endforeach()
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/nvrtc_header_names.inc CONTENT "@header_names@" @ONLY)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/nvrtc_header_texts.inc CONTENT "@header_texts@" @ONLY)
    set_source_files_properties(inference/cuda/compiler.cpp PROPERTIES
        COMPILE_DEFINITIONS BEAMBENCH_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
    # Without fused multiply-adds the pulse fit and the vertexer round as on the CPU.
    set_property(SOURCE calo/cuda/pulses.cu vertex/cuda/kernels.cu APPEND PROPERTY COMPILE_OPTIONS -fmad=false)
    set_property(SOURCE amplitude/cuda/kernels.cu vertex/cuda/kernels.cu vertex/cuda/sort.cu
        APPEND PROPERTY COMPILE_OPTIONS --expt-relaxed-constexpr)
    # Making PTX takes three times as long as making machine code from it. So the default build makes 8.0's and 8.6's
    # machine code from 7.5's PTX, except in the two files whose launch bounds depend on the GPU.
    if(CMAKE_CUDA_ARCHITECTURES STREQUAL BEAMBENCH_DEFAULT_GPUS)
        set_target_properties(beambench_engine PROPERTIES CUDA_ARCHITECTURES "75;90")
        get_target_property(kernels beambench_engine SOURCES)
        list(FILTER kernels INCLUDE REGEX "[.]cu$")
        set(bounded calo/cuda/pulses.cu calo/cuda/scan.cu)
        list(REMOVE_ITEM kernels ${bounded})
        foreach(gpu 80 86)
            set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -gencode=arch=compute_75,code=sm_${gpu})
            set_property(SOURCE ${bounded} APPEND PROPERTY COMPILE_OPTIONS -gencode=arch=compute_${gpu},code=sm_${gpu})
        endforeach()
    endif()
    # The static runtime loads the driver when first used, so the program starts without one.
    target_link_libraries(beambench_engine PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
    target_sources(beambench_engine PRIVATE cuda/absent.cpp)
endif()

# What other programs link, as beambench::engine. It brings its own libraries, CUDA's runtime included.
add_library(beambench_shared SHARED $<TARGET_OBJECTS:beambench_engine>)
set_target_properties(beambench_shared PROPERTIES OUTPUT_NAME beambench EXPORT_NAME engine SOVERSION 1
    LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_features(beambench_shared INTERFACE cxx_std_20)
target_link_libraries(beambench_shared PRIVATE beambench_engine)
target_link_options(beambench_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
