#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/precession/wiggle.hpp"

namespace beambench::precession {

/// A positron, as the T-method sees it.
struct Hit {
    double ns = 0;  ///< the time since the injection
    double mev = 0;
};

enum class Pileup : std::uint8_t { Subtract, Keep };

struct TOptions {
    double binNs = 149.2;
    double energyCutMev = 1700;
    double deadTimeNs = 5;
    Pileup pileup = Pileup::Subtract;
};

struct EnergyBin {
    double mev = 0;  ///< the energy at the bin's centre
    double seen = 0;
    double corrected = 0;
};

/// The times of positrons above the cut, and the energies of all, added up over fills.
///
/// Which hits a detector can tell apart depends on many things. So every hit within the dead time of another is
/// merged with it. That makes pile-up simple, and its effect can be measured on hits a few dead times apart.
class TSpectrum {
public:
    static constexpr double kMevPerBin = 50;
    static constexpr std::size_t kEnergyBins = 200;
    static constexpr std::size_t kMaxTimeBins = 1 << 23;

    /// The energy spectrum takes only the hits after `energiesFromUs`.
    TSpectrum(const TOptions& options, double endNs, double energiesFromUs);

    /// Adds the hits of one fill of one calorimeter, which must be in time order.
    void add(std::span<const Hit> hits);
    /// Adds another spectrum, which must have the same options.
    void add(const TSpectrum& other);

    [[nodiscard]] std::uint64_t hits() const { return hits_; }
    [[nodiscard]] std::vector<Bin> bins(Pileup pileup) const;
    [[nodiscard]] std::vector<EnergyBin> energies() const;

private:
    struct Tally {
        double seen = 0;
        double correction = 0;
        double moved = 0;  ///< the counts that pairs added or took away
    };

    void merge(std::span<const Hit> hits);
    void correctPair(const Hit& a, const Hit& b);
    void correctTriple(const Hit& a, const Hit& b, const Hit& c);
    /// Calls visit(index) for each merged hit in a hit's shadow, the window of time shortly after it.
    template <class Visit>
    void forShadowOf(std::size_t hit, Visit visit) const;
    Tally* timeBin(double ns);
    void count(double ns, double mev, double weight, double Tally::* what);

    TOptions options_;
    double energiesFromNs_;
    std::uint64_t hits_ = 0;
    std::vector<Tally> times_;
    std::vector<Tally> energies_;
    std::vector<Hit> merged_;
};

}  // namespace beambench::precession
