#include "bench/settings/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "bench/settings/schema.hpp"
#include "bench/settings/toml_file.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

/// Quotes a text in the form that TOML and JSON share.
std::string literal(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        const bool control = static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
        quoted += control ? fmt::format("\\u{:04x}", static_cast<int>(c))
                          : fmt::format("{}{}", c == '"' || c == '\\' ? "\\" : "", c);
    }
    return quoted + '"';
}

template <class Number>
    requires std::is_arithmetic_v<Number>
std::string literal(Number value) {
    return fmt::format("{}", value);
}

template <class T>
std::string literal(const std::vector<T>& values) {
    constexpr std::size_t kPerLine = 18;
    std::string text = "[";
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::string_view separator = i % kPerLine == 0 ? ",\n    " : ", ";
        text.append(i == 0 ? "" : separator).append(literal(values[i]));
    }
    return text + ']';
}

struct ToLiteral {
    std::string operator()(const auto* value) const { return literal(*value); }
    std::string operator()(const Choice& choice) const { return literal(choice.names.at(*choice.value)); }
};

/// Stores one TOML value in its field.
class Assignment {
public:
    Assignment(const Field& field, const toml::node& node, std::string place)
        : field_(field), node_(node), place_(std::move(place)) {}

    void operator()(auto* target) const { read(node_, *target); }

    void operator()(const Choice& choice) const {
        if (!node_.is_string()) {
            fail(fmt::format("one of \"{}\"", fmt::join(choice.names, "\", \"")));
        }
        try {
            const auto found = findNamed(field_.key, node_.value_or(std::string_view()), choice.names);
            *choice.value = static_cast<std::uint8_t>(found - choice.names.begin());
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", place_, error.what()));
        }
    }

private:
    [[noreturn]] void fail(std::string_view wanted) const {
        throw InputError(fmt::format("{}: {} must be {}", place_, field_.key, wanted));
    }

    void read(const toml::node& node, std::string& text) const {
        if (!node.is_string()) {
            fail("text in quotes");
        }
        text = node.value_or(std::string());
    }

    template <class Number>
    void read(const toml::node& node, Number& number) const {
        const std::int64_t integer = node.is_integer() ? node.value_or(std::int64_t{0}) : 0;
        const double value = node.is_integer() ? static_cast<double>(integer) : node.value_or(double{NAN});
        const bool whole = node.is_integer() || (value == std::floor(value) && std::abs(value) < 0x1p53);
        const bool inRange = value >= field_.least && value <= field_.most;
        if constexpr (std::is_floating_point_v<Number>) {
            number = inRange ? value : (fail(fmt::format("a number from {} to {}", field_.least, field_.most)), 0);
        } else {
            if (!inRange || !whole || std::fmod(value, field_.multipleOf) != 0) {
                fail(fmt::format(
                    "a {} from {:.0f} to {:.0f}",
                    field_.multipleOf == 1 ? "whole number" : fmt::format("multiple of {}", field_.multipleOf),
                    field_.least, field_.most));
            }
            number = node.is_integer() ? static_cast<Number>(integer) : static_cast<Number>(value);
        }
    }

    template <class T>
    void read(const toml::node& node, std::vector<T>& values) const {
        if (!node.is_array()) {
            fail("a list in square brackets");
        }
        values.clear();
        for (const toml::node& element : *node.as_array()) {
            read(element, values.emplace_back());
        }
    }

    const Field& field_;
    const toml::node& node_;
    std::string place_;
};

Field findField(Settings& settings, std::string_view written, std::string_view place) {
    const std::string key = db::lowerCase(written);
    std::vector<Field> fields;
    try {
        fields = settings.sections.namedFields(key);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", place, error.what()));
    }
    if (fields.empty()) {
        fields = fieldsOf(settings);
    }
    if (const auto known = std::ranges::find(fields, key, &Field::key); known != fields.end()) {
        return *known;
    }
    // A key that lacks its section is nearest to the same name with one.
    const auto distance = [&](const Field& field) {
        return std::min(editDistance(key, field.key),
                        1 + editDistance(key, field.key.substr(field.key.find('.') + 1)));
    };
    throw InputError(
        fmt::format("{}: there is no setting {}; the nearest is {}, and `beambench settings` lists all", place,
                    key, std::ranges::min_element(fields, {}, distance)->key));
}

bool isOneQuotedText(std::string_view text) {
    if (text.size() < 2 || (text.front() != '"' && text.front() != '\'') || text.back() != text.front()) {
        return false;
    }
    try {
        return toml::parse(fmt::format("value = [{}, 0]", text))["value"].as_array()->size() == 2;
    } catch (const toml::parse_error&) {
        return false;
    }
}

/// On a command line, text needs no quotes and a list no brackets.
std::string asToml(const Field& field, std::string_view text) {
    const auto& target = field.target;
    if (std::holds_alternative<std::string*>(target)) {
        return isOneQuotedText(text) ? std::string(text) : literal(text);
    }
    if (text.starts_with('[') || text.starts_with('"') || text.starts_with('\'')) {
        return std::string(text);
    }
    if (std::holds_alternative<Choice>(target)) {
        return literal(text);
    }
    if (std::holds_alternative<std::vector<std::string>*>(target)) {
        std::vector<std::string_view> items;
        for (; !text.empty(); text.remove_prefix(std::min(items.back().size() + 1, text.size()))) {
            items.push_back(text.substr(0, text.find(',')));
        }
        return literal(items);
    }
    const bool list = std::holds_alternative<std::vector<double>*>(target) ||
                      std::holds_alternative<std::vector<std::uint32_t>*>(target);
    return list ? fmt::format("[{}]", text) : std::string(text);
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Its help line, and its line in a settings file with `prefix` in front.
std::string describeField(const Field& field, std::string_view prefix, std::string_view key) {
    const auto* choice = std::get_if<Choice>(&field.target);
    return fmt::format("# {}.{}\n{}{} = {}\n", field.meaning,
                       choice != nullptr ? fmt::format(" One of: {}.", fmt::join(choice->names, ", ")) : "",
                       prefix, key, std::visit(ToLiteral(), field.target));
}

/// A list of addresses gives the number of crates, and one typed address means that crate alone.
void settleCrates(Settings& settings) {
    Settings::Experiment& all = settings.experiment;
    const auto isTyped = [&](std::string_view key) { return settings.typed.contains(key); };
    if (isTyped("experiment.crates")) {
        return;
    }
    if (isTyped("crate.amc13") && !isTyped("experiment.amc13") && !settings.crate.amc13.empty() &&
        settings.crate.amc13.find(kCratePlaceholder) == std::string::npos) {
        all.amc13.clear();
        all.link.clear();
        all.crates = 1;
    } else if (all.crates == 1 && !all.amc13.empty()) {
        all.crates = static_cast<std::uint32_t>(all.amc13.size());
    }
}

}  // namespace

void applyFile(Settings& settings, const std::filesystem::path& file) {
    const toml::table root = readToml(file, kSettingsVersion);
    const Settings before = settings;
    for (const auto& [key, value] : settingsIn(root)) {
        const std::string place = fmt::format("{}:{}", file.string(), value->source().begin.line);
        const Field field = findField(settings, key, place);
        std::visit(Assignment(field, *value, place), field.target);
    }
    resolvePaths(settings, before, file.parent_path());
}

void resolvePaths(Settings& settings, const Settings& before, const std::filesystem::path& folder) {
    Settings earlier = before;
    const std::vector<Field> old = fieldsOf(earlier);
    for (const Field& field : fieldsOf(settings)) {
        if (!field.isPath) {
            continue;
        }
        std::string& path = *std::get<std::string*>(field.target);
        const auto was = std::ranges::find(old, field.key, &Field::key);
        if (!path.empty() && path != field.noPath &&
            (was == old.end() || path != *std::get<std::string*>(was->target))) {
            path = (folder / path).string();
        }
    }
}

void applyAssignment(Settings& settings, std::string_view keyEqualsValue) {
    requireTomlLimits(keyEqualsValue, "--set");
    const std::string place = fmt::format("--set {}", keyEqualsValue);
    const std::size_t equals = keyEqualsValue.find('=');
    if (equals == std::string_view::npos) {
        throw InputError(place + ": write section.key=value");
    }
    const Field field = findField(settings, trimmed(keyEqualsValue.substr(0, equals)), place);
    toml::table parsed;
    try {
        parsed = toml::parse(fmt::format("value = {}", asToml(field, trimmed(keyEqualsValue.substr(equals + 1)))));
    } catch (const toml::parse_error&) {
        if (db::showsDecimalComma(trimmed(keyEqualsValue.substr(equals + 1)))) {
            throw InputError(place + ": write a number with a decimal point, not a comma");
        }
        parsed.insert("value", false);  // no field takes this, and each then says what it does take
    }
    std::visit(Assignment(field, parsed.at("value"), place), field.target);
}

Settings loadSettings(const std::filesystem::path& file, const std::vector<std::string>& assignments,
                      Settings settings) {
    settings.typed.clear();
    if (!file.empty()) {
        applyFile(settings, file);
    }
    for (const std::string& assignment : assignments) {
        applyAssignment(settings, assignment);
        settings.typed.insert(
            db::lowerCase(trimmed(std::string_view(assignment).substr(0, assignment.find('=')))));
    }
    settleCrates(settings);
    return settings;
}

db::SettingList listSettings(const Settings& settings) {
    Settings copy = settings;
    copy.alarms.command.clear();
    db::SettingList list;
    for (const Field& field : fieldsOf(copy)) {
        list.emplace_back(field.key, std::visit(ToLiteral(), field.target));
    }
    return list;
}

std::vector<std::string> assignmentsOf(const db::SettingList& list) {
    std::vector<std::string> assignments;
    assignments.reserve(list.size());
    for (const auto& [key, value] : list) {
        assignments.push_back(fmt::format("{}={}", key, value));
    }
    return assignments;
}

std::string assignmentOf(const Field& field) {
    return fmt::format("{}={}", field.key, std::visit(ToLiteral(), field.target));
}

std::string quotedText(std::string_view text) {
    return literal(text);
}

std::string toToml(const Settings& settings) {
    Settings copy = settings;
    std::string text = fmt::format("version = {}\n", kSettingsVersion);
    std::string section;
    for (const Field& field : fieldsOf(copy)) {
        const std::size_t dot = field.key.rfind('.');
        if (std::exchange(section, field.key.substr(0, dot)) != field.key.substr(0, dot)) {
            const std::size_t name = section.find('.');
            text += fmt::format("\n[{}]\n", name == std::string::npos
                                                ? section
                                                : section.substr(0, name + 1) + literal(section.substr(name + 1)));
        }
        text += describeField(field, "", std::string_view(field.key).substr(dot + 1));
    }
    for (const auto& [name, kind] : sectionKinds()) {
        if (kind.isNamed) {
            text += fmt::format(
                "\n# There may be any number of these sections, each with a name of its own.\n# [{}.NAME]\n",
                name);
            std::any example = kind.make();
            for (const Field& field : kind.fields(example)) {
                text += describeField(field, "# ", field.key);
            }
        }
    }
    return text;
}

}  // namespace beambench::bench
