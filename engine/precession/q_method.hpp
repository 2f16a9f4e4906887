#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/precession/fit.hpp"

namespace beambench::precession {

/// Where the bins of a fill's Q-sum lie, and which way its pulses go.
struct QLayout {
    double firstEdgeUs = 0;  ///< from the injection
    double binUs = 0;
    std::size_t bins = 0;  ///< whole ones
    int sign = 1;

    bool operator==(const QLayout&) const = default;
};

/// Q-sums added up over fills. A bin is a sum of energies plus noise, not a count, so its error comes from how it
/// scatters from fill to fill.
class QSpectrum {
public:
    static constexpr std::uint64_t kFewestFills = 10;

    /// Joins the fills' bins to about `binUs`.
    QSpectrum(const QLayout& layout, double binUs);

    /// At least the layout's bins.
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
