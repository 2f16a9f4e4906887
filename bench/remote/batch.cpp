#include "bench/remote/batch.hpp"

#include "bench/remote/messages.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "db/io/progress.hpp"
#include "db/midas/run_files.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {
namespace {

/// Rank 0 reserves the run numbers for all, so that they are those that a single process would give. It first
/// hears from every rank, so that a rank that cannot begin ends the job before anything is stored.
std::uint32_t lastRunBefore(const Setup& setup, std::size_t runs, Cluster* cluster) {
    if (cluster != nullptr && cluster->rank() != 0) {
        cluster->send(0, "ready");
        return static_cast<std::uint32_t>(std::stoul(cluster->receive(0)));
    }
    for (int rank = 1; cluster != nullptr && rank < cluster->size(); ++rank) {
        std::ignore = cluster->receive(rank);
    }
    const std::uint32_t last = db::Database(setup.database).reserveRuns(runs, db::highestRunIn(setup.out)) - 1;
    for (int rank = 1; cluster != nullptr && rank < cluster->size(); ++rank) {
        cluster->send(rank, std::to_string(last));
    }
    return last;
}

}  // namespace

std::vector<Snapshot> processRecordings(RunRequest request, std::span<const std::filesystem::path> recordings,
                                        Cluster* cluster,
                                        const std::function<Snapshot(const RunRequest&)>& takeRun) {
    const auto rank = static_cast<std::size_t>(cluster != nullptr ? cluster->rank() : 0);
    const auto ranks = static_cast<std::size_t>(cluster != nullptr ? cluster->size() : 1);
    // Bad settings must fail once, before any run number is used up.
    std::ignore = loadSettings(request.setup.settingsFile, request.setup.assignments);
    const std::uint32_t last = lastRunBefore(request.setup, recordings.size(), cluster);
    std::vector<Snapshot> ends(recordings.size());

    db::Progress progress("the recordings");
    for (std::size_t i = rank; i < ends.size(); i += ranks) {
        progress.set(i, ends.size());
        request.replay = recordings[i];
        request.number = last + static_cast<std::uint32_t>(i) + 1;
        ends[i] = interrupted() ? Snapshot{State::Failed, "it was interrupted"} : takeRun(request);
        if (!ends[i].error.empty()) {
            logError(ends[i].error);
        }
    }
    for (std::size_t i = 0; i < ends.size(); ++i) {
        if (rank != 0 && i % ranks == rank) {
            net::sendSnapshot(*cluster, 0, ends[i]);
        } else if (rank == 0 && i % ranks != 0) {
            ends[i] = net::receiveSnapshot(*cluster, static_cast<int>(i % ranks));
        }
    }
    return rank == 0 ? ends : std::vector<Snapshot>();
}

Report reportBatch(std::span<const std::filesystem::path> recordings, std::span<const Snapshot> ends) {
    db::FillCounts fills;
    Report::Rows rows;
    for (std::size_t i = 0; i < ends.size(); ++i) {
        const RunStatus run = ends[i].run.value_or(RunStatus{});
        fills = {fills.triggered + run.fills.triggered, fills.written + run.fills.written,
                 fills.lost + run.fills.lost, fills.damaged + run.fills.damaged};
        Report& row = rows.emplace_back().add("input", recordings[i].string());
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
    all.add("fills_lost", fills.lost).add("fills_damaged", fills.damaged).addRows("runs", rows);
    if (std::ranges::any_of(ends, [](const Snapshot& end) {
            return end.state == State::Failed || (end.run && end.run->lostData());
        })) {
        all.fail();
    }
    return all;
}

}  // namespace beambench::bench
