#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/workloads/registry/speed.hpp"

namespace beambench::bench {

/// Fills a second: the engine's, and that of the limit which it is measured against.
struct Rates {
    double engine = 0;
    double limit = 0;
};

struct CaloSpeed {
    Backend backend = Backend::Cpu;
    std::string device;
    std::size_t channels = 0;
    std::uint64_t fillBytes = 0;
    double islandsPerFill = 0;
    double pulsesPerFill = 0;
    std::string mismatch;  ///< where the results first differ from the reference's; empty if nowhere
    /// With the fills already in the memory of the device. The limit is the rate of only reading them.
    Rates resident;
    /// For CUDA, with the fills in pinned host memory. The limit is the rate of only copying them.
    std::optional<Rates> fromHost;
    /// As `resident`, but with the pulse fit, which the other two leave out.
    std::optional<Rates> withFit;
    /// For CUDA, the seconds from giving the engine a single fill in pinned host memory to having its result, with
    /// the pulse fit if that is on. This is how a run uses the engine.
    std::optional<double> singleFillSeconds;
};

inline constexpr std::uint64_t kMostSpeedFills = 256;

/// Makes the engine that is timed, and checked against the reference.
using MakeCaloEngine = std::function<std::unique_ptr<calo::Engine>(const calo::Config&, Backend)>;

/// Times one backend on `fills` different fills, laid out by the unpacker as in a run. With `measuresPeaks`, the
/// rates include measuring each fill's peaks, which is done on the calling thread.
[[nodiscard]] CaloSpeed measureCalo(const Settings& settings, Backend backend, std::size_t fills, double seconds,
                                    const MakeCaloEngine& make = calo::makeEngine, bool measuresPeaks = false);
[[nodiscard]] Report reportCaloSpeed(const SpeedRequest& request, const MakeCaloEngine& make = calo::makeEngine);

}  // namespace beambench::bench
