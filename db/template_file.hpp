#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "beambench/calo.hpp"

namespace beambench::db {

/// One of g-2's template files. Throws InputError.
[[nodiscard]] calo::PulseTemplate readTemplateFile(const std::filesystem::path& path);

/// The bench's own form, as JSON.
[[nodiscard]] std::string toJson(const calo::PulseTemplate& shape);
/// Throws InputError, without a place.
[[nodiscard]] calo::PulseTemplate parseTemplate(std::string_view json);

}  // namespace beambench::db
