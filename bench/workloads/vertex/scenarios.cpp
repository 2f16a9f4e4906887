#include <fmt/core.h>

#include "bench/workloads/vertex/file_vertices.hpp"
#include "bench/workloads/vertex/study.hpp"
#include "bench/workloads/vertex/workload.hpp"
#include "db/vertex_files.hpp"

namespace beambench::bench {
namespace {

JobResult resultOf(const std::string& device, const VertexScore& score) {
    return {device,
            {{"findable", static_cast<double>(score.findable)},
             {"found", static_cast<double>(score.found)},
             {"efficiency", score.efficiency()},
             {"fake_rate", score.fakeRate()},
             {"median_z_residual_um", 1e3 * score.medianZResidual()},
             {"z_pull_rms", score.pulls[2].rms()}}};
}

JobResult runVertices(const Job& job) {
    if (!job.input.empty()) {
        const vertex::Cuts cuts = cutsOf(job.settings.sections.get<VertexSettings>(), LinesFrom::File);
        const auto engine = vertex::makeEngine({cuts}, job.backend);
        const db::LineFile file = db::readLines(job.input);
        VertexScore score;
        scoreAgainst(job.input.parent_path() / "vertices.csv",
                     findInFile(file, *engine, cuts, vertex::findBeam(file.lines).value_or(vertex::Beam{})),
                     score);
        JobResult result = resultOf(engine->device(), score);
        result.damage =
            file.firstInvalid == 0 ? "" : fmt::format("the vertexer cannot use line {}", file.firstInvalid);
        return result;
    }
    const VertexStudy study = studyVertices(frameSourceOf(job.settings), job.backend, job.events.value_or(4));
    JobResult result = resultOf(study.device, study.score);
    result.values["results_match"] = study.differenceMm < kSameVertexMm ? 1 : 0;
    return result;
}

JobResult runVertexSpeed(const Job& job) {
    const VertexSpeed speed = measureVertices(frameSourceOf(job.settings), job.backend, 0.5, false);
    const double work = speed.backend == Backend::Cuda ? static_cast<double>(speed.lines) : speed.referenceSeconds;
    return {
        speed.device,
        {{"results_match", speed.differenceMm < kSameVertexMm ? 1 : 0}, {"speed", work / speed.seconds.chain}}};
}

}  // namespace

std::vector<JobKind> vertexJobs() {
    return {
        {.name = "vertex", .run = runVertices, .takesInput = true},
        {.name = "vertex_speed", .run = runVertexSpeed},
    };
}

}  // namespace beambench::bench
