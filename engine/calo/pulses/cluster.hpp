#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::calo {

struct Crystal {
    int x = 0;
    int y = 0;
    double gain = 1;   ///< ADC counts of peak height for each MeV
    double delay = 0;  ///< in samples
};

struct Positron {
    double time = 0;  ///< in samples
    float mev = 0;
    float x = 0;  ///< in crystal widths
    float y = 0;
    std::uint16_t pulses = 0;
    std::uint16_t flags = 0;  ///< the flags of all its pulses, combined
};

/// Joins a fill's pulses into positrons. It takes the pulses from the highest down. Each joins the nearest
/// positron that a higher pulse began within two crystals and `window` samples, or else begins a new one.
class Clusterer {
public:
    Clusterer(std::vector<Crystal> crystals, double window);

    /// Returns the positrons in time order. They are valid until the next call.
    std::span<const Positron> cluster(std::span<const Pulse> pulses);

private:
    struct Hit {
        double time;
        double mev;
        const Crystal* crystal;
        std::uint16_t flags;
        std::size_t seed;  ///< the hit that began its positron
    };
    struct Sums {
        double mev = 0;
        double time = 0;
        double weight = 0;
        double x = 0;
        double y = 0;
        std::uint16_t pulses = 0;
        std::uint16_t flags = 0;
    };

    [[nodiscard]] std::size_t seedFor(std::size_t hit) const;

    std::vector<Crystal> crystals_;
    double window_;
    std::vector<Hit> hits_;
    std::vector<std::size_t> ranking_;
    std::vector<Sums> sums_;
    std::vector<Positron> positrons_;
};

}  // namespace beambench::calo
