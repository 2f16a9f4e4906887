#pragma once

// A baseline is the saved results of a good run of the scenarios. Later results are compared with it.

#include "bench/regress/scenario.hpp"

namespace beambench::bench {

struct Comparison {
    std::vector<std::string> faults;  ///< each names its quantity
    std::string uncompared;           ///< why speeds were not compared; empty if they were
};

/// Compares every quantity, whether or not the scenario has a limit for it.
[[nodiscard]] Comparison compareWithBaseline(const Scenario& scenario, Backend backend, const JobResult& result,
                                             std::span<const db::RegressionValue> baseline);

/// The rows of one file that the user named, or of the baseline.csv in each folder of scenarios. Here a row names
/// its scenario by its path from the top folder, such as calo/fills.
class Baseline {
public:
    /// `folders` are relative to `top`. `named` may be empty, and a file that is absent has no rows. Throws
    /// InputError.
    Baseline(std::filesystem::path top, std::span<const std::filesystem::path> folders,
             std::filesystem::path named);

    /// The baseline files that exist.
    [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
    [[nodiscard]] std::span<const db::RegressionValue> rows() const { return rows_; }

    void forget(const std::string& scenario, const std::string& backend);
    /// Replaces the rows of the same scenario, backend and device, and writes the files. Other rows stay.
    void save(std::span<const db::RegressionValue> fresh);

private:
    void read(const std::filesystem::path& file, const std::filesystem::path& folder);

    std::filesystem::path top_;
    std::filesystem::path named_;
    std::vector<std::filesystem::path> files_;
    std::vector<db::RegressionValue> rows_;
};

}  // namespace beambench::bench
