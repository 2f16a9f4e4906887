#include "bench/settings/data_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "beambench/errors.hpp"
#include "bench/settings/toml_file.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {

struct DataTable::Node {
    std::string file;
    std::shared_ptr<const toml::table> root;
    const toml::table* table;

    [[nodiscard]] toml::node_view<const toml::node> at(std::string_view key) const {
        for (const auto& [name, value] : *table) {
            if (sameName(name.str(), key)) {
                return toml::node_view<const toml::node>(value);
            }
        }
        return {};
    }

    [[noreturn]] void fail(const toml::node& where, std::string_view cause) const {
        throw InputError(fmt::format("{}:{}: {}", file, std::max<unsigned>(where.source().begin.line, 1), cause));
    }

    /// Accepts both "crate.samples" = 8 and crate.samples = 8, which TOML reads as a table in a table.
    [[nodiscard]] std::vector<std::pair<std::string, const toml::node*>> settings() const {
        auto found = settingsIn(*table);
        std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.second->source().begin; });
        return found;
    }

    /// The settings of a sweep. The keys of a range are no part of its setting's name.
    [[nodiscard]] std::vector<std::pair<std::string, const toml::node*>> swept() const {
        std::vector<std::pair<std::string, const toml::node*>> found{{"", table}};
        for (std::size_t next = 0; next < found.size();) {
            const auto [start, node] = found[next];
            if (!node->is_table() || (node != table && node->as_table()->contains("from"))) {
                ++next;
                continue;
            }
            found.erase(found.begin() + static_cast<std::ptrdiff_t>(next));
            for (const auto& [name, value] : *node->as_table()) {
                found.emplace_back(fmt::format("{}{}{}", start, start.empty() ? "" : ".", name.str()), &value);
            }
        }
        std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.second->source().begin; });
        return found;
    }

    /// The values of a range { from, to, step }, as text.
    [[nodiscard]] std::vector<std::string> valuesIn(const toml::table& range) const {
        constexpr double kMostValues = 10000;
        const double from = range["from"].value_or(double{NAN});
        const double span = range["to"].value_or(double{NAN}) - from;
        const double steps = std::abs(span / range["step"].value_or(double{NAN}));
        if (range.size() != 3 || !(steps <= kMostValues) || std::abs(steps - std::round(steps)) > 1e-6) {
            fail(range,
                 "a range is written { from = 0, to = 10, step = 2.5 }, and needs a whole number of steps, "
                 "up to 10000");
        }
        std::vector<std::string> values;
        for (long i = 0; i <= std::lround(steps); ++i) {
            const double value = from + (span * static_cast<double>(i) / std::max(std::round(steps), 1.0));
            values.push_back(fmt::format("{:.12g}", std::abs(value) < 1e-12 * std::abs(span) ? 0 : value));
        }
        return values;
    }

    [[nodiscard]] std::string assignment(const std::string& key, const toml::node& value) const {
        std::ostringstream literal;
        if (value.is_floating_point()) {
            literal << fmt::format("{}", value.value_or(0.0));
        } else if (!value.is_table()) {
            literal << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
        }
        return assignment(key, literal.str(), value);
    }

    [[nodiscard]] std::string assignment(const std::string& key, const std::string& literal,
                                         const toml::node& value) const {
        std::string assignment = fmt::format("{}={}", db::lowerCase(key), literal);
        try {
            Settings trial;
            applyAssignment(trial, assignment);
        } catch (const InputError& error) {
            const std::string_view message = error.what();
            const std::string place = fmt::format("--set {}: ", assignment);
            fail(value, message.substr(message.starts_with(place) ? place.size() : 0));
        }
        return assignment;
    }
};

DataTable DataTable::open(const std::filesystem::path& file, std::int64_t version) {
    const auto root = std::make_shared<const toml::table>(readToml(file, version));
    return DataTable(std::make_shared<Node>(Node{file.string(), root, root.get()}));
}

void DataTable::fail(std::string_view key, std::string_view cause) const {
    node_->fail(has(key) ? *node_->at(key).node() : *node_->table, cause);
}

bool DataTable::has(std::string_view key) const {
    return static_cast<bool>(node_->at(key));
}

bool DataTable::hasTable(std::string_view key) const {
    return node_->at(key).is_table();
}

std::vector<std::string> DataTable::keys() const {
    std::vector<std::string> names;
    for (const auto& [name, value] : *node_->table) {
        names.push_back(db::lowerCase(name.str()));
    }
    std::ranges::stable_sort(names, {},
                             [&](const std::string& name) { return node_->at(name).node()->source().begin; });
    return names;
}

void DataTable::allow(std::initializer_list<std::string_view> known) const {
    for (const std::string& key : keys()) {
        std::ignore = choose(key, "key", key, known);
    }
}

std::string DataTable::text(std::string_view key) const {
    if (has(key) && !node_->at(key).is_string()) {
        fail(key, fmt::format("{} must be text in quotes", key));
    }
    return node_->at(key).value_or(std::string());
}

std::vector<std::string> DataTable::texts(std::string_view key) const {
    std::vector<std::string> all;
    const toml::array* list = node_->at(key).as_array();
    if (has(key) && (list == nullptr || !(list->empty() || list->is_homogeneous(toml::node_type::string)))) {
        fail(key, fmt::format("{} must be a list of texts in square brackets", key));
    }
    while (list != nullptr && all.size() < list->size()) {
        all.push_back((*list)[all.size()].value_or(std::string()));
    }
    return all;
}

bool DataTable::flag(std::string_view key) const {
    if (has(key) && !node_->at(key).is_boolean()) {
        fail(key, fmt::format("{} must be true or false", key));
    }
    return node_->at(key).value_or(false);
}

std::optional<double> DataTable::number(std::string_view key, double least, double most) const {
    if (!has(key)) {
        return std::nullopt;
    }
    const double value = node_->at(key).value_or(double{NAN});
    if (!(value >= least && value <= most)) {
        fail(key, fmt::format("{} must be a number{}", key,
                              least > -1e300 ? fmt::format(" from {:g} to {:g}", least, most) : ""));
    }
    return value;
}

std::optional<std::uint64_t> DataTable::count(std::string_view key, std::uint64_t least,
                                              std::uint64_t most) const {
    const std::optional<double> value = number(key, static_cast<double>(least), static_cast<double>(most));
    if (value && *value != std::floor(*value)) {
        fail(key, fmt::format("{} must be a whole number", key));
    }
    return value ? std::optional(static_cast<std::uint64_t>(*value)) : std::nullopt;
}

DataTable DataTable::table(std::string_view key) const {
    static const toml::table none;
    const toml::table* found = has(key) ? node_->at(key).as_table() : &none;
    if (found == nullptr) {
        fail(key, fmt::format("{} must be a table", key));
    }
    return DataTable(std::make_shared<Node>(Node{node_->file, node_->root, found}));
}

std::vector<DataTable> DataTable::tables(std::string_view key) const {
    std::vector<DataTable> all;
    const toml::array* list = node_->at(key).as_array();
    if (has(key) && (list == nullptr || !(list->empty() || list->is_array_of_tables()))) {
        fail(key, fmt::format("{0} must be a list of tables, such as [[{0}]]", key));
    }
    while (list != nullptr && all.size() < list->size()) {
        all.push_back(
            DataTable(std::make_shared<Node>(Node{node_->file, node_->root, (*list)[all.size()].as_table()})));
    }
    return all;
}

std::vector<std::string> DataTable::assignments(std::string_view key, const std::string& section) const {
    std::vector<std::string> all;
    for (const auto& [name, value] : table(key).node_->settings()) {
        all.push_back(node_->assignment(section + name, *value));
    }
    return all;
}

std::vector<std::vector<std::string>> DataTable::sweeps(std::string_view key, const std::string& section,
                                                        const std::string& ending) const {
    std::vector<std::vector<std::string>> all;
    for (const auto& [name, values] : table(key).node_->swept()) {
        const std::string setting = fmt::format("{}{}{}", section, name, ending);
        std::vector<std::string>& own = all.emplace_back();
        if (const toml::table* range = values->as_table()) {
            for (const std::string& value : node_->valuesIn(*range)) {
                own.push_back(node_->assignment(setting, value, *range));
            }
        } else if (const toml::array* list = values->as_array()) {
            for (const toml::node& value : *list) {
                own.push_back(node_->assignment(setting, value));
            }
        }
        if (own.empty()) {
            node_->fail(*values, fmt::format("{} must be a list of values to sweep over, or a range such as "
                                             "{{ from = 0, to = 10, step = 2.5 }}",
                                             name));
        }
    }
    return all;
}

}  // namespace beambench::bench
