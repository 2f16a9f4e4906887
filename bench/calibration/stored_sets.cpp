#include "bench/calibration/stored_sets.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "bench/calibration/part_names.hpp"
#include "db/calibration_file.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

std::vector<db::CalibrationSet> chosenSets(const SetChoice& choice, const Settings::Calib& calib,
                                           db::Database& database) {
    db::Calibrations calibrations(database);
    std::vector<db::CalibrationSet> sets;
    std::ranges::transform(choice.sets, std::back_inserter(sets),
                           [&](std::int64_t id) { return calibrations.get(id); });
    if (!sets.empty()) {
        return sets;
    }

    const std::string time = choice.time.empty() ? db::utcNow() : utcTimeOf(choice.time);
    std::map<std::int64_t, std::set<std::string>> parts;
    for (const db::CalibrationKind& kind : db::kCalibrationKinds) {
        for (const bool emulated : {false, true}) {
            for (const auto& [part, constant] : calibrations.inForceThen(kind.name, {calib.tag, emulated, time})) {
                if (choice.kind.empty() || choice.kind == kind.name) {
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

Table tableOfConstants(std::span<const db::CalibrationSet> sets) {
    Table table{{"kind", "part", "value", "error", "unit", "set", "emulated", "bias_volts", "celsius"}};
    for (const db::CalibrationSet& set : sets) {
        for (const db::Constant& constant : set.constants) {
            table.rows.push_back({set.kind, constant.part, constant.value, cellOf(constant.error),
                                  std::string(db::kindNamed(set.kind).unit), set.id, set.emulated,
                                  cellOf(set.conditions.biasVolts), cellOf(set.conditions.celsius)});
        }
    }
    return table;
}

std::vector<std::int64_t> importSets(const SetImport& request, const Settings& settings, db::Database& database) {
    const Provenance& typed = request.provenance;
    const db::CalibrationSet usual = beginSet("", settings.calib, typed, request.emulated, 0);
    const auto ifGiven = [](bool given, const std::string& value) {
        return given ? std::optional(value) : std::nullopt;
    };

    const std::vector<db::CalibrationSet> stored = db::Calibrations(database).all();
    const std::vector<db::CalibrationSet> sets = db::readCalibrations(
        request.file, usual,
        {ifGiven(settings.typed.contains("calib.tag"), usual.tag), ifGiven(!typed.author.empty(), usual.author),
         ifGiven(!typed.comment.empty(), usual.comment), ifGiven(!typed.validFrom.empty(), usual.validFrom),
         usual.validUntil, PartNames(settings, stored)},
        stored);
    std::vector<std::int64_t> ids;
    database.connection().transact([&] {
        std::ranges::transform(sets, std::back_inserter(ids),
                               [&](const db::CalibrationSet& set) { return db::Calibrations(database).add(set); });
    });
    return ids;
}

std::int64_t addSet(std::string_view kind, std::vector<db::Constant> constants, bool emulated,
                    const Provenance& provenance, const Settings& settings, db::Database& database) {
    const db::CalibrationKind& known = db::kindNamed(kind);
    if (constants.empty()) {
        throw InputError("a set needs at least one constant");
    }
    db::CalibrationSet set = beginSet(known.name, settings.calib, provenance, emulated, 0);
    const PartNames nameOf(settings, db::Calibrations(database).all());
    set.constants = std::move(constants);
    for (db::Constant& constant : set.constants) {
        constant.part = nameOf(known, constant.part);
    }
    return db::Calibrations(database).add(set);
}

}  // namespace beambench::bench
