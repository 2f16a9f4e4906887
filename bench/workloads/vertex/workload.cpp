#include "bench/workloads/vertex/workload.hpp"

#include "beambench/vertex.hpp"
#include "bench/workloads/vertex/reports.hpp"

namespace beambench::bench {
namespace {

Report computeVertexFile(std::span<const std::filesystem::path> files, const std::filesystem::path& out,
                         db::Existing existing, const Settings& settings, Backend backend) {
    return findVertices({.lines = files.front().string(), .out = out.string(), .existing = existing},
                        settings.sections.get<VertexSettings>(), backend);
}

Workload vertexWorkload() {
    using enum SpeedOption::Kind;
    const std::vector<SpeedOption> options{
        {"--growth", Flag, "On a CPU, also measure how much longer ten times as many lines take"},
        {"--preset", Setting, "vertex.preset", "default|pp|pbpb"},
        {"--frame", Setting, "vertex.frame", "pbpb|pp"},
    };
    return {
        .name = "vertex",
        .summary = "Finding the vertices of collisions from the lines of their tracks",
        .item = "line",
        .backends = {Backend::Cpu, Backend::Cuda},
        .chooseBackend = vertex::chooseBackend,
        .speed = {reportVertexSpeed, options, "--backend cpu --growth"},
        .beginLive = beginVertexer,
        .jobs = vertexJobs(),
        .files = {{"The tracks' lines, as CSV"}, {}, ".csv", computeVertexFile},
    };
}

const bool vertexWorkloadIsRegistered = registerWorkload(vertexWorkload());

}  // namespace
}  // namespace beambench::bench
