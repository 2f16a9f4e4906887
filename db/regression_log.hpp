#pragma once

// The numbers of regressions: all of them in the database, and those of a good day in a baseline file.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "db/sqlite/database.hpp"

namespace beambench::db {

struct RegressionValue {
    std::string scenario;
    std::string backend;
    std::string device;
    std::string quantity;
    double value = 0;
};

void logRegression(Database& database, const std::string& version, std::string_view outcome,
                   std::span<const RegressionValue> values);

/// A CSV file with a column for each member. Throws InputError.
[[nodiscard]] std::vector<RegressionValue> readBaseline(const std::filesystem::path& path);
void writeBaseline(const std::filesystem::path& path, std::span<const RegressionValue> values);

}  // namespace beambench::db
