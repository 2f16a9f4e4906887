#pragma once

#include <memory>

#include "bench/api/histogram.hpp"
#include "engine/fitting/spectrum_fit.hpp"

namespace beambench::bench {

/// What the user asks of an axis. What is left open is chosen from the data.
struct Binning {
    std::uint32_t bins = 0;
    std::optional<fitting::Range> range;  ///< it needs a number of bins
    /// The spacing of the values, if they have one. Chosen bins are a whole number of these wide.
    double step = 0;
};

/// Counts entries in one or two dimensions, in memory that does not grow with their number. The result depends
/// only on the entries and their order.
///
/// An axis without a range counts in many fine bins, which double in width when the entries outgrow them. The few
/// entries beyond those bins wait in a list, so a wild value neither spoils the bins nor gets lost.
class Tally {
public:
    /// `fineBins` is the number of fine bins for a histogram in one dimension.
    Tally(const Binning& x, const std::optional<Binning>& y, std::uint32_t fineBins);
    Tally(Tally&& other) noexcept;
    Tally& operator=(Tally&& other) noexcept;
    ~Tally();

    /// In one dimension, `y` must be 0.
    void fill(double x, double y);
    /// The bins, counts and moments so far, without names or a fit.
    [[nodiscard]] Histogram histogram() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace beambench::bench
