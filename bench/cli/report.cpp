#include "bench/cli/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace beambench::cli {
namespace {

using Json = nlohmann::ordered_json;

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

}  // namespace

void Report::print(bool json) const {
    std::string text = text_.value_or("");
    if (json) {
        Json object = Json::object();
        for (const auto& [key, value] : entries_) {
            const std::size_t slash = key.find('/');
            Json& place =
                slash == std::string::npos ? object[key] : object[key.substr(0, slash)][key.substr(slash + 1)];
            place = std::visit(ToJson(), value);
        }
        text = object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    } else if (!text_) {
        std::size_t width = 0;
        for (const auto& [key, value] : entries_) {
            width = std::max(width, key.size());
        }
        for (const auto& [key, value] : entries_) {
            text += fmt::format("{:<{}} {}\n", key + ':', width + 1, std::visit(ToText(), value));
        }
    }
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        std::perror("beambench: standard output");
    }
}

}  // namespace beambench::cli
