#pragma once

// Sets the matrix-element engine up from the settings, and compares its results with others.

#include <optional>
#include <vector>

#include "beambench/amplitude.hpp"
#include "bench/support/moments.hpp"
#include "bench/workloads/amplitude/settings.hpp"

namespace beambench::bench {

[[nodiscard]] std::optional<amplitude::Process> namedProcess(const MatrixElementSettings& me);
/// Throws BackendUnavailable. The aie backend is always there, if only as its emulator.
[[nodiscard]] Backend chooseAmplitudeBackend(Backend wanted);
[[nodiscard]] amplitude::Precision precisionOf(const MatrixElementSettings& me, Backend backend);
[[nodiscard]] amplitude::Config amplitudeConfigOf(const MatrixElementSettings& me, amplitude::Process process,
                                                  Backend backend);

struct OpenEngine {
    std::unique_ptr<amplitude::Engine> engine;
    bool emulated = false;
};
/// Opens an engine on any backend, aie included. Throws InputError and DeviceError.
[[nodiscard]] OpenEngine openEngine(const AieSettings& aie, const amplitude::Config& config, Backend backend);

[[nodiscard]] amplitude::Source phaseSpaceOf(const MatrixElementSettings& me, std::int64_t seed);

/// A number of events that takes about as long as this many events of gg_ttg. It is at least 1.
[[nodiscard]] std::size_t asLongAs(std::size_t eventsOfGgTtg, amplitude::Process process);

/// Generated events on the host.
struct Sample {
    Sample(const amplitude::Source& source, std::uint64_t first, std::size_t count);

    [[nodiscard]] amplitude::Points points() { return {momenta, alphaS, weights}; }

    std::vector<amplitude::Momentum> momenta;
    std::vector<double> alphaS;
    std::vector<double> weights;
};

/// The difference divided by the larger of the two values; 1 if either is NaN.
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
