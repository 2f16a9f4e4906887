#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/settings/settings.hpp"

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

/// Times one backend on `fills` different fills, laid out by the unpacker as in a run.
[[nodiscard]] CaloSpeed measureCalo(const Settings& settings, Backend backend, std::size_t fills, double seconds);

}  // namespace beambench::bench
