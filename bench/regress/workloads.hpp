#pragma once

// What a scenario can run. A workload turns settings and an input into named numbers.

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

struct Job {
    Settings settings;
    Backend backend = Backend::Cpu;
    std::filesystem::path input;  ///< empty for the emulator
    std::optional<std::uint64_t> fills;
    std::optional<std::uint64_t> events;
    std::filesystem::path scratch;  ///< an empty folder
};

struct JobResult {
    std::string device;
    std::map<std::string, double> values;
};

struct Workload {
    std::string_view name;
    JobResult (*run)(const Job&);
    /// Throws BackendUnavailable for a backend that this machine lacks.
    Backend (*chooseBackend)(Backend);
    bool takesInput = false;
};

/// A quantity that is a speed: more is better, and it compares only on the same device.
inline constexpr std::string_view kSpeedPrefix = "speed";

[[nodiscard]] std::span<const Workload> allWorkloads();

JobResult runMatrixElements(const Job& job);
JobResult runMatrixElementSpeed(const Job& job);
JobResult runAieModel(const Job& job);
JobResult runPileup(const Job& job);
JobResult runTpc(const Job& job);
JobResult runInferenceSpeed(const Job& job);
JobResult runVertices(const Job& job);
JobResult runVertexSpeed(const Job& job);

}  // namespace beambench::bench
