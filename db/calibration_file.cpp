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
    Shape,
    BiasVolts,
    Celsius,
    Method
};

/// Whether the table's dates put the day or the month first. Unknown if no date proves an order, or if they
/// disagree.
DayOrder dayOrderOf(const Table& table) {
    std::set<DayOrder> shown;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        for (const CalibrationColumn column : {ValidFrom, ValidUntil}) {
            if (const std::string date = table.text(row, column); !date.empty()) {
                shown.insert(dayOrderShownBy(date));
            }
        }
    }
    shown.erase(DayOrder::Unknown);
    return shown.size() == 1 ? *shown.begin() : DayOrder::Unknown;
}

/// Returns the set that a row belongs to. `order` is worked out from the table when a date first needs it.
CalibrationSet setOf(const Table& table, std::size_t row, CalibrationSet set, DayOrder& order) {
    const auto given = [&](CalibrationColumn column) { return !table.text(row, column).empty(); };
    const auto time = [&](CalibrationColumn column) {
        const std::string text = table.text(row, column);
        std::optional<std::string> parsed = parseUtc(text, order);
        if (!parsed && parseUtc(text, DayOrder::DayFirst)) {
            order = dayOrderOf(table);
            parsed = parseUtc(text, order);
        }
        if (!parsed) {
            table.fail(row, describeBadTime(text));
        }
        return *parsed;
    };
    try {
        set.kind = kindNamed(table.text(row, Kind)).name;
    } catch (const InputError& error) {
        table.fail(row, error.what());
    }
    set.id = given(Set) ? table.integer(row, Set, 0, INT32_MAX) : 0;
    set.tag = given(Tag) ? table.text(row, Tag) : set.tag;
    set.emulated = (given(Emulated) && table.integer(row, Emulated, 0, 1) == 1) || set.emulated;
    set.validFrom = given(ValidFrom) ? time(ValidFrom) : set.validFrom;
    set.validUntil = given(ValidUntil) ? time(ValidUntil) : set.validUntil;
    set.author = given(Author) ? table.text(row, Author) : set.author;
    set.comment = given(Comment) ? table.text(row, Comment) : set.comment;
    set.run = given(Run) ? std::optional<std::int64_t>(table.integer(row, Run, 0, INT32_MAX)) : std::nullopt;
    const auto number = [&](CalibrationColumn column) {
        return given(column) ? std::optional(table.number(row, column)) : std::nullopt;
    };
    set.conditions = {number(BiasVolts), number(Celsius)};
    set.method = table.text(row, Method);
    return set;
}

void forgetOrigin(CalibrationSet& set, const CalibrationSet& usual, std::span<const CalibrationSet> stored,
                  const std::string& now) {
    const auto origin = std::ranges::find(stored, set.id, &CalibrationSet::id);
    if (origin == stored.end() || origin->kind != set.kind || origin->validFrom != set.validFrom ||
        origin->emulated != set.emulated) {
        return;
    }
    set.validFrom = std::max(set.validFrom, now);
    set.author = set.author == origin->author ? usual.author : set.author;
    set.comment = set.comment == origin->comment ? fmt::format("from set {}", origin->id) : set.comment;
}

void obey(const ImportOptions& options, CalibrationSet& set) {
    set.tag = options.tag.value_or(set.tag);
    set.author = options.author.value_or(set.author);
    set.comment = options.comment.value_or(set.comment);
    set.validFrom = options.validFrom.value_or(set.validFrom);
    set.validUntil = options.validUntil ? options.validUntil : set.validUntil;
}

/// Of two sets that are both valid, the one with the higher rank is in force.
auto rankOf(const CalibrationSet& s) {
    return std::tuple(s.validFrom, s.id, s.kind, s.tag, s.emulated);
}

auto heading(const CalibrationSet& s) {
    return std::tuple(rankOf(s), s.validUntil, s.author, s.comment, s.run, s.conditions.biasVolts,
                      s.conditions.celsius, s.method);
}

}  // namespace

void writeCalibrations(const std::filesystem::path& path, Existing existing,
                       std::span<const CalibrationSet> sets) {
    CsvWriter csv(path, existing,
                  "kind,part,value,error,unit,set,tag,emulated,valid_from,valid_until,author,comment,run,shape,"
                  "bias_volts,celsius,method");
    for (const CalibrationSet& set : sets) {
        for (const Constant& constant : set.constants) {
            csv.row(set.kind, constant.part, constant.value, constant.error.value_or(NAN),
                    kindNamed(set.kind).unit, set.id, set.tag, set.emulated ? 1 : 0, set.validFrom,
                    set.validUntil.value_or(""), set.author, set.comment, set.run ? fmt::to_string(*set.run) : "",
                    constant.shape ? toJson(*constant.shape) : "", set.conditions.biasVolts.value_or(NAN),
                    set.conditions.celsius.value_or(NAN), set.method);
        }
    }
    csv.commit();
}

std::vector<CalibrationSet> readCalibrations(const std::filesystem::path& path, const CalibrationSet& usual,
                                             const ImportOptions& options,
                                             std::span<const CalibrationSet> stored) {
    const Table table(path, {"kind", "part", "value"},
                      {"error", "unit", "set", "tag", "emulated", "valid_from", "valid_until", "author", "comment",
                       "run", "shape", "bias_volts", "celsius", "method"});
    const std::string now = utcNow();
    DayOrder order = DayOrder::Unknown;
    std::map<decltype(heading(usual)), CalibrationSet> sets;
    std::set<std::pair<decltype(rankOf(usual)), std::string>> parts;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        CalibrationSet own = setOf(table, row, usual, order);
        forgetOrigin(own, usual, stored, now);
        obey(options, own);
        Constant& constant = own.constants.emplace_back(Constant{table.text(row, Part), table.number(row, Value)});
        constant.error = table.text(row, Error).empty() ? std::nullopt : std::optional(table.number(row, Error));
        try {
            constant.shape = table.text(row, Shape).empty() ? std::nullopt
                                                            : std::optional(parseTemplate(table.text(row, Shape)));
            validate(own);
            if (options.nameOfPart) {
                constant.part = options.nameOfPart(kindNamed(own.kind), constant.part);
            }
        } catch (const InputError& error) {
            table.fail(row, error.what());
        }
        if (const std::string unit = table.text(row, Unit);
            !unit.empty() && !sameName(unit, kindNamed(own.kind).unit)) {
            table.fail(row, fmt::format("a {} is in {}, not {}", own.kind, kindNamed(own.kind).unit, unit));
        }
        if (!parts.emplace(rankOf(own), lowerCase(constant.part)).second) {
            table.fail(row,
                       fmt::format("the {} of {} is listed twice for the same time", own.kind, constant.part));
        }
        if (const auto [set, isNew] = sets.try_emplace(heading(own), own); !isNew) {
            set->second.constants.push_back(constant);
        }
    }
    if (sets.empty()) {
        throw InputError(path.string() + ": lists no constant");
    }
    std::vector<CalibrationSet> ordered;
    std::ranges::transform(sets, std::back_inserter(ordered), [](const auto& entry) { return entry.second; });
    return ordered;
}

}  // namespace beambench::db
