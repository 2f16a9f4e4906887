#include "bench/cli/await_run.hpp"

#include <fmt/core.h>

#include <thread>

#include "bench/api/bench.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/web_server.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"

namespace beambench::cli {
namespace {

using bench::State;

constexpr double kProgressSeconds = 5;

bench::Snapshot awaitEnd(bench::Bench& bench, const bench::RunRequest& request) {
    db::Progress progress("the run");
    for (double nextProgress = kProgressSeconds;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
        bench::Snapshot now = bench.snapshot();
        if (now.state == State::Idle || now.state == State::Failed) {
            return now;
        }
        if (bench::interrupted() && bench.send(bench::StopRun{})) {
            bench::logInfo("stopping: what was triggered is still written; interrupt again to leave at once");
        }
        // A recording reports its progress by itself.
        if (now.run && request.replay.empty()) {
            if (request.fills) {
                progress.set(now.run->fills.triggered, *request.fills);
            } else if (request.seconds) {
                progress.set(now.run->seconds, *request.seconds);
            }
        }
        if (now.run && now.run->seconds >= nextProgress) {
            nextProgress += kProgressSeconds;
            const db::FillCounts& fills = now.run->fills;
            bench::logInfo(fmt::format("{:.0f} s: {} written, {} lost, {} damaged, dead time {}", now.run->seconds,
                                       bench::counted(fills.written, "fill", "fills"), fills.lost, fills.damaged,
                                       now.run->source.deadTimeText()));
        }
    }
}

}  // namespace

int exitStatusOf(const bench::Snapshot& end) {
    if (end.badInput) {
        return kBadInput;
    }
    return end.state == State::Failed || (end.run && end.run->lostData()) ? kFailed : kDone;
}

bench::RunRequest requestOf(const Options& options) {
    return {.setup = {.settingsFile = options.settingsFile,
                      .assignments = options.assignments,
                      .backend = parseBackend(options.backend),
                      .out = options.outFolder(),
                      .database = options.database},

            .fills = options.fills,
            .seconds = options.seconds};
}

bench::Snapshot awaitRun(const bench::RunRequest& request) {
    bench::catchInterrupts();
    const bench::Settings::Network network =
        request.replay.empty() ? bench::loadSettings(request.setup.settingsFile, request.setup.assignments).network
                               : bench::Settings::Network();
    const bool serves = network.serve == bench::Switch::On;
    const auto bench =
        bench::makeLocalBench(serves || !network.http.empty() ? bench::LiveFills::On : bench::LiveFills::Off);
    const auto server = serves ? std::make_unique<bench::BenchServer>(*bench, request.setup, network) : nullptr;
    const auto web = network.http.empty() ? nullptr : std::make_unique<bench::WebServer>(*bench, network.http);
    bench->send(request);
    bench::Snapshot end = awaitEnd(*bench, request);
    if (serves) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));  // for attached windows to see the end
    }
    return end;
}

}  // namespace beambench::cli
