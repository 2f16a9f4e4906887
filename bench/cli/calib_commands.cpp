#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "db/calibration_file.hpp"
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
            for (const auto& [part, constant] : calibrations.inForce(kind.name, {tag, emulated, time})) {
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

}  // namespace

int listCalibrations(const Options& options) {
    db::Database database(options.database);
    Report::Rows rows;
    for (const db::CalibrationSet& set : db::Calibrations(database).all()) {
        if (hasKind(options, set.kind)) {
            rows.emplace_back()
                .add("id", set.id)
                .add("kind", set.kind)
                .add("constants", set.constants.size())
                .add("tag", set.tag)
                .add("emulated", set.emulated)
                .add("run", set.run)
                .add("valid_from", set.validFrom)
                .add("valid_until", set.validUntil)
                .add("author", set.author)
                .add("comment", set.comment);
        }
    }
    Report().addRows("sets", rows).print(options.json);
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
                .add("emulated", set.emulated);
        }
    }
    Report().addRows("constants", rows).print(options.json);
    return kDone;
}

int compareCalibrations(const Options& options) {
    db::Database database(options.database);
    const std::vector<db::CalibrationSet> sets = chosenSets(options, db::Calibrations(database));
    if (sets.at(0).kind != sets.at(1).kind) {
        throw InputError(fmt::format("set {} is of the kind {}, and set {} of {}", sets[0].id, sets[0].kind,
                                     sets[1].id, sets[1].kind));
    }
    std::map<std::string, std::array<std::optional<db::Constant>, 2>> parts;
    for (std::size_t side = 0; side < 2; ++side) {
        for (const db::Constant& constant : sets[side].constants) {
            parts[constant.part].at(side) = constant;
        }
    }
    Report::Rows rows;
    double largest = 0;
    for (const auto& [part, both] : parts) {
        const db::Constant a = both[0].value_or(db::Constant{.value = NAN});
        const db::Constant b = both[1].value_or(db::Constant{.value = NAN});
        if (a.value != b.value || a.shape != b.shape) {
            largest = std::max(largest, std::abs(b.value - a.value));
            rows.emplace_back()
                .add("part", part)
                .add("a", a.value)
                .add("b", b.value)
                .add("difference", b.value - a.value)
                .add("in_errors", (b.value - a.value) / std::hypot(a.error.value_or(NAN), b.error.value_or(NAN)));
        }
    }
    Report report;
    report.add("kind", sets[0].kind)
        .add("unit", db::kindNamed(sets[0].kind).unit)
        .add("same", parts.size() - rows.size());
    report.add("different", rows.size())
        .add("largest_difference", largest)
        .addRows("differences", rows)
        .print(options.json);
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
    const std::vector<db::CalibrationSet> sets = db::readCalibrations(
        options.input, bench::beginSet("", options.settings(), options.provenance, options.emulated, 0));
    db::Database database(options.database);
    std::vector<std::int64_t> ids;
    database.connection().transact([&] {
        std::ranges::transform(sets, std::back_inserter(ids),
                               [&](const db::CalibrationSet& set) { return db::Calibrations(database).add(set); });
    });
    Report().add("file", options.input).add("sets", ids).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
