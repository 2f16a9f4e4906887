#pragma once

// What a scenario can run. A workload turns settings and an input into named numbers.

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "bench/settings/settings.hpp"
#include "db/midas/run_header.hpp"

namespace beambench::bench {

struct Job {
    Settings settings;
    Backend backend = Backend::Cpu;
    std::filesystem::path input;  ///< empty for the emulator
    std::optional<std::uint64_t> fills;
    std::optional<std::uint64_t> events;
    std::filesystem::path calibrations;  ///< a file of `calib export`; may be empty
    std::filesystem::path scratch;       ///< a folder of its own

    /// It holds the job's calibrations and no others, so that those of the bench do not change the result.
    [[nodiscard]] std::filesystem::path database() const { return scratch / "bench.sqlite"; }
};

struct JobResult {
    std::string device;
    std::map<std::string, double> values;
    std::string damage;  ///< what is wrong with the input, where no value counts it
};

struct Workload {
    std::string_view name;
    JobResult (*run)(const Job&);
    /// Throws BackendUnavailable for a backend that this machine lacks.
    Backend (*chooseBackend)(Backend);
    bool takesInput = false;
    bool takesCalibrations = false;
};

/// A quantity that is a speed: more is better, and it compares only on the same device.
inline constexpr std::string_view kSpeedPrefix = "speed";

[[nodiscard]] std::span<const Workload> allWorkloads();

/// For the emulated detector. Throws InputError if the job has calibrations and none of them applies.
[[nodiscard]] db::RunConstants emulatedConstantsOf(const Job& job);

JobResult runMatrixElements(const Job& job);
JobResult runMatrixElementSpeed(const Job& job);
JobResult runAieModel(const Job& job);
JobResult runPileup(const Job& job);
JobResult runTpc(const Job& job);
JobResult runInferenceSpeed(const Job& job);
JobResult runVertices(const Job& job);
JobResult runVertexSpeed(const Job& job);

}  // namespace beambench::bench
