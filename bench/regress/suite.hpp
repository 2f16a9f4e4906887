#pragma once

// All the scenarios of a folder and its subfolders, with their baseline and their JUnit file.

#include <filesystem>
#include <string>
#include <vector>

#include "bench/report/report.hpp"
#include "db/report/junit.hpp"

namespace beambench::bench {

struct SuiteRequest {
    std::filesystem::path place;           ///< a folder or one scenario; empty for the shipped ones
    std::vector<std::string> assignments;  ///< changes to the settings, which win over each scenario's own
    std::string backend = "auto";          ///< any other backend is the only one to run, and must be available
    std::vector<std::string> required;     ///< backends for which a skip is a failure
    std::filesystem::path baseline;        ///< empty for the baseline.csv of each folder
    bool saveBaseline = false;
    std::filesystem::path junit;  ///< may be empty
    std::filesystem::path database;
};

struct SuiteOutcome {
    std::vector<db::TestCase> cases;  ///< at least one has failed, unless at least one has passed
    std::vector<std::filesystem::path> baselines;
    bool interrupted = false;

    [[nodiscard]] std::size_t count(db::TestCase::Outcome outcome) const;
};

/// From its start until its end the JUnit file holds a failure, so work that is cut short never looks green. A
/// fault in one scenario fails that scenario alone. Throws InputError for a fault in the request.
[[nodiscard]] SuiteOutcome runSuite(const SuiteRequest& request);

/// The report fails if any case has.
[[nodiscard]] Report reportSuite(const SuiteOutcome& outcome);

}  // namespace beambench::bench
