# The floors of the bench, from the lowest up. Each sees the headers of those that it names, and of what they see.

beambench_floor(support ON db drivers LINK PkgConfig::xxhash spdlog::spdlog ${CMAKE_DL_LIBS} EXCEPT mpi_cluster.cpp)
beambench_floor(api ON db)
beambench_floor(settings ON boards db drivers LINK PkgConfig::toml)
beambench_floor(report ON api support LINK nlohmann_json::nlohmann_json)

beambench_floor(calibration ON report settings)
beambench_floor(emulation ON calibration)
beambench_floor(records ON calibration)
beambench_floor(alarms ON api calibration)
beambench_floor(net ON settings support LINK asio ICU::uc protobuf::libprotobuf zeromq)
include(${PROJECT_SOURCE_DIR}/cmake/Protocol.cmake)
beambench_embed_protocol(beambench_net)

beambench_floor(instruments ON alarms emulation LINK asio)
beambench_floor(readout ON api calibration emulation)
beambench_floor(peaks ON calibration)
beambench_floor(hits ON calibration)
beambench_floor(histograms ON hits peaks LINK Boost::headers PkgConfig::muparser)
beambench_floor(analysis ON histograms LINK PkgConfig::xxhash)
beambench_floor(tagger ON readout)
beambench_floor(pipeline ON hits peaks tagger)
beambench_floor(multicrate ON alarms net pipeline)
beambench_floor(run ON analysis instruments multicrate)
beambench_floor(scans ON analysis)
beambench_floor(procedures ON run scans)

# A kind of digitizer registers itself. The floors that take data know it only as a Digitizer.
beambench_part(digitizers/benchtop ON readout)
foreach(kind drs4 follow keysight lecroy python rigol)
    beambench_part(digitizers/${kind} ON digitizers/benchtop)
endforeach()
beambench_part(digitizers/utca ON readout)

# A workload registers itself, and sees no other workload. The floors above know it only from the registry.
beambench_floor(workloads/registry ON emulation)
beambench_part(workloads/amplitude ON workloads/registry net vck190_driver vck190_emulator)
beambench_part(workloads/calo ON workloads/registry run)
beambench_part(workloads/digitizers ON workloads/registry readout)
beambench_part(workloads/inference ON workloads/registry tagger)
beambench_part(workloads/peaks ON workloads/registry run)
beambench_part(workloads/vertex ON workloads/registry)

beambench_floor(control ON procedures records run workloads/registry)
beambench_floor(regress ON workloads/registry)
beambench_floor(remote ON histograms multicrate LINK asio http_server PkgConfig::prometheus)

# What a program needs for a whole bench.
add_library(beambench_bench INTERFACE)
target_link_libraries(beambench_bench INTERFACE beambench_control beambench_regress beambench_remote)
beambench_link_whole(beambench_bench ${parts})

beambench_floor(cli ON bench LINK CLI11::CLI11 EXCEPT main.cpp)
add_executable(beambench cli/main.cpp)
target_link_libraries(beambench PRIVATE beambench_cli)

if(mpi_FOUND)
    add_library(beambench_mpi MODULE support/mpi_cluster.cpp)
    beambench_offer(beambench_mpi PRIVATE bench/support)
    set_target_properties(beambench_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    target_compile_definitions(beambench_mpi PRIVATE OMPI_SKIP_MPICXX)
    target_link_libraries(beambench_mpi PRIVATE PkgConfig::mpi)
    add_dependencies(beambench_support beambench_mpi)
endif()
target_link_libraries(beambench_workloads_inference PRIVATE onnx_parser)
beambench_embed(beambench_tagger resources/models/pileup.onnx resources/models/tpc.onnx)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers/support/beambench/version.hpp CONTENT
    "#pragma once\nnamespace beambench {\ninline constexpr const char* kVersion = \"${PROJECT_VERSION}\";\n}\n")
