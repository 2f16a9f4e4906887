#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string_view>

namespace beambench::bench {

/// Refuses long lines and deep nesting. The parser does not count dotted keys as nesting, and would run out of
/// stack. Throws InputError.
void requireTomlLimits(std::string_view text, std::string_view origin);

/// Reads a TOML file, with its keys in lower case. Its `version` key may be at most the given one, and is removed.
/// Throws InputError.
[[nodiscard]] toml::table readToml(const std::filesystem::path& file, std::int64_t version);

/// Each value in a table of settings, with its whole key, such as calo.threshold or channel.3.label.
[[nodiscard]] std::vector<std::pair<std::string, const toml::node*>> settingsIn(const toml::table& root);

}  // namespace beambench::bench
