#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "beambench/errors.hpp"
#include "bench/calibration/part_names.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/control/masks.hpp"
#include "bench/control/records.hpp"
#include "bench/procedures/report.hpp"
#include "db/calibration_file.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/utc.hpp"

namespace beambench::cli {
namespace {

bool hasKind(const Options& options, std::string_view kind) {
    return options.kind.empty() || options.kind == kind;
}

/// The sets that the options name, or else what is in force of each set, for real and for emulated devices.
std::vector<db::CalibrationSet> chosenSets(const Options& options, db::Calibrations calibrations) {
    std::vector<db::CalibrationSet> sets;
    std::ranges::transform(options.sets, std::back_inserter(sets),
                           [&](std::int64_t id) { return calibrations.get(id); });
    if (!sets.empty()) {
        return sets;
    }
    const std::string tag = options.settings().calib.tag;
    const std::string time = options.time.empty() ? db::utcNow() : bench::utcTimeOf(options.time);
    std::map<std::int64_t, std::set<std::string>> parts;
    for (const db::CalibrationKind& kind : db::kCalibrationKinds) {
        for (const bool emulated : {false, true}) {
            for (const auto& [part, constant] : calibrations.inForceThen(kind.name, {tag, emulated, time})) {
                if (hasKind(options, kind.name)) {
                    parts[constant.set].insert(part);
                }
            }
        }
    }
    for (const auto& [id, own] : parts) {
        std::erase_if(sets.emplace_back(calibrations.get(id)).constants,
                      [&own = own](const db::Constant& c) { return !own.contains(c.part); });
    }
    return sets;
}

int changeMasks(const Options& options, bool masked) {
    const std::vector<bench::Settings> crates = options.chosenCrates();
    if (crates.size() > 1) {
        throw InputError("the settings have several crates: say which with --crate");
    }
    db::Database database(options.database);
    bench::setMasks(crates.front(), options.channels, masked, database);
    return listMasks(options);
}

}  // namespace

int listCalibrations(const Options& options) {
    db::Database database(options.database);
    Report().addTable("sets", bench::listSets(database, options.kind)).print(options.json);
    return kDone;
}

int showCalibrations(const Options& options) {
    db::Database database(options.database);
    Report::Rows rows;
    for (const db::CalibrationSet& set : chosenSets(options, db::Calibrations(database))) {
        for (const db::Constant& constant : set.constants) {
            rows.emplace_back()
                .add("kind", set.kind)
                .add("part", constant.part)
                .add("value", constant.value)
                .add("error", constant.error)
                .add("unit", db::kindNamed(set.kind).unit)
                .add("set", set.id)
                .add("emulated", set.emulated)
                .add("bias_volts", set.conditions.biasVolts)
                .add("celsius", set.conditions.celsius);
        }
    }
    Report().addRows("constants", rows).print(options.json);
    return kDone;
}

int compareCalibrations(const Options& options) {
    db::Database database(options.database);
    bench::Table parts = bench::compareSets(database, options.sets.at(0), options.sets.at(1));
    const std::size_t same =
        std::erase_if(parts.rows, [&](const auto& row) { return parts.at(row, "same") == bench::Cell(true); });
    parts.columns.pop_back();
    double largest = 0;
    for (const bench::Table::Row& row : parts.rows) {
        largest = std::max(largest, std::abs(std::get<double>(parts.at(row, "difference"))));
    }
    const std::string kind = db::Calibrations(database).get(options.sets.at(0)).kind;
    Report report;
    report.add("kind", kind).add("unit", db::kindNamed(kind).unit).add("same", same);
    report.add("different", parts.rows.size()).add("largest_difference", largest);
    report.addTable("differences", parts).print(options.json);
    return kDone;
}

int showCalibrationHistory(const Options& options) {
    db::Database database(options.database);
    Report().addTable("history", bench::historyOf(database, options.kind, options.value)).print(options.json);
    return kDone;
}

int listRuns(const Options& options) {
    db::Database database(options.database);
    Report().addTable("runs", bench::listRuns(database, options.value)).print(options.json);
    return kDone;
}

int commentOnRun(const Options& options) {
    db::Database database(options.database);
    db::Catalogue(database).comment(options.run, bench::loginName(), options.value);
    Report().add("run", options.run).add("comment", options.value).print(options.json);
    return kDone;
}

int signRun(const Options& options) {
    db::Database database(options.database);
    bench::signOffProcedure(database, options.run, options.value);
    Report().add("run", options.run).add("signed_off_by", options.value).print(options.json);
    return kDone;
}

int addMasks(const Options& options) {
    return changeMasks(options, true);
}

int removeMasks(const Options& options) {
    return changeMasks(options, false);
}

int listMasks(const Options& options) {
    db::Database database(options.database);
    Report().addTable("masks", bench::listMasks(database)).print(options.json);
    return kDone;
}

int exportCalibrations(const Options& options) {
    db::Database database(options.database);
    const std::vector<db::CalibrationSet> sets = chosenSets(options, db::Calibrations(database));
    db::writeCalibrations(options.out, options.existing(), sets);
    Report().add("file", options.out).add("sets", sets.size()).print(options.json);
    return kDone;
}

int importCalibrations(const Options& options) {
    const bench::Settings settings = options.settings();
    const bench::Provenance& typed = options.provenance;
    const db::CalibrationSet usual = bench::beginSet("", settings, typed, options.emulated, 0);
    const auto ifGiven = [](bool given, const std::string& value) {
        return given ? std::optional(value) : std::nullopt;
    };
    db::Database database(options.database);
    const std::vector<db::CalibrationSet> stored = db::Calibrations(database).all();
    const std::vector<db::CalibrationSet> sets = db::readCalibrations(
        options.input, usual,
        {ifGiven(settings.typed.contains("calib.tag"), usual.tag), ifGiven(!typed.author.empty(), usual.author),
         ifGiven(!typed.comment.empty(), usual.comment), ifGiven(!typed.validFrom.empty(), usual.validFrom),
         usual.validUntil, bench::PartNames(settings, stored)},
        stored);
    std::vector<std::int64_t> ids;
    database.connection().transact([&] {
        std::ranges::transform(sets, std::back_inserter(ids),
                               [&](const db::CalibrationSet& set) { return db::Calibrations(database).add(set); });
    });
    Report().add("file", options.input).add("sets", ids).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
