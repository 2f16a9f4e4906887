#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/vertex/file_vertices.hpp"
#include "bench/workloads/vertex/reports.hpp"
#include "bench/workloads/vertex/study.hpp"
#include "db/vertex_files.hpp"

namespace beambench::cli {

int findVertices(const Options& options) {
    bench::VertexRequest request{.lines = options.input,
                                 .out = options.out,
                                 .existing = options.existing(),
                                 .truth = options.truth,
                                 .leastLines = options.events.value_or(20)};
    if (!options.beam.empty()) {
        request.beam = {options.beam.at(0), options.beam.at(1)};
    }
    return conclude(bench::findVertices(request, options.settings().sections.get<bench::VertexSettings>(),
                                        parseBackend(options.backend)),
                    options.json);
}

int writeTimeFrame(const Options& options) {
    return conclude(
        bench::writeTimeFrame(options.out, options.existing(), frameSourceOf(options.seededSettings())),
        options.json);
}

int studyVertices(const Options& options) {
    return conclude(reportVertexStudy(frameSourceOf(options.standardSettings()), parseBackend(options.backend),
                                      options.events.value_or(50)),
                    options.json);
}

}  // namespace beambench::cli
