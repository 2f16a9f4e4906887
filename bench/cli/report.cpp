#include "bench/cli/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>

#include "bench/support/log.hpp"
#include "bench/support/progress_line.hpp"

namespace beambench::cli {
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

/// Each column as wide as its widest cell.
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

std::string toTable(const std::vector<Report::Entries>& rows) {
    std::vector<std::vector<std::string>> lines(1);
    std::ranges::transform(rows.front(), std::back_inserter(lines[0]),
                           [](const auto& entry) { return entry.first; });
    for (const Report::Entries& row : rows) {
        std::ranges::transform(row, std::back_inserter(lines.emplace_back()), [](const auto& entry) {
            const std::string cell = bench::printable(std::visit(ToText(), entry.second));
            return cell == "unknown" ? "-" : cell;
        });
    }
    return align(lines);
}

}  // namespace

Report& Report::addTable(std::string key, const bench::Table& table) {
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

void Report::print(bool json) const {
    std::string text = text_.value_or("");
    if (json) {
        Json object = toObject(entries_);
        for (const auto& [key, rows] : tables_) {
            std::ranges::transform(rows, std::back_inserter(object[key] = Json::array()), toObject);
        }
        text = object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    } else if (!text_) {
        std::vector<std::vector<std::string>> lines;
        std::ranges::transform(entries_, std::back_inserter(lines), [](const auto& entry) {
            return std::vector{bench::printable(entry.first) + ':',
                               bench::printable(std::visit(ToText(), entry.second))};
        });
        text = align(lines);
        for (const auto& [key, rows] : tables_) {
            text += rows.empty() ? fmt::format("no {}\n", key) : toTable(rows);
        }
    }
    bench::clearProgressLine();
    hasPrinted() = true;
    // main() finds a failure by the stream's error flag.
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

}  // namespace beambench::cli
