#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/analysis/stored_run.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/support/log.hpp"
#include "db/export/hdf5_export.hpp"
#include "db/inspect.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::cli {
namespace {

void describe(const db::MidasContent& content, Report& report, bool json) {
    report.add("run", content.run).add("events", content.events).add("banks", content.banks);
    report.add("compressed_banks", content.compressedBanks).add("settings_dump", content.dumpForm);
    report.add("events_without_banks", content.fixedEvents).add("malformed_events", content.malformedEvents);
    if (content.malformedEvents != 0) {
        report.add("first_fault", content.firstFault);
    }
    constexpr std::size_t kNamesForPeople = 40;
    const bool listed = json || content.banksByName.size() <= kNamesForPeople;
    for (auto name = content.banksByName.begin(); listed && name != content.banksByName.end(); ++name) {
        report.add("bank_names/" + name->first, name->second);
    }
    if (!listed) {
        report.add("bank_names", fmt::format("{}; --json lists them", content.banksByName.size()));
    }
    if (content.ours) {
        const auto& [header, end] = *content.ours;
        report.add("version", header.version).add("source", header.source).add("emulated", header.emulated);
        report.add("backend", header.backend).add("channels", header.map.size()).add("samples", header.samples);
        report.add("identity", header.identity)
            .add("bias_volts", header.conditions.biasVolts)
            .add("celsius", header.conditions.celsius);
        if (end) {
            report.add("run_continues", end->runContinues);
        }
        if (end && !end->runContinues) {
            report.add("fills_triggered", end->fills.triggered).add("fills_written", end->fills.written);
            report.add("fills_lost", end->fills.lost).add("fills_damaged", end->fills.damaged);
            if (!end->error.empty()) {
                report.add("run_error", end->error);
            }
            for (const auto& [name, range] : end->readings) {
                report.add("readings/" + name + "_min", range.least).add("readings/" + name + "_max", range.most);
            }
        }
    }
}

void describe(const db::WaveformContent& content, Report& report, bool /*json*/) {
    const db::SampleSpread& spread = content.spread;
    if (!content.traits.form.empty()) {
        report.add("form", content.traits.form);
    }
    // A column of numbers without headers has samples, but nothing says how many records they are.
    const bool lacksLength = content.traits.lacksLength;
    const auto ifKnown = [&](std::uint64_t count) { return lacksLength ? std::nullopt : std::optional(count); };
    report.add("fills", ifKnown(content.fills))
        .add("channels", content.channels.size())
        .add("samples", lacksLength ? spread.count + spread.beyondRange : content.samples);
    if (content.shortest != content.samples && !lacksLength) {
        report.add("fewest_samples", content.shortest);
    }
    report.add("sample_ns", content.traits.sampleNs).add("waveforms", ifKnown(content.waveforms));
    if (spread.areWhole() && std::abs(spread.sum) < 0x1p63L) {
        report.add("sample_sum", static_cast<std::int64_t>(spread.sum));
    } else {
        report.add("sample_sum", static_cast<double>(spread.sum));
    }
    if (spread.least <= spread.most) {
        report.add("least_sample", spread.least).add("greatest_sample", spread.most);
    }
    if (spread.beyondRange != 0) {
        report.add("samples_beyond_range", spread.beyondRange);
    }
    if (!content.traits.unit.empty()) {
        report.add("unit", content.traits.unit);
    }
    if (content.traits.emptyRows != 0) {
        report.add("empty_rows", content.traits.emptyRows);
    }
    if (!content.traits.columnsWithoutSamples.empty()) {
        report.add("columns_without_samples", content.traits.columnsWithoutSamples);
    }
    std::vector<double> baselines;
    std::vector<std::string> names;
    for (const auto& [number, channel] : content.channels) {
        baselines.push_back(channel.baselines / static_cast<double>(channel.waveforms));
        names.push_back(channel.name);
    }
    report.add("baselines", baselines);
    if (!std::ranges::all_of(names, &std::string::empty)) {
        report.add("channel_names", names);
    }
}

void describe(const db::LinkContent& content, Report& report, bool json) {
    describe(content.waveforms, report, json);
    report.add("events", content.events)
        .add("damaged_events", content.damagedEvents)
        .add("skipped_bytes", content.skippedBytes);
}

void describe(const db::LheContent& content, Report& report, bool /*json*/) {
    report.add("events", content.events).add("malformed_events", content.malformedEvents);
    if (!content.firstFault.empty()) {
        report.add("first_fault", content.firstFault);
    }
    for (const auto& [name, count] : content.byProcess) {
        report.add("processes/" + name, count);
    }
}

}  // namespace

int inspect(const Options& options) {
    const bench::Settings settings = options.settings();
    const db::Inspection found = db::inspect(options.input, settings.calo.recordSamples, settings.calo.sampleType);
    Report report;
    report.add("file", options.input)
        .add("format", db::formatName(found.format))
        .add("truncated", !found.cut.empty());
    if (!found.cut.empty()) {
        report.add("cut", found.cut);
    }
    std::visit([&](const auto& content) { describe(content, report, options.json); }, found.content);
    report.print(options.json);
    return kDone;
}

int simulate(const Options& options) {
    const bench::Settings settings = options.seededSettings();
    bench::Simulation simulation(settings);
    const std::uint64_t fills = options.fills.value_or(1);
    const std::uint64_t bytes = simulation.write(options.out, fills, options.existing());
    Report report;
    report.add("file", options.out).add("fills", fills).add("channels", simulation.detector().map().size());
    report.add("samples", settings.crate.samples)
        .add("seed", settings.seed)
        .add("bytes", bytes)
        .print(options.json);
    return kDone;
}

int exportRun(const Options& options) {
    const std::filesystem::path out = options.out;
    const bool hdf5 = out.extension() == ".h5" || out.extension() == ".hdf5";
    if (hdf5 != options.table.empty()) {
        throw InputError("export writes a whole run to a FILE.h5, or one --table to a CSV file");
    }
    const bench::Settings settings = options.settings();
    db::RunReader run(db::findRunFile(options.input, options.database), !options.single);
    std::optional<db::RunHeader> refitted;
    db::Reconstruct reconstruct;
    if (bench::asksForRefit(settings)) {
        const bench::Reconstructor refit =
            bench::reconstructorFor(bench::StoredRun(run.file().path()), settings, options.database);
        refitted = refit.header;
        reconstruct = refit.reconstruct;
    }
    Report report;
    report.add("file", options.out);
    if (hdf5) {
        report.add("fills", db::exportHdf5(run, out, options.existing(), reconstruct, refitted));
    } else {
        report.add("table", options.table)
            .add("rows", db::exportTable(run, options.table, out, options.existing(), reconstruct));
    }
    if (!run.cut().empty()) {
        const std::string message = "the run is not whole, so neither is its export: " + run.cut();
        bench::logError(message);
        report.add("error", message);
    }
    report.add("truncated", !run.cut().empty()).print(options.json);
    return run.cut().empty() ? kDone : kFailed;
}

}  // namespace beambench::cli
