#pragma once

#include <vector>

#include "bench/workloads/registry/job.hpp"
#include "db/regression_log.hpp"
#include "db/report/junit.hpp"

namespace beambench::bench {

inline constexpr std::int64_t kScenarioVersion = 1;

struct Expectation {
    std::string quantity;
    double least = 0;
    double most = 0;
    std::optional<double> tolerance;  ///< set if the limits were given as a value and a tolerance
};

struct Scenario {
    std::string name;
    JobKind kind;
    Job job;
    std::vector<Backend> backends;
    std::vector<Expectation> expectations;
    double slowdown = 0;  ///< the share of its baseline's speed that it may lose
};

/// `assignments` win over the file's own. Throws InputError.
[[nodiscard]] Scenario loadScenario(const std::filesystem::path& file,
                                    const std::vector<std::string>& assignments);

struct ScenarioOutcome {
    db::TestCase test;
    std::vector<db::RegressionValue> values;
    std::string uncompared;  ///< why its speeds were not compared with the baseline
};

/// An absent backend is a skip, unless it is `required`. Whatever else goes wrong is a failure, and so is a
/// baseline that has no rows for this scenario and backend.
[[nodiscard]] ScenarioOutcome runScenario(const Scenario& scenario, Backend backend, bool required,
                                          std::optional<std::span<const db::RegressionValue>> baseline);

}  // namespace beambench::bench
