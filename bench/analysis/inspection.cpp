#include "bench/analysis/inspection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/analysis/model_inspection.hpp"
#include "db/inspect.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {
namespace {

void describeTables(const db::MidasContent& content, Report& report) {
    Report::Rows rows;
    for (const auto& [name, table] : content.tables) {
        std::vector<std::string> columns(table.columns.size());
        std::ranges::transform(table.columns, columns.begin(), &db::TableColumn::name);
        rows.emplace_back().add("table", name).add("rows", table.rows).add("columns", columns);
    }
    if (!rows.empty()) {
        report.addRows("tables", rows);
    }
}

/// Adds the channels' names, unless none has one.
void describeNames(const std::vector<std::string>& names, Report& report) {
    if (!std::ranges::all_of(names, &std::string::empty)) {
        report.add("channel_names", names);
    }
}

void describeContent(const db::MidasContent& content, Report& report, BankNames names) {
    report.add("run", content.run).add("events", content.events).add("banks", content.banks);
    report.add("compressed_banks", content.compressedBanks).add("settings_dump", content.dumpForm);
    report.add("events_without_banks", content.fixedEvents).add("malformed_events", content.malformedEvents);
    if (content.malformedEvents != 0) {
        report.add("first_fault", content.firstFault);
    }
    constexpr std::size_t kNamesForPeople = 40;
    const bool listed = names == BankNames::All || content.banksByName.size() <= kNamesForPeople;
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
        report.add("raw_events", content.rawEvents);
        std::vector<std::string> labels(header.channels.size());
        std::ranges::transform(header.channels, labels.begin(), [](const auto& channel) { return channel.label; });
        describeNames(labels, report);
        describeTables(content, report);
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

void describeList(const db::WaveformContent& content, Report& report) {
    std::vector<std::int64_t> hits;
    std::vector<std::string> names;
    for (const auto& [number, count] : content.hitsOfChannels) {
        hits.push_back(static_cast<std::int64_t>(count));
        names.push_back(content.channels.at(number).name);
    }
    report.add("fills", content.fills).add("channels", hits.size()).add("samples", 0).add("waveforms", 0);
    report.add("sample_sum", 0).add("hits", content.hits).add("hits_of_channels", hits);
    describeNames(names, report);
}

void describeContent(const db::WaveformContent& content, Report& report, BankNames /*names*/) {
    const db::SampleSpread& spread = content.spread;
    if (!content.traits.form.empty()) {
        report.add("form", content.traits.form);
    }
    if (content.isList()) {
        describeList(content, report);
        return;
    }
    if (content.hits != 0) {
        report.add("hits_without_waveform", content.hits);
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
    if (content.traits.firstSampleNs) {
        report.add("first_sample_ns", content.traits.firstSampleNs);
    }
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
    describeNames(names, report);
}

void describeContent(const db::LinkContent& content, Report& report, BankNames names) {
    if (content.tdcWords == 0 || content.waveforms.waveforms != 0) {
        describeContent(content.waveforms, report, names);
    }
    if (content.tdcWords != 0) {
        report.add("tdc_words", content.tdcWords);
    }
    report.add("events", content.events)
        .add("damaged_events", content.damagedEvents)
        .add("skipped_bytes", content.skippedBytes);
}

void describeContent(const db::LheContent& content, Report& report, BankNames /*names*/) {
    report.add("events", content.events).add("malformed_events", content.malformedEvents);
    if (!content.firstFault.empty()) {
        report.add("first_fault", content.firstFault);
    }
    for (const auto& [name, count] : content.byProcess) {
        report.add("processes/" + name, count);
    }
}

}  // namespace

Report inspectFile(const std::filesystem::path& file, const Settings::Calo& calo, BankNames names) {
    if (isModelFile(file)) {
        return inspectModel(file);
    }
    const db::Inspection found = db::inspect(calo.sourceAt(file));
    Report report;
    report.add("file", file.string())
        .add("format", db::formatName(found.format))
        .add("truncated", !found.cut.empty());
    if (!found.cut.empty()) {
        report.add("cut", found.cut);
    }
    std::visit([&](const auto& content) { describeContent(content, report, names); }, found.content);
    return report;
}

std::vector<std::string> assignmentsOfRun(const std::filesystem::path& file) {
    const db::RunReader run(file);
    const std::optional<db::RunHeader>& header = run.header();
    if (!header) {
        throw InputError(file.string() + ": was not written by beambench, so it has no settings to show");
    }
    return assignmentsOf(header->settings);
}

}  // namespace beambench::bench
