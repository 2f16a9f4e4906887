#include "db/line_columns.hpp"

#include <fmt/format.h>

#include <array>

#include "beambench/names.hpp"
#include "db/column_words.hpp"

namespace beambench::db {
namespace {

constexpr std::string_view kTimeWords = "t time times timing timestamp ts t0 toa";
constexpr std::string_view kAboutTime =
    "track trk line hit event evt measured meas reco rec global abs stamp of arrival in f 0";
constexpr std::string_view kIntervalWords = "err error errors unc uncertainty d delta half halfwidth";
constexpr std::string_view kSigmaWords = "sigma sig res reso resolution std stddev rms";
constexpr std::string_view kEventWords =
    "event events evt evnt ev eid entry run subrun lumi lumiblock lumisection spill trigger trig orbit bc bx "
    "bunch "
    "crossing frame rof timeframe collision";
constexpr std::string_view kAboutEvent =
    "id no nr nb num number index idx ind count counter key n i f m mc global block readout";
/// Columns with these words may be constant for many rows, and yet do not separate events.
constexpr std::string_view kTrackWords =
    "x y z dx dy dz n vertex vtx pv truth true label charge q pdg pid type particle layer weight hits nhits ndf";

struct TimeUnit {
    std::string_view words;
    double ns;
};

constexpr std::array<TimeUnit, 5> kLineTimeUnits{{{"ns nsec nanosecond nanoseconds", 1},
                                                  {"ps psec picosecond picoseconds", 1e-3},
                                                  {"us usec microsecond microseconds", 1e3},
                                                  {"ms msec millisecond milliseconds", 1e6},
                                                  {"s sec second seconds", 1e9}}};

/// If the column's name has a word for time and one of the list `kind`, returns its unit in ns: `usualNs` if it
/// names no unit. Returns nothing for any other name.
std::optional<double> unitOfTime(std::string_view name, std::string_view kind, double usualNs) {
    if (isMadeOf(name, {kTimeWords, kind}, kAboutTime)) {
        return usualNs;
    }
    for (const TimeUnit& unit : kLineTimeUnits) {
        if (isMadeOf(name, {kTimeWords, kind, unit.words}, kAboutTime)) {
            return unit.ns;
        }
    }
    return std::nullopt;
}

std::optional<CollisionColumns::Time> onlyOne(const TableReader& table,
                                              const std::vector<CollisionColumns::Time>& found,
                                              std::string_view ours) {
    for (const CollisionColumns::Time& column : found) {
        if (found.size() == 1 || sameName(column.name, ours)) {
            return column;
        }
    }
    if (!found.empty()) {
        table.text().stream().file().fail(
            fmt::format("the columns '{}' and '{}' could both be {}: give that name to the right one",
                        found[0].name, found[1].name, ours));
    }
    return std::nullopt;
}

std::vector<CollisionColumns::Time> timesOf(const TableReader& table) {
    std::vector<CollisionColumns::Time> times;
    for (const std::string& name : table.header()) {
        if (const std::optional<double> ns = unitOfTime(name, kTimeWords, 1)) {
            times.push_back({name, *ns});
        }
    }
    return times;
}

}  // namespace

CollisionColumns::CollisionColumns(const TableReader& table) : time(onlyOne(table, timesOf(table), "t")) {
    // Two lines of one collision are within twice this many sigmas of each other.
    constexpr double kSigmas = 3;
    const double usualNs = time ? time->toNs : 1;
    std::vector<Time> errors;
    for (const std::string& name : table.header()) {
        if (time && name == time->name) {
            continue;
        }
        if (const std::optional<double> sigma = unitOfTime(name, kSigmaWords, usualNs)) {
            errors.push_back({name, kSigmas * *sigma});
        } else if (const std::optional<double> half = unitOfTime(name, kIntervalWords, usualNs)) {
            errors.push_back({name, *half});
        } else if (isMadeOf(name, {kEventWords}, kAboutEvent)) {
            events.push_back(name);
        } else if (!time && hasWord(name, "t time timestamp")) {
            table.text().stream().file().fail(
                fmt::format("the column '{}' may hold the time, but its name or unit is not known: call it t, or "
                            "t_ps, t_ns, t_us, t_ms or t_s, or remove it",
                            name));
        } else if (!name.empty() && !hasWord(name, kTrackWords) && std::ranges::count(table.header(), name) == 1) {
            others.push_back(name);
        }
    }
    timeError = time ? onlyOne(table, errors, "t_err") : std::nullopt;
}

}  // namespace beambench::db
