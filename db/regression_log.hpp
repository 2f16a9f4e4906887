#pragma once

// The numbers that regression scenarios measure. The database keeps all of them, and a baseline file those of a
// known good run.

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

/// A value as the database keeps it.
struct LoggedRegression {
    std::string time;
    std::string version;
    std::string outcome;  ///< of the scenario on that backend
    RegressionValue measured;
};

/// The values of one scenario or, for an empty name, of all. The oldest come first.
[[nodiscard]] std::vector<LoggedRegression> regressionHistory(Database& database, const std::string& scenario);

/// Reads a CSV file with a column for each member of RegressionValue. Throws InputError.
[[nodiscard]] std::vector<RegressionValue> readBaseline(const std::filesystem::path& path);
void writeBaseline(const std::filesystem::path& path, std::span<const RegressionValue> values);

}  // namespace beambench::db
