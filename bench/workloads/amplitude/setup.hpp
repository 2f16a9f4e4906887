#pragma once

// From the settings to the engine's own terms, and results beside others'.

#include <optional>
#include <vector>

#include "beambench/amplitude.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {

inline constexpr std::uint64_t kMaxEventsInMemory = std::uint64_t{1} << 24;

[[nodiscard]] std::optional<amplitude::Process> namedProcess(const Settings& settings);
/// Throws BackendUnavailable. The aie backend is always there, if only as its emulator.
[[nodiscard]] Backend chooseAmplitudeBackend(Backend wanted);
[[nodiscard]] amplitude::Precision precisionOf(const Settings& settings, Backend backend);
[[nodiscard]] amplitude::Config amplitudeConfigOf(const Settings& settings, amplitude::Process process,
                                                  Backend backend);

struct OpenEngine {
    std::unique_ptr<amplitude::Engine> engine;
    bool emulated = false;
};
/// Of any backend. Throws InputError and DeviceError.
[[nodiscard]] OpenEngine openEngine(const Settings& settings, const amplitude::Config& config, Backend backend);

/// The settings must have their seed.
[[nodiscard]] amplitude::Source phaseSpaceOf(const Settings& settings);

/// Generated events on the host.
struct Sample {
    Sample(const amplitude::Source& source, std::uint64_t first, std::size_t count);

    [[nodiscard]] amplitude::Points points() { return {momenta, alphaS, weights}; }

    std::vector<amplitude::Momentum> momenta;
    std::vector<double> alphaS;
    std::vector<double> weights;
};

/// Over the larger of the two. That of a NaN is 1.
[[nodiscard]] double relativeDifference(double ours, double theirs);

struct Differences {
    void add(std::uint64_t event, double ours, double theirs);

    Moments errors;
    double worst = 0;
    std::uint64_t worstEvent = 0;
};

/// The worst relative error that a backend may have.
[[nodiscard]] double toleranceOf(amplitude::Precision precision);

}  // namespace beambench::bench
