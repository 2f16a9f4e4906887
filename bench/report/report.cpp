#include "bench/report/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>

#include "beambench/names.hpp"
#include "bench/support/log.hpp"
#include "bench/support/progress_line.hpp"

namespace beambench::bench {
namespace {

using Json = nlohmann::ordered_json;

std::atomic<bool>& hasPrinted() {
    static std::atomic<bool> printed = false;
    return printed;
}

struct ToJson {
    Json operator()(std::monostate /*nothing*/) const { return nullptr; }
    Json operator()(const auto& value) const { return value; }
};

struct ToText {
    std::string operator()(std::monostate /*nothing*/) const { return "unknown"; }
    std::string operator()(double value) const {
        return std::isnan(value) ? "unknown" : fmt::format("{:.6g}", value);
    }
    std::string operator()(const std::vector<double>& values) const {
        return fmt::format("{:.6g}", fmt::join(values, " "));
    }
    std::string operator()(const std::vector<std::vector<std::int64_t>>& rows) const {
        return fmt::format("{} rows of numbers", rows.size());
    }
    template <class T>
    std::string operator()(const std::vector<T>& values) const {
        return values.empty() ? "none" : fmt::to_string(fmt::join(values, " "));
    }
    std::string operator()(const auto& value) const { return fmt::to_string(value); }
};

Json toObject(const Report::Entries& entries) {
    Json object = Json::object();
    for (const auto& [key, value] : entries) {
        const std::size_t slash = key.find('/');
        Json& place =
            slash == std::string::npos ? object[key] : object[key.substr(0, slash)][key.substr(slash + 1)];
        place = std::visit(ToJson(), value);
    }
    return object;
}

/// Pads each column to the width of its widest cell.
std::string align(const std::vector<std::vector<std::string>>& lines) {
    std::vector<std::size_t> widths(lines.empty() ? 0 : lines.front().size());
    for (const std::vector<std::string>& line : lines) {
        std::ranges::transform(line, widths, widths.begin(), [](const std::string& cell, std::size_t width) {
            return std::max(width, cell.size());
        });
    }
    std::string text;
    for (const std::vector<std::string>& line : lines) {
        for (std::size_t i = 0; i < line.size(); ++i) {
            text += i + 1 < line.size() ? fmt::format("{:<{}}  ", line[i], widths[i]) : line[i] + '\n';
        }
    }
    return text;
}

bool isUnknown(const Report::Value& value) {
    const double* number = std::get_if<double>(&value);
    return std::holds_alternative<std::monostate>(value) || (number != nullptr && std::isnan(*number));
}

std::string toTable(const std::vector<Report::Entries>& rows) {
    std::vector<std::vector<std::string>> lines(1);
    std::ranges::transform(rows.front(), std::back_inserter(lines[0]),
                           [](const auto& entry) { return entry.first; });
    for (const Report::Entries& row : rows) {
        std::ranges::transform(row, std::back_inserter(lines.emplace_back()), [](const auto& entry) {
            return isUnknown(entry.second) ? "-" : printable(std::visit(ToText(), entry.second));
        });
    }
    return align(lines);
}

}  // namespace

Report& Report::addTable(std::string key, const Table& table) {
    Rows rows(table.rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            std::visit([&](const auto& cell) { rows[row].add(table.columns[column], cell); },
                       table.rows[row].at(column));
        }
    }
    return addRows(std::move(key), rows);
}

bool Report::wasPrinted() {
    return hasPrinted();
}

void Report::erase(std::string_view key) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.first == key; });
}

Report& Report::fail(std::string reason) {
    failed_ = true;
    if (!reason.empty()) {
        reasons_.push_back(std::move(reason));
    }
    return *this;
}

const Report::Value& Report::at(std::string_view key) const {
    return findNamed("key", key, entries_, &Entries::value_type::first)->second;
}

const std::vector<Report::Entries>& Report::rows(std::string_view key) const {
    return findNamed("table", key, tables_, &decltype(tables_)::value_type::first)->second;
}

Table Report::table(std::string_view key) const {
    const auto asCell = []<class Own>(const Own& value) {
        if constexpr (std::is_constructible_v<Cell, Own>) {
            return Cell(value);
        } else {
            return Cell(ToText()(value));
        }
    };
    Table own;
    for (const Entries& entries : rows(key)) {
        own.columns.clear();
        Table::Row& row = own.rows.emplace_back();
        for (const auto& [name, value] : entries) {
            own.columns.push_back(name);
            row.push_back(std::visit(asCell, value));
        }
    }
    return own;
}

Table Report::keysAndValues() const {
    Table own{{"key", "value"}};
    for (const auto& [key, value] : entries_) {
        own.rows.push_back({key, std::visit(ToText(), value)});
    }
    return own;
}

std::string Report::toJson() const {
    Json object = toObject(entries_);
    for (const auto& [key, table] : tables_) {
        std::ranges::transform(table, std::back_inserter(object[key] = Json::array()), toObject);
    }
    return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string Report::toText() const {
    if (text_) {
        return *text_;
    }
    std::vector<std::vector<std::string>> lines;
    std::ranges::transform(entries_, std::back_inserter(lines), [](const auto& entry) {
        const std::string value = printable(std::visit(ToText(), entry.second));
        return std::vector<std::string>{printable(entry.first) + ':', value.empty() ? "none" : value};
    });
    std::string text = align(lines);
    for (const auto& [key, table] : tables_) {
        text += table.empty() ? fmt::format("no {}\n", key) : toTable(table);
    }
    return text;
}

void Report::print(bool json) const {
    const std::string text = json ? toJson() : toText();
    clearProgressLine();
    hasPrinted() = true;
    // A failed write sets the stream's error flag, which the program checks before it exits.
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

}  // namespace beambench::bench
