#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "db/io/output_file.hpp"
#include "engine/precession/wiggle.hpp"

namespace beambench::db {

struct HistogramFile {
    std::vector<precession::Bin> bins;
    std::string errorColumn;  ///< the column that gave the bins their errors; empty if there is none
};

/// Reads a table with the columns t_us and counts, and perhaps one of errors, variances or dispersions, and sorts
/// it by time. Throws InputError unless the bins are evenly spaced.
[[nodiscard]] HistogramFile readHistogram(const std::filesystem::path& path);
void writeHistogram(const std::filesystem::path& path, Existing existing, std::span<const precession::Bin> bins);

}  // namespace beambench::db
