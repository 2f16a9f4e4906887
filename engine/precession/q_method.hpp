#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/precession/fit.hpp"

namespace beambench::precession {

/// Where the bins of a fill's Q-sum lie, and which way its pulses go.
struct QLayout {
    double firstEdgeUs = 0;  ///< the start of the first bin, measured from the injection
    double binUs = 0;
    std::size_t bins = 0;  ///< the number of complete bins
    int sign = 1;

    bool operator==(const QLayout&) const = default;
};

/// Q-sums added up over fills. A bin is a sum of energies plus noise, not a count, so its error comes from how it
/// scatters from fill to fill.
class QSpectrum {
public:
    static constexpr std::uint64_t kFewestFills = 10;

    /// The Q-sum's bins are joined into bins about `binUs` wide.
    QSpectrum(const QLayout& layout, double binUs);

    /// Adds one fill, which must have at least as many bins as the layout.
    void add(std::span<const std::int64_t> qSum);
    [[nodiscard]] std::uint64_t fills() const { return fills_; }

    /// The sums with their variances, for fitHistogram. Throws FitError.
    [[nodiscard]] std::vector<Bin> bins(const FitOptions& options) const;

private:
    [[nodiscard]] std::vector<double> scatter() const;

    QLayout layout_;
    std::size_t joined_;
    std::uint64_t fills_ = 0;
    std::vector<double> fill_;
    std::vector<double> sums_;
    std::vector<double> squares_;
};

}  // namespace beambench::precession
