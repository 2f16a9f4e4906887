#include "db/calibration_file.hpp"

#include <map>
#include <set>
#include <tuple>

#include "beambench/errors.hpp"
#include "db/io/csv_writer.hpp"
#include "db/table.hpp"
#include "db/template_file.hpp"
#include "db/utc.hpp"

namespace beambench::db {
namespace {

enum CalibrationColumn : std::uint8_t {
    Kind,
    Part,
    Value,
    Error,
    Unit,
    Set,
    Tag,
    Emulated,
    ValidFrom,
    ValidUntil,
    Author,
    Comment,
    Run,
    Shape
};

CalibrationSet setOf(const Table& table, std::size_t row, CalibrationSet set) {
    const auto given = [&](CalibrationColumn column) { return !table.text(row, column).empty(); };
    const auto time = [&](CalibrationColumn column) {
        const auto parsed = parseUtc(table.text(row, column));
        if (!parsed) {
            table.fail(
                row, fmt::format("'{}' is not a time in UTC, such as 2026-03-01T14:30", table.text(row, column)));
        }
        return *parsed;
    };
    set.kind = table.text(row, Kind);
    set.id = given(Set) ? table.integer(row, Set, 0, INT32_MAX) : 0;
    set.tag = given(Tag) ? table.text(row, Tag) : set.tag;
    set.emulated = (given(Emulated) && table.integer(row, Emulated, 0, 1) == 1) || set.emulated;
    set.validFrom = given(ValidFrom) ? time(ValidFrom) : set.validFrom;
    set.validUntil = given(ValidUntil) ? time(ValidUntil) : set.validUntil;
    set.author = given(Author) ? table.text(row, Author) : set.author;
    set.comment = given(Comment) ? table.text(row, Comment) : set.comment;
    set.run = given(Run) ? std::optional<std::int64_t>(table.integer(row, Run, 0, INT32_MAX)) : std::nullopt;
    return set;
}

auto heading(const CalibrationSet& s) {
    return std::tuple(s.id, s.kind, s.tag, s.emulated, s.validFrom, s.validUntil, s.author, s.comment, s.run);
}

}  // namespace

void writeCalibrations(const std::filesystem::path& path, Existing existing,
                       std::span<const CalibrationSet> sets) {
    CsvWriter csv(path, existing,
                  "kind,part,value,error,unit,set,tag,emulated,valid_from,valid_until,author,comment,run,shape");
    for (const CalibrationSet& set : sets) {
        for (const Constant& constant : set.constants) {
            csv.row(set.kind, constant.part, constant.value, constant.error.value_or(NAN),
                    kindNamed(set.kind).unit, set.id, set.tag, set.emulated ? 1 : 0, set.validFrom,
                    set.validUntil.value_or(""), set.author, set.comment, set.run ? fmt::to_string(*set.run) : "",
                    constant.shape ? toJson(*constant.shape) : "");
        }
    }
    csv.commit();
}

std::vector<CalibrationSet> readCalibrations(const std::filesystem::path& path, const CalibrationSet& usual) {
    const Table table(path, {"kind", "part", "value"},
                      {"error", "unit", "set", "tag", "emulated", "valid_from", "valid_until", "author", "comment",
                       "run", "shape"});
    std::vector<CalibrationSet> sets;
    std::map<decltype(heading(usual)), std::size_t> places;
    std::set<std::pair<std::size_t, std::string>> parts;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        CalibrationSet own = setOf(table, row, usual);
        Constant& constant = own.constants.emplace_back(Constant{table.text(row, Part), table.number(row, Value)});
        constant.error = table.text(row, Error).empty() ? std::nullopt : std::optional(table.number(row, Error));
        try {
            constant.shape = table.text(row, Shape).empty() ? std::nullopt
                                                            : std::optional(parseTemplate(table.text(row, Shape)));
            validate(own);
        } catch (const InputError& error) {
            table.fail(row, error.what());
        }
        if (const std::string unit = table.text(row, Unit); !unit.empty() && unit != kindNamed(own.kind).unit) {
            table.fail(row, fmt::format("a {} is in {}, not {}", own.kind, kindNamed(own.kind).unit, unit));
        }
        const std::size_t place = places.try_emplace(heading(own), sets.size()).first->second;
        if (!parts.emplace(place, constant.part).second) {
            table.fail(row, fmt::format("the {} of {} is listed twice", own.kind, constant.part));
        }
        place == sets.size() ? sets.push_back(own) : sets[place].constants.push_back(constant);
    }
    if (sets.empty()) {
        throw InputError(path.string() + ": lists no constant");
    }
    return sets;
}

}  // namespace beambench::db
