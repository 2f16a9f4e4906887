#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "db/io/output_file.hpp"
#include "engine/precession/wiggle.hpp"

namespace beambench::db {

/// A table with the columns t_us and counts, and perhaps dispersion, put in time order. Throws InputError unless
/// the bins are evenly spaced.
[[nodiscard]] std::vector<precession::Bin> readHistogram(const std::filesystem::path& path);
void writeHistogram(const std::filesystem::path& path, Existing existing, std::span<const precession::Bin> bins);

}  // namespace beambench::db
