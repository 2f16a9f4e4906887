#include "bench/records/run_details.hpp"

#include <fmt/format.h>

#include "bench/support/log.hpp"
#include "db/export/tables.hpp"
#include "db/midas/run_files.hpp"
#include "db/sqlite/calibrations.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/sqlite/logbook.hpp"
#include "db/sqlite/procedure_log.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {
namespace {

/// Only a run's file knows its crates and the constants of each channel.
std::optional<db::RunHeader> headerOf(const db::CatalogueEntry& entry) {
    if (entry.file.empty() && entry.written) {
        logWarning(
            fmt::format("the file of run {} is not here, so its crates and channels are not known", entry.run));
    }
    return entry.file.empty() ? std::nullopt : db::RunReader(entry.file, false).header();
}

Table cratesIn(const std::optional<db::RunHeader>& header) {
    Table table{{"crate", "origin", "device", "channels", "masked"}};
    for (const db::CrateEntry& crate : header ? db::cratesOf(*header) : std::vector<db::CrateEntry>()) {
        table.rows.push_back({std::int64_t{crate.number}, crate.origin, crate.device, std::ssize(crate.map),
                              std::ranges::count(crate.constants.channels, true, &db::ChannelConstants::masked)});
    }
    return table;
}

Table setsOf(std::uint32_t run, db::Database& database) {
    Table table{{"set", "kind", "tag", "valid_from", "author", "withdrawn", "comment"}};
    for (const std::int64_t id : db::Catalogue(database).setsOf(run)) {
        const db::CalibrationSet set = db::Calibrations(database).get(id);
        table.rows.push_back({id, set.kind, set.tag, set.validFrom, set.author, set.withdrawn, set.comment});
    }
    return table;
}

Table conditionsOf(std::uint32_t run, db::Database& database) {
    Table table{{"reading", "mean", "min", "max", "readings"}};
    for (const auto& [name, own] : db::SlowLog(database).rangesOf(run)) {
        table.rows.push_back({name, own.mean, own.least, own.most, static_cast<std::int64_t>(own.count)});
    }
    return table;
}

/// All that describes how a run was taken, apart from its settings.
db::SettingList circumstancesOf(std::uint32_t run, db::Database& database) {
    const db::CatalogueEntry entry = db::Catalogue(database).entryOf(run);
    db::SettingList all{
        {"source", entry.source},
        {"emulated", entry.emulated ? "true" : "false"},
        {"outcome", entry.outcome},
        {"alarms", std::to_string(entry.alarms)},
        {"calibration sets", fmt::format("{}", fmt::join(db::Catalogue(database).setsOf(run), " "))}};
    for (const auto& [name, own] : db::SlowLog(database).rangesOf(run)) {
        all.emplace_back("mean of " + name, fmt::format("{:.5g}", own.mean));
    }
    return all;
}

db::SettingList setUpIn(const db::RunHeader& header) {
    db::SettingList all{{"version", header.version}, {"backend", header.backend}};
    for (const db::CrateEntry& crate : db::cratesOf(header)) {
        all.emplace_back(fmt::format("crate {}, channels", crate.number), std::to_string(crate.map.size()));
    }
    return all;
}

/// Each channel's constants, by a name such as "crate 1, channel 7".
std::map<std::string, db::SettingList> channelsIn(const db::RunHeader& header) {
    std::map<std::string, db::SettingList> all;
    for (const db::CrateEntry& crate : db::cratesOf(header)) {
        for (std::size_t c = 0; const db::ChannelConstants& own : crate.constants.channels) {
            all[fmt::format("crate {}, channel {}", crate.number, c++)] = {
                {"sensor", own.sensor},
                {"gain", fmt::format("{:.6g}", own.gain)},
                {"delay_ns", fmt::format("{:.6g}", own.delayNs)},
                {"masked", own.masked ? "true" : "false"},
                {"kev_per_unit", own.energy ? fmt::format("{:.6g}", own.energy->kevPerUnit) : "none"}};
        }
    }
    return all;
}

}  // namespace

Report showRun(std::uint32_t run, db::Database& database) {
    const db::CatalogueEntry entry = db::Catalogue(database).entryOf(run);
    Table alarms{{"time", "alarm"}};
    Table notes{{"time", "author", "note"}};
    db::Logbook(database).forEach({.run = run}, [&](const db::LogEntry& own) {
        if (own.kind == "alarm") {
            alarms.rows.push_back({own.time, own.text});
        } else if (own.kind == "note" || own.kind == "scan") {
            notes.rows.push_back({own.time, own.author, own.text});
        }
    });
    Report report;
    report.add("run", run).add("started", entry.started).add("seconds", entry.seconds);
    report.add("source", entry.source).add("emulated", entry.emulated).add("outcome", entry.outcome);
    report.add("fills_written", entry.written).add("fills_lost", entry.lost).add("fills_damaged", entry.damaged);
    report.add("file", entry.file).add("report", entry.report).add("signed_off_by", entry.signedOffBy);
    if (const std::vector<std::uint32_t> points = db::ProcedureLog(database).runsOfScans(run); !points.empty()) {
        report.add("runs", std::vector<std::int64_t>(points.begin(), points.end()));
    }
    const std::optional<db::RunHeader> header = headerOf(entry);
    report.addTable("crates", cratesIn(header)).addTable("calibration_sets", setsOf(run, database));
    if (header && !header->panel.empty()) {
        Table panel{{"name", "value"}};
        for (const auto& [name, value] : header->panel) {
            panel.rows.push_back({name, value});
        }
        report.addTable("front_panel", panel);
    }
    return report.addTable("conditions", conditionsOf(run, database))
        .addTable("alarms", alarms)
        .addTable("notes", notes);
}

Report compareRuns(std::uint32_t a, std::uint32_t b, db::Database& database) {
    Table table{{"what", "name", "a", "b"}};
    const auto compare = [&](const std::string& what, const db::SettingList& first,
                             const db::SettingList& second) {
        for (const auto& [key, before, after] : db::changesBetween(first, second)) {
            table.rows.push_back({what, key, cellOf(before), cellOf(after)});
        }
    };
    db::Catalogue catalogue(database);
    compare("run", circumstancesOf(a, database), circumstancesOf(b, database));
    compare("setting", catalogue.settingsOf(a), catalogue.settingsOf(b));
    const std::optional<db::RunHeader> first = headerOf(catalogue.entryOf(a));
    const std::optional<db::RunHeader> second = headerOf(catalogue.entryOf(b));
    if (first && second) {
        compare("set-up", setUpIn(*first), setUpIn(*second));
        compare("front panel", first->panel, second->panel);
        const std::map<std::string, db::SettingList> others = channelsIn(*second);
        for (const auto& [name, constants] : channelsIn(*first)) {
            if (const auto other = others.find(name); other != others.end()) {
                compare(name, constants, other->second);
            }
        }
    }
    return Report().add("a", a).add("b", b).addTable("differences", table);
}

}  // namespace beambench::bench
