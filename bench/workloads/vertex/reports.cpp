#include "bench/workloads/vertex/reports.hpp"

#include <fmt/core.h>

#include "bench/support/log.hpp"
#include "bench/workloads/vertex/file_vertices.hpp"
#include "bench/workloads/vertex/study.hpp"
#include "bench/workloads/vertex/workload.hpp"
#include "db/vertex_files.hpp"

namespace beambench::bench {
namespace {

void describe(const VertexScore& score, Report& report) {
    report.add("findable", score.findable).add("matched", score.matched).add("efficiency", score.efficiency());
    report.add("fakes", score.fakes).add("fake_rate", score.fakeRate());
    report.add("median_z_residual_um", 1e3 * score.medianZResidual());
    for (std::size_t axis = 0; axis < score.pulls.size(); ++axis) {
        report.add(fmt::format("resolution_um/{}", "xyz"[axis]), 1e3 * score.residuals.at(axis).rms());
    }
    for (std::size_t axis = 0; axis < score.pulls.size(); ++axis) {
        report.add(fmt::format("pull_rms/{}", "xyz"[axis]), score.pulls.at(axis).rms());
    }
}

/// Warns of those losses of lines that usually mean a wrong input.
void warnOfLosses(const std::string& name, const db::LineFile& file, const vertex::Result& result) {
    if (file.lines.empty()) {
        logWarning(name + " has no lines");
    }
    if (result.dropped.invalid > 0) {
        logWarning(
            fmt::format("{}:{}: a value is not finite, the direction is 0, or t_err is below 0. Lines "
                        "left out for that: {}",
                        name, file.firstInvalid, result.dropped.invalid));
    }

    if (result.vertices.empty() && result.rejected.parallel + result.dropped.alongBeam > 0) {
        logWarning(name + ": lines that are parallel, to each other or to the beam, give no vertex");
    }
}

/// Empty unless the cuts have removed most of the input, which means a wrong beam or a wrong unit.
std::string misfitOf(const db::LineFile& file, const vertex::Result& result, const vertex::Cuts& cuts,
                     const vertex::Beam& beam) {
    if (2 * result.dropped.outside > file.lines.size()) {
        return "most lines are far from the beam, so vertices are missing. Check --beam, that lengths are in mm, "
               "and vertex.max_z";
    }
    if (result.rejected.offBeam <= result.vertices.size()) {
        return "";
    }
    const vertex::Beam crossing = vertex::findBeam(file.lines).value_or(beam);
    if (std::hypot(crossing.x - beam.x, crossing.y - beam.y) <= cuts.beamRadius / 2) {
        return "";
    }
    return fmt::format(
        "most vertices are far from the beam, and were left out. The lines cross at {:.4g},{:.4g}: leave --beam "
        "out to use that",
        crossing.x, crossing.y);
}

void failIfDifferent(double differenceMm, Backend other, Report& report) {
    if (differenceMm >= kSameVertexMm) {
        report.fail(fmt::format("the vertices differ from those of the backend {}", backendName(other)));
    }
}

}  // namespace

Report findVertices(const VertexRequest& request, const VertexSettings& settings, Backend backend) {
    const vertex::Cuts cuts = cutsOf(settings, LinesFrom::File);
    const auto engine = vertex::makeEngine({.cuts = cuts, .assignsLines = !request.out.empty()}, backend);
    return findVerticesAmong(db::readLines(request.lines), request, *engine, cuts).report;
}

void describe(const vertex::Result& result, Report& report) {
    report.add("vertices", result.vertices.size());
    report.add("dropped/invalid", result.dropped.invalid).add("dropped/along_beam", result.dropped.alongBeam);
    report.add("dropped/outside", result.dropped.outside);
    report.add("rejected/parallel", result.rejected.parallel).add("rejected/few_lines", result.rejected.fewLines);
    report.add("rejected/off_beam", result.rejected.offBeam)
        .add("rejected/duplicates", result.rejected.duplicates);
    report.add("rejected/debris", result.rejected.debris);
}

ReportedVertices findVerticesAmong(const db::LineFile& file, const VertexRequest& request, vertex::Engine& engine,
                                   const vertex::Cuts& cuts) {
    const std::optional<vertex::Beam> located = request.beam ? request.beam : vertex::findBeam(file.lines);
    if (!located && !file.lines.empty()) {
        logWarning(request.lines + ": the lines do not cross, so the beam is taken at 0,0. Give it with --beam");
    }
    const vertex::Beam beam = located.value_or(vertex::Beam{});
    const FileVertices found = findInFile(file, engine, cuts, beam);
    const vertex::Result& result = found.result;
    warnOfLosses(request.lines, file, result);

    Report report;
    if (!request.out.empty()) {
        report.add("file", request.out);
    }
    report.add("backend", backendName(engine.backend())).add("device", engine.device());
    report.add("beam/x", beam.x).add("beam/y", beam.y);
    report.add("beam/from", request.beam ? "argument" : (located ? "lines" : "default"));
    report.add("lines", file.lines.size());
    if (!file.events.columns.empty()) {
        report.add("events", file.events.names.size()).add("event_columns", file.events.columns);
    }
    if (!file.timeColumn.empty()) {
        report.add("time_column", file.timeColumn);
    }
    if (found.measuredHalfNs > 0) {
        report.add("t_err_from_lines", found.measuredHalfNs);
    }
    describe(result, report);
    if (!request.truth.empty()) {
        VertexScore score{.leastLines = static_cast<std::uint32_t>(
                              std::min<std::uint64_t>(request.leastLines, vertex::kMaxLines))};
        scoreAgainst(request.truth, found, score);
        describe(score, report);
    }
    if (!request.out.empty()) {
        if (const auto second = db::writeVertices(request.out, request.existing, result, found.events)) {
            report.add("lines_file", second->string());
        }
    }
    const std::string misfit = misfitOf(file, result, cuts, beam);
    if (!misfit.empty()) {
        report.fail(request.lines + ": " + misfit);
        report.add("error", misfit);
    }
    return {found, report};
}

Report writeTimeFrame(const std::filesystem::path& folder, db::Existing existing, const FrameSource& source) {
    const TimeFrame frame(source, 0);
    const std::filesystem::path lines = folder / "lines.csv";
    const std::filesystem::path truth = folder / "vertices.csv";
    db::requireReplaceable(truth, existing);
    db::writeLines(lines, existing, frame.lines);
    db::writeTrueVertices(truth, existing, frame.truth);
    Report report;
    report.add("files", std::vector{lines.string(), truth.string()}).add("seed", source.seed);
    report.add("lines", frame.lines.size()).add("collisions", frame.truth.size());
    return report;
}

Report reportVertexStudy(const FrameSource& source, Backend backend, std::uint64_t frames) {
    const VertexStudy study = studyVertices(source, backend, frames);
    Report report;
    report.add("device", study.device).add("seed", source.seed).add("frames", frames);
    report.add("lines", study.lines).add("vertices", study.score.found);
    describe(study.score, report);
    report.add("checked_against", backendName(study.checkedAgainst));
    report.add("results_match", study.differenceMm < kSameVertexMm);
    report.add("worst_difference_um", 1e3 * study.differenceMm);
    failIfDifferent(study.differenceMm, study.checkedAgainst, report);
    return report;
}

Report reportVertexSpeed(const SpeedRequest& request) {
    const FrameSource source = frameSourceOf(request.settings);
    const VertexSpeed speed = measureVertices(source, request.backend, request.seconds, request.has("--growth"));
    const auto lines = static_cast<double>(speed.lines);
    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device);
    report.add("lines", speed.lines).add("vertices", speed.vertices);
    report.add("results_match", speed.differenceMm < kSameVertexMm);
    report.add("frame_ms", 1e-6 * TimeFrame::kUsualNs * source.settings.frameLength);
    report.add("chain_ms", 1e3 * speed.seconds.chain).add("fit_ms", 1e3 * speed.seconds.fit);
    report.add("items_per_s", lines / speed.seconds.chain);
    if (speed.gpu) {
        const VertexSpeed::Times& baseline = speed.gpu->threadForPeak;
        report.add("chain_from_host_ms", 1e3 * speed.gpu->fromHostSeconds);
        report.add("baseline", "the same chain with one thread for each peak");
        report.add("baseline_items_per_s", lines / baseline.chain).add("baseline_fit_ms", 1e3 * baseline.fit);
        report.add("fit_times_baseline", baseline.fit / speed.seconds.fit);
    } else {
        report.add("baseline", "the reference on one thread")
            .add("baseline_items_per_s", lines / speed.referenceSeconds);
    }
    if (speed.growth) {
        report.add("ten_times_the_lines/more_collisions", speed.growth->moreCollisions);
        report.add("ten_times_the_lines/busier_collisions", speed.growth->busierCollisions);
    }
    failIfDifferent(speed.differenceMm, Backend::Reference, report);
    return report;
}

}  // namespace beambench::bench
