#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "beambench/calo.hpp"

namespace beambench::db {

/// Reads one of g-2's template files. Throws InputError.
[[nodiscard]] calo::PulseTemplate readTemplateFile(const std::filesystem::path& path);

/// The template in the bench's own form, which is JSON.
[[nodiscard]] std::string toJson(const calo::PulseTemplate& shape);
/// Reads the bench's own form. Its InputError names no file, so the caller adds that.
[[nodiscard]] calo::PulseTemplate parseTemplate(std::string_view json);

}  // namespace beambench::db
