#pragma once

// What a scenario can run. A job turns settings and an input into named numbers.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "bench/settings/settings.hpp"
#include "db/midas/run_header.hpp"

namespace beambench::bench {

/// The most events that a job or a speed measurement may be asked for, since it keeps them all in memory.
inline constexpr std::uint64_t kMaxEventsInMemory = std::uint64_t{1} << 24;

struct Job {
    Settings settings;
    Backend backend = Backend::Cpu;
    std::filesystem::path input;  ///< empty for emulated or generated data
    std::optional<std::uint64_t> fills;
    std::optional<std::uint64_t> events;
    std::filesystem::path calibrations;  ///< a file that `calib export` wrote; may be empty
    std::filesystem::path scratch;       ///< a temporary folder for this job alone

    std::map<std::string, std::filesystem::path> files;  ///< those that its kind needs, by their keys

    /// This database holds only the job's calibrations, so that those of the bench cannot change the result.
    [[nodiscard]] std::filesystem::path database() const { return scratch / "bench.sqlite"; }
};

struct JobResult {
    std::string device;
    std::map<std::string, double> values;
    std::string damage;                 ///< what is wrong with the input, if none of the values counts that
    std::vector<std::string> failures;  ///< why values that the scenario asks for are missing
};

/// A value whose name starts with this is a speed: more is better, and it is only compared on the same device.
inline constexpr std::string_view kSpeedPrefix = "speed";

/// Gives the backend to use for the one that the user asks for, which may be Auto. Throws BackendUnavailable.
using ChooseBackend = std::function<Backend(Backend)>;

/// Accepts these backends, and takes the first for Auto.
[[nodiscard]] ChooseBackend onlyBackends(std::vector<Backend> backends);

struct JobKind {
    std::string name;  ///< a scenario asks for it with workload = "NAME"
    std::function<JobResult(const Job&)> run;
    bool takesInput = false;
    bool takesCalibrations = false;
    ChooseBackend chooseBackend;     ///< if empty, the workload's is used
    std::vector<std::string> files;  ///< the keys of the files that a scenario must name
};

/// Throws InputError if the job brings calibrations and `constants` has used none of them.
void requireCalibrationsUsed(const Job& job, const db::RunConstants& constants);
/// The job's constants for the emulated detector. Throws as requireCalibrationsUsed() does.
[[nodiscard]] db::RunConstants emulatedConstantsOf(const Job& job);

}  // namespace beambench::bench
