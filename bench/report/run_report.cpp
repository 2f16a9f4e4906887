#include "bench/report/run_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bench/api/run_counters.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"
#include "drivers/wire/crate_event.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

/// Empty unless pulses were to be fitted, and some channel has no template that fits.
std::string templateHint(const RunStatus& run) {
    const db::RunConstants& constants = run.header.constants;
    const auto without = std::ranges::count_if(constants.channels,
                                               [](const db::ChannelConstants& own) { return !own.pulseTemplate; });
    if (without == 0 || run.header.samples == 0 ||
        std::ranges::count(run.header.settings, db::SettingList::value_type("pulses.fit", R"("off")")) != 0) {
        return "";
    }
    return fmt::format(
        "{} of {} {} no template{}, so islands are kept there but no pulses are fitted. "
        "Learn one with `beambench template learn {}`",
        without, counted(constants.channels.size(), "channel", "channels"), without == 1 ? "has" : "have",
        constants.misfits.empty() ? "" : " of the pulses' shape", run.header.run);
}

/// Adds the polarity of the channels' pulses, and a hint if templates are missing.
void describeChannels(const RunStatus& run, Report& report) {
    std::set<std::int64_t> negative;
    std::size_t channels = 0;
    std::size_t negatives = 0;
    const auto add = [&](const std::vector<ChannelStatus>& all) {
        channels += all.size();
        for (std::int64_t c = 0; const ChannelStatus& own : all) {
            if (own.negative) {
                negative.insert(c);
                ++negatives;
            }
            ++c;
        }
    };
    if (run.crates.empty()) {
        add(run.channels);
    }
    for (const CrateStatus& crate : run.crates) {
        add(crate.channels);
    }
    const char* unlessPositive = negatives == channels ? "negative" : "mixed";
    report.add("polarity", negatives == 0 ? "positive" : unlessPositive);
    report.add("negative_channels", std::vector(negative.begin(), negative.end()));
    if (const std::string hint = templateHint(run); !hint.empty()) {
        report.add("hint", hint);
    }
}

/// Adds what was worked out from a recording for its peaks, as a number for each channel.
void describeFoundRules(const db::RunConstants& constants, Report& report) {
    for (const auto& [key, member] : {std::pair{"peak_thresholds", &db::ChannelConstants::peakThreshold},
                                      {"decay_samples", &db::ChannelConstants::decaySamples}}) {
        std::vector<double> found;
        for (const db::ChannelConstants& channel : constants.channels) {
            found.push_back((channel.*member).value_or(NAN));
        }
        if (!std::ranges::all_of(found, [](double value) { return std::isnan(value); })) {
            report.add(key, found);
        }
    }
}

}  // namespace

void describeRun(const RunStatus& run, Report& report) {
    const std::vector<std::string> files(run.files.begin(), run.files.end());
    std::set<std::int64_t> sets(run.header.constants.sets.begin(), run.header.constants.sets.end());
    for (const db::CrateEntry& crate : run.header.crates) {
        sets.insert(crate.constants.sets.begin(), crate.constants.sets.end());
    }
    report.add("file", files.front()).add("files", files).add("run", run.header.run);
    report.add("source", run.header.source).add("emulated", run.header.emulated);
    report.add("backend", run.header.backend).add("device", run.header.device);
    for (const Counter& counter : countersOf(run)) {
        std::visit([&](const auto& value) { report.add(counter.name, value); }, cellOf(counter));
    }
    report.add("damage", wire::damage::describe(run.damage));
    report.add("calibration_sets", std::vector(sets.begin(), sets.end())).add("pileup_models", run.tagger.models);
    if (run.header.source == "replay" && run.header.samples > 0) {
        report.add("sample_ns", run.header.sampleNs).add("sample_step", run.header.scale.step);
        for (const auto& [key, value] : run.header.settings) {
            if (key == "calo.threshold") {
                report.add("threshold", wire::parseNumber<double>(value));
            } else if (key == "calo.pedestal_samples") {
                report.add("pedestal_samples", wire::parseNumber<std::uint64_t>(value));
            }
        }
        describeFoundRules(run.header.constants, report);
    }
    if (run.header.source == "replay") {
        report.add("changed_settings", run.changedSettings);
        report.add("truncated", !run.source.cut.empty() || run.source.unfinished);
    } else {
        report.add("bias_volts", run.header.conditions.biasVolts).add("celsius", run.header.conditions.celsius);
    }
    report.add("alarms", run.alarms);
    if (run.header.samples > 0) {
        describeChannels(run, report);
    }
    if (!run.crates.empty()) {
        report.addTable("crates", crateTable(run));
    }
}

void warnOfRun(const RunStatus& run) {
    if (const std::string hint = templateHint(run); !hint.empty()) {
        logInfo(hint);
    }
    if (!run.source.cut.empty() && !run.source.unfinished) {
        logWarning(fmt::format("{} is not whole: {}", run.header.origin, run.source.cut));
    }
    if (const std::uint64_t crowded = run.count("fills_with_too_many_pulses"); crowded != 0) {
        logWarning(
            counted(crowded, "fill", "fills") +
            " had too many pulses, so only the islands are kept: mask noisy channels, or raise pulses.threshold");
    }
    if (const std::uint64_t crowded = run.count("fills_with_too_many_peaks"); crowded != 0) {
        logWarning(counted(crowded, "fill", "fills") +
                   " had too many peaks, so none of them is stored: mask noisy channels, or raise the threshold");
    }
    if (run.source.skippedBytes != 0) {
        logWarning(counted(run.source.skippedBytes, "byte", "bytes") + " belonged to no whole event");
    }
    // A bench-top digitizer is dead after every event, which is no reason for a warning.
    if ((run.source.deadFraction > 0.001 && run.header.panel.empty()) || run.source.throttled.value_or(0) > 0) {
        logWarning(
            fmt::format("the trigger was throttled for {:.1f} % of the run", 100 * run.source.deadFraction));
    }
}

}  // namespace beambench::bench
