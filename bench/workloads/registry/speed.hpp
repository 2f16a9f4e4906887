#pragma once

// What `beambench speed NAME` asks of a workload.

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// An option of one workload's speed measurement.
struct SpeedOption {
    enum class Kind : std::uint8_t {
        Flag,
        Count,  ///< a whole number above 0
        Text,
        Setting,  ///< short for --set; `help` holds the setting's key
    };

    std::string name;  ///< such as "--rows"; without the dashes it is a positional argument
    Kind kind = Kind::Flag;
    std::string help;
    std::string valueName;  ///< stands for the value in --help, such as "FILE"; may be empty
};

struct SpeedRequest {
    Settings settings;  ///< with a seed
    Backend backend = Backend::Auto;
    double seconds = 2;                                       ///< how long to time each case
    std::map<std::string, std::string, std::less<>> options;  ///< those that were given, by their names

    [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
    /// Empty if the option was not given.
    [[nodiscard]] std::string text(std::string_view option) const;
    /// Throws InputError unless the value is a whole number from 1 to `most`.
    [[nodiscard]] std::optional<std::uint64_t> count(std::string_view option,
                                                     std::uint64_t most = INT64_MAX) const;
};

struct SpeedTest {
    /// The report has the keys backend, device, results_match and items_per_s, and limit_items_per_s or
    /// baseline_items_per_s. It is marked as failed if the results do not match the reference's.
    std::function<Report(const SpeedRequest&)> measure;
    std::vector<SpeedOption> options;
    std::string example;  ///< options for the example in --help
};

}  // namespace beambench::bench
