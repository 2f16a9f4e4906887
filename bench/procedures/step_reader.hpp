#pragma once

#include "bench/procedures/step.hpp"
#include "bench/settings/data_file.hpp"

namespace beambench::bench {

/// The values that the user gives for swept settings, in place of the file's. Each is a list of assignments.
using GivenSweeps = std::map<std::string, std::vector<std::string>, std::less<>>;

/// What the tops of a procedure's files set for all their steps, as assignments.
struct SharedSettings {
    std::vector<std::string> defaults;
    std::vector<std::string> set;

    /// Adds the tables of a file that this one includes. What the including file sets wins.
    void include(const DataTable& root);
};

/// Refuses a setting that would change nothing in a step without runs, which uses the digitizer as the procedure
/// has opened it. `where` is the table's key that has the assignment.
void requireEffective(const DataTable& table, std::string_view where, std::string_view assignment);

/// Reads a step, and checks each of its points against the settings' limits. Throws InputError.
[[nodiscard]] Step readStep(const DataTable& table, const SharedSettings& shared, const Settings& settings,
                            const GivenSweeps& given);

}  // namespace beambench::bench
