#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/analysis/stored_run.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/emulation.hpp"
#include "bench/log.hpp"
#include "db/export/hdf5_export.hpp"
#include "db/inspect.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::cli {
namespace {

void describe(const db::MidasContent& content, Report& report) {
    report.add("run", content.run).add("events", content.events).add("banks", content.banks);
    report.add("malformed_events", content.malformedEvents);
    for (const auto& [name, count] : content.banksByName) {
        report.add("bank_names/" + name, count);
    }
    if (content.ours) {
        const auto& [header, end] = *content.ours;
        report.add("version", header.version).add("source", header.source).add("emulated", header.emulated);
        report.add("backend", header.backend).add("channels", header.map.size()).add("samples", header.samples);
        if (end) {
            report.add("run_continues", end->runContinues);
        }
        if (end && !end->runContinues) {
            report.add("fills_triggered", end->fills.triggered).add("fills_written", end->fills.written);
            report.add("fills_lost", end->fills.lost).add("fills_damaged", end->fills.damaged);
        }
    }
}

void describe(const db::WaveformContent& content, Report& report) {
    report.add("fills", content.fills).add("channels", content.channels).add("samples", content.samples);
    report.add("waveforms", content.waveforms).add("sample_sum", content.sampleSum);
}

void describe(const db::LinkContent& content, Report& report) {
    describe(content.waveforms, report);
    report.add("events", content.events)
        .add("damaged_events", content.damagedEvents)
        .add("skipped_bytes", content.skippedBytes);
}

void describe(const db::LheContent& content, Report& report) {
    report.add("events", content.events);
    for (const auto& [name, count] : content.byProcess) {
        report.add("processes/" + name, count);
    }
}

}  // namespace

int inspect(const Options& options) {
    const db::Inspection found = db::inspect(options.input);
    Report report;
    report.add("file", options.input)
        .add("format", db::formatName(found.format))
        .add("truncated", !found.cut.empty());
    if (!found.cut.empty()) {
        report.add("cut", found.cut);
    }
    std::visit([&](const auto& content) { describe(content, report); }, found.content);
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
    const auto [constants, reconstruct] =
        bench::asksForRefit(settings)
            ? bench::reconstructorFor(bench::StoredRun(run.file().path()), settings, options.database)
            : bench::Reconstructor{run.header().value_or(db::RunHeader{}).constants, {}};
    Report report;
    report.add("file", options.out);
    if (hdf5) {
        report.add("fills", db::exportHdf5(run, out, options.existing(), constants, reconstruct));
    } else {
        report.add("table", options.table)
            .add("rows", db::exportTable(run, options.table, out, options.existing(), reconstruct));
    }
    if (!run.cut().empty()) {
        bench::logWarning("the run is not whole: " + run.cut());
    }
    report.add("truncated", !run.cut().empty()).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
