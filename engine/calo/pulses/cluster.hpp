#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "engine/calo/pulses/sag.hpp"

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

    /// From now on, pulses of similar heights that come at once in most crystals are a laser's shot, and make no
    /// positron. Throws InputError if there are too few crystals to tell a shot from a shower.
    void expectLaser();
    /// From now on, the energies are corrected for this sag.
    void correct(Sag sag) { sag_ = std::move(sag); }

    /// Returns the positrons in time order. They are valid until the next call.
    std::span<const Positron> cluster(std::span<const Pulse> pulses);
    /// The pulses of each laser shot that the last call found.
    [[nodiscard]] std::span<const std::vector<Pulse>> laserShots() const { return laserShots_; }

private:
    struct Hit {
        double time;
        double mev;
        const Crystal* crystal;
        const Pulse* pulse;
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

    /// How many of these hits, from the first on, are a laser's shot. Returns 0 if they begin with none.
    [[nodiscard]] std::size_t lengthOfShot(std::span<const Hit> hits) const;
    void takeOutLaser();
    [[nodiscard]] std::size_t seedFor(std::size_t hit) const;

    std::vector<Crystal> crystals_;
    double window_;
    bool expectsLaser_ = false;
    Sag sag_;
    std::vector<std::vector<Pulse>> laserShots_;
    std::vector<Hit> hits_;
    std::vector<std::size_t> ranking_;
    std::vector<Sums> sums_;
    std::vector<Positron> positrons_;
};

}  // namespace beambench::calo
