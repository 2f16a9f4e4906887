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
    /// With the fills where the backend computes. The limit only reads them.
    Rates resident;
    /// CUDA only, from pinned host memory. The limit only copies them.
    std::optional<Rates> fromHost;
    /// As `resident`, with the pulse fit. The others are without it.
    std::optional<Rates> withFit;
};

inline constexpr std::uint64_t kMostSpeedFills = 256;

/// Makes the engine that is timed, and checked against the reference.
using MakeCaloEngine = std::function<std::unique_ptr<calo::Engine>(const calo::Config&, Backend)>;

/// Times one backend on `fills` different fills, laid out by the unpacker as in a run.
[[nodiscard]] CaloSpeed measureCalo(const Settings& settings, Backend backend, std::size_t fills, double seconds,
                                    const MakeCaloEngine& make = calo::makeEngine);
[[nodiscard]] Report reportCaloSpeed(const SpeedRequest& request, const MakeCaloEngine& make = calo::makeEngine);

}  // namespace beambench::bench
