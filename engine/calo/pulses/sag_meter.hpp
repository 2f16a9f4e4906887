#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "engine/calo/pulses/sag.hpp"

namespace beambench::calo {

struct MeasuredSag {
    std::uint64_t pulses = 0;  ///< the laser's pulses that were used
    std::optional<Sag> sag;    ///< only if the pulses show a sag by four standard errors
    double depthError = 0;     ///< of the mean depth
    double recoveryError = 0;  ///< in samples
};

/// Measures the sag of the gains with laser shots of a steady light, at many times within fills.
class SagMeter {
public:
    /// `injection` is in samples, from the start of the fill.
    SagMeter(std::size_t channels, double injection)
        : injection_(injection), channels_(channels), usual_(channels) {}

    /// Adds the pulses of one shot, unless a particle came with it. Leaves out a pulse that is saturated, overlaps
    /// another, or comes before the injection.
    void add(std::span<const Pulse> shot);
    [[nodiscard]] MeasuredSag measure() const;

    /// The sums over the pulses of a stretch of time.
    struct Bin {
        double pulses = 0;
        double time = 0;  ///< since the injection
        double height = 0;
    };

private:
    /// Whether a channel is far brighter than the others, each against its usual height. Updates those heights.
    [[nodiscard]] bool hasParticle(std::span<const Pulse> shot);

    double injection_;
    std::vector<std::vector<Bin>> channels_;
    std::vector<Bin> usual_;
    std::uint64_t pulses_ = 0;
};

}  // namespace beambench::calo
