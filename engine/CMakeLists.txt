beambench_layer(engine engine
    backend.cpp
    calo/engine.cpp
    calo/histogram_ledger.cpp
    calo/plan.cpp
    calo/reference.cpp
    calo/cpu/cpu_engine.cpp
    calo/cpu/kernels.cpp
    calo/pulses/cluster.cpp
    calo/pulses/curve.cpp
    calo/pulses/host_fit.cpp
    calo/pulses/learn.cpp
    calo/pulses/rules.cpp
    precession/fit.cpp
    precession/q_method.cpp
    precession/t_method.cpp
    precession/wiggle.cpp
    signal/statistics.cpp)
target_include_directories(beambench_engine PUBLIC include)
target_link_libraries(beambench_engine PUBLIC fmt::fmt PRIVATE PkgConfig::gsl PkgConfig::hwy)

if(BEAMBENCH_HAVE_CUDA)
    target_sources(beambench_engine PRIVATE
        cuda/device.cpp
        cuda/read_limit.cu
        calo/cuda/cuda_engine.cpp
        calo/cuda/islands.cu
        calo/cuda/pulses.cu
        calo/cuda/scan.cu)
    # Without fused multiply-adds the pulse fit rounds as on the CPU.
    set_source_files_properties(calo/cuda/pulses.cu PROPERTIES COMPILE_OPTIONS -fmad=false)
    # The static runtime loads the driver when first used, so the program starts without one.
    target_link_libraries(beambench_engine PRIVATE CUDA::cudart_static)
else()
    target_sources(beambench_engine PRIVATE cuda/absent.cpp)
endif()
