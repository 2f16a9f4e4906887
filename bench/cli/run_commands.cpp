#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "bench/api/bench.hpp"
#include "bench/api/run_counters.hpp"
#include "bench/cli/run_report.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/web_server.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "drivers/wire/crate_event.hpp"
#include "drivers/wire/number.hpp"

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
        if (now.run && request.replay.empty() && (request.fills || request.seconds)) {
            request.fills ? progress.set(now.run->fills.triggered, *request.fills)
                          : progress.set(now.run->seconds, request.seconds.value_or(0));
        }
        if (now.run && now.run->seconds >= nextProgress) {
            nextProgress += kProgressSeconds;
            const db::FillCounts& fills = now.run->fills;
            bench::logInfo(fmt::format("{:.0f} s: {} fills written, {} lost, {} damaged, dead time {:.1f} %",
                                       now.run->seconds, fills.written, fills.lost, fills.damaged,
                                       100 * now.run->source.deadFraction));
        }
    }
}

/// Empty unless pulses were to be fitted, and some channel has no template that fits.
std::string templateHint(const bench::RunStatus& run) {
    const db::RunConstants& constants = run.header.constants;
    const auto without = std::ranges::count_if(constants.channels,
                                               [](const db::ChannelConstants& own) { return !own.pulseTemplate; });
    if (without == 0 ||
        std::ranges::count(run.header.settings, db::SettingList::value_type("pulses.fit", R"("off")")) != 0) {
        return "";
    }
    return fmt::format(
        "{} of {} channels have no template{}, so their islands are kept and no pulses are fitted. "
        "Learn one with `beambench template learn {}`",
        without, constants.channels.size(), constants.misfits.empty() ? "" : " of their pulses' shape",
        run.header.run);
}

void addHistograms(const std::vector<bench::Histogram>& histograms, Report& report) {
    Report::Rows rows;
    for (const bench::Histogram& own : histograms) {
        rows.emplace_back()
            .add("name", own.name)
            .add("low", own.low)
            .add("high", own.high)
            .add("counts", std::vector<std::int64_t>(own.counts.begin(), own.counts.end()));
    }
    report.addRows("histograms", rows);
}

/// Which way the pulses went, and what became of the templates.
void describeChannels(const bench::RunStatus& run, Report& report) {
    std::set<std::int64_t> negative;
    std::size_t channels = 0;
    std::size_t negatives = 0;
    const auto add = [&](const std::vector<bench::ChannelStatus>& all) {
        channels += all.size();
        for (std::int64_t c = 0; const bench::ChannelStatus& own : all) {
            if (own.negative) {
                negative.insert(c);
                ++negatives;
            }
            ++c;
        }
    };
    add(run.crates.empty() ? run.channels : std::vector<bench::ChannelStatus>());
    for (const bench::CrateStatus& crate : run.crates) {
        add(crate.channels);
    }
    const char* unlessPositive = negatives == channels ? "negative" : "mixed";
    report.add("polarity", negatives == 0 ? "positive" : unlessPositive);
    report.add("negative_channels", std::vector(negative.begin(), negative.end()));
    if (const std::string hint = templateHint(run); !hint.empty()) {
        report.add("hint", hint);
    }
}

}  // namespace

void describeRun(const bench::RunStatus& run, Report& report) {
    const std::vector<std::string> files(run.files.begin(), run.files.end());
    std::set<std::int64_t> sets(run.header.constants.sets.begin(), run.header.constants.sets.end());
    for (const db::CrateEntry& crate : run.header.crates) {
        sets.insert(crate.constants.sets.begin(), crate.constants.sets.end());
    }
    report.add("file", files.front()).add("files", files).add("run", run.header.run);
    report.add("source", run.header.source).add("emulated", run.header.emulated);
    report.add("backend", run.header.backend).add("device", run.header.device);
    for (const bench::Counter& counter : countersOf(run)) {
        std::visit([&](const auto& value) { report.add(counter.name, value); }, cellOf(counter));
    }
    report.add("damage", wire::damage::describe(run.damage));
    report.add("calibration_sets", std::vector(sets.begin(), sets.end())).add("pileup_models", run.tagger.models);
    if (run.header.source == "replay") {
        report.add("sample_ns", run.header.sampleNs).add("sample_step", run.header.scale.step);
        for (const auto& [key, value] : run.header.settings) {
            if (key == "calo.threshold") {
                report.add("threshold", wire::parseNumber<double>(value));
            }
        }
        report.add("changed_settings", run.changedSettings);
        report.add("truncated", !run.source.cut.empty() || run.source.unfinished);
    } else {
        report.add("bias_volts", run.header.conditions.biasVolts).add("celsius", run.header.conditions.celsius);
    }
    report.add("alarms", run.alarms);
    describeChannels(run, report);
    if (!run.crates.empty()) {
        report.addTable("crates", bench::crateTable(run));
    }
}

void warnOfRun(const bench::RunStatus& run) {
    if (const std::string hint = templateHint(run); !hint.empty()) {
        bench::logInfo(hint);
    }
    if (!run.source.cut.empty() && !run.source.unfinished) {
        bench::logWarning(fmt::format("{} is not whole: {}", run.header.origin, run.source.cut));
    }
    if (run.count("fills_with_too_many_pulses") != 0) {
        bench::logWarning(
            fmt::format("{} fills had too many pulses, and keep only their islands: mask noisy channels, or raise "
                        "pulses.threshold",
                        run.count("fills_with_too_many_pulses")));
    }
    if (run.source.skippedBytes != 0) {
        bench::logWarning(fmt::format("{} bytes belonged to no whole event", run.source.skippedBytes));
    }
    if (run.source.deadFraction > 0.001 || run.source.throttled.value_or(0) > 0) {
        bench::logWarning(
            fmt::format("the trigger was throttled for {:.1f} % of the run", 100 * run.source.deadFraction));
    }
}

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
            .replay = options.input,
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

bench::Snapshot awaitRun(const Options& options) {
    return awaitRun(requestOf(options));
}

int takeRun(const Options& options) {
    const bench::Snapshot end = awaitRun(options);
    Report report;
    if (end.run) {
        warnOfRun(*end.run);
        describeRun(*end.run, report);
        if (options.json) {
            addHistograms(end.run->monitoring.histograms, report);
        }
    }
    if (end.state == State::Failed) {
        bench::logError(end.error);
        report.add("error", end.error);
    }
    if (end.run || options.json) {
        report.print(options.json);
    }
    return exitStatusOf(end);
}

}  // namespace beambench::cli
