#include "engine/precession/wiggle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace beambench::precession {

double wiggle(std::span<const double> p, double us, std::span<double> gradient) {
    const double decay = std::exp(p[LogCounts] - (p[DecayRate] * us));
    const double angle = (p[Omega] * us) + p[Phase];
    const double precession = 1 + (p[Asymmetry] * std::cos(angle));
    const double envelope = std::exp(-p[CboDecayRate] * us);
    const double inPhase = envelope * std::cos(p[CboOmega] * us);
    const double outOfPhase = envelope * std::sin(p[CboOmega] * us);
    const double cbo = (p[CboCos] * inPhase) + (p[CboSin] * outOfPhase);
    const double plain = decay * precession;
    const double value = plain * (1 + cbo);
    if (!gradient.empty()) {
        const double byPhase = -decay * (1 + cbo) * p[Asymmetry] * std::sin(angle);
        const std::array<double, kAllParameters> derivatives{
            value,
            -us * value,
            decay * (1 + cbo) * std::cos(angle),
            us * byPhase,
            byPhase,
            plain * inPhase,
            plain * outOfPhase,
            plain * us * (p[CboSin] * inPhase - p[CboCos] * outOfPhase),
            -plain * us * cbo,
            1};
        std::ranges::copy(derivatives, gradient.begin());
    }
    return value + p[Constant];
}

std::optional<Solution> solve(std::span<const Bin> bins, const Parameters& start,
                              const std::vector<std::size_t>& chosen) {
    std::vector<fitting::Observed> observed;
    std::ranges::transform(bins, std::back_inserter(observed), [](const Bin& bin) {
        return fitting::Observed{bin.counts, bin.variance, bin.dispersion};
    });
    const auto values = [&](std::span<const double> p, std::span<double> expected) {
        std::ranges::transform(bins, expected.begin(), [&](const Bin& bin) { return wiggle(p, bin.us); });
    };
    const auto derivatives = [&](std::span<const double> p, std::span<double> rows) {
        for (std::size_t i = 0; i < bins.size(); ++i) {
            std::ignore = wiggle(p, bins[i].us, rows.subspan(i * kAllParameters, kAllParameters));
        }
    };
    return fitting::solve(observed, {values, derivatives, chosen}, start);
}

}  // namespace beambench::precession
