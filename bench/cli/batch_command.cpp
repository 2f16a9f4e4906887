// `process`: one run for each file, in this process or dealt out over a cluster.

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/cli/run_report.hpp"
#include "bench/multicrate/messages.hpp"
#include "bench/support/cluster.hpp"
#include "bench/support/first_error.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::cli {
namespace {

/// The leader's, so that the runs have the numbers that one process would give them.
std::uint32_t lastRunBefore(const Options& options, bench::Cluster* cluster) {
    if (cluster != nullptr && cluster->rank() != 0) {
        const std::string number = cluster->receive(0);
        return number.empty() ? throw InputError("rank 0 could not begin")
                              : static_cast<std::uint32_t>(std::stoul(number));
    }
    std::uint32_t last = 0;
    bench::FirstError failure;
    const bool known = failure.attempt([&] {
        last = db::Database(options.database)
                   .reserveRuns(options.inputs.size(), db::highestRunIn(options.outFolder())) -
               1;
    });
    for (int rank = 1; cluster != nullptr && rank < cluster->size(); ++rank) {
        cluster->send(rank, known ? std::to_string(last) : "");
    }
    if (!known) {
        std::rethrow_exception(failure.get());
    }
    return last;
}

int report(const Options& options, const std::vector<bench::Snapshot>& ends) {
    int status = kDone;
    db::FillCounts fills;
    Report::Rows rows;
    for (std::size_t i = 0; i < ends.size(); ++i) {
        const bench::RunStatus run = ends[i].run.value_or(bench::RunStatus{});
        status = std::max(status, exitStatusOf(ends[i]));
        fills = {fills.triggered + run.fills.triggered, fills.written + run.fills.written,
                 fills.lost + run.fills.lost, fills.damaged + run.fills.damaged};
        Report& row = rows.emplace_back().add("input", options.inputs[i]);
        row.add("run", ends[i].run ? std::optional(run.header.run) : std::nullopt);
        row.add("file", run.files.empty() ? std::nullopt : std::optional(run.files.front().string()));
        row.add("fills_written", run.fills.written)
            .add("fills_lost", run.fills.lost)
            .add("fills_damaged", run.fills.damaged);
        row.add("islands", run.count("islands"))
            .add("truncated", !run.source.cut.empty() || run.source.unfinished)
            .add("error", ends[i].error);
    }
    Report all;
    all.add("inputs", ends.size()).add("fills_triggered", fills.triggered).add("fills_written", fills.written);
    all.add("fills_lost", fills.lost)
        .add("fills_damaged", fills.damaged)
        .addRows("runs", rows)
        .print(options.json);
    return status;
}

bench::Snapshot processOne(const bench::RunRequest& request) {
    bench::Snapshot end =
        bench::interrupted() ? bench::Snapshot{bench::State::Failed, "it was interrupted"} : awaitRun(request);
    if (end.run) {
        warnOfRun(*end.run);
    }
    if (!end.error.empty()) {
        bench::logError(end.error);
    }
    return end;
}

int processRuns(const Options& options) {
    const std::unique_ptr<bench::Cluster> cluster = bench::joinCluster();
    const auto rank = static_cast<std::size_t>(cluster ? cluster->rank() : 0);
    const auto ranks = static_cast<std::size_t>(cluster ? cluster->size() : 1);
    if (options.inputs.size() == 1) {
        Options one = options;
        one.input = options.inputs.front();
        return rank == 0 ? takeRun(one) : kDone;
    }
    static_cast<void>(options.settings());
    const std::uint32_t last = lastRunBefore(options, cluster.get());
    std::vector<bench::Snapshot> ends(options.inputs.size());
    bench::RunRequest request = requestOf(options);
    db::Progress progress("the recordings");
    for (std::size_t i = rank; i < ends.size(); i += ranks) {
        progress.set(i, ends.size());
        request.replay = options.inputs[i];
        request.number = last + static_cast<std::uint32_t>(i) + 1;
        ends[i] = processOne(request);
    }
    for (std::size_t i = 0; i < ends.size(); ++i) {
        if (rank != 0 && i % ranks == rank) {
            bench::net::Response response;
            response.snapshot = ends[i];
            cluster->send(0, bench::net::encode(response));
        } else if (rank == 0 && i % ranks != 0) {
            ends[i] =
                bench::net::decode<bench::net::Response>(cluster->receive(static_cast<int>(i % ranks))).snapshot;
        }
    }
    return rank == 0 ? report(options, ends) : kDone;
}

}  // namespace

int processFiles(const Options& options) {
    const std::vector<std::filesystem::path> firsts =
        db::withoutLaterSubruns({options.inputs.begin(), options.inputs.end()});
    Options runs = options;
    runs.inputs.assign(firsts.begin(), firsts.end());
    return processRuns(runs);
}

}  // namespace beambench::cli
