#include "engine/fitting/distributions.hpp"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace beambench::fitting {
namespace {

/// The integral of Landau's distribution, of which GSL has only the density. The table's nodes are evenly spaced
/// in the logarithm of the distance from a point left of the distribution, which follows its long tail.
class LandauIntegral {
public:
    LandauIntegral() {
        for (double sum = 0; nodes_.size() < kNodes;) {
            const double place = static_cast<double>(nodes_.size()) * kStep;
            nodes_.push_back({sum, kStep * densityAt(place)});
            sum +=
                kStep * (densityAt(place) + (4 * densityAt(place + (kStep / 2))) + densityAt(place + kStep)) / 6;
        }
    }

    [[nodiscard]] double below(double x) const {
        const double place = x > kOrigin + 1 ? std::log(x - kOrigin) / kStep : 0;
        if (!(place < kNodes - 1)) {
            return nodes_.back().value;
        }
        // Cubic interpolation between two nodes, with their slopes.
        const auto index = static_cast<std::size_t>(place);
        const double t = place - static_cast<double>(index);
        const Node& left = nodes_[index];
        const Node& right = nodes_[index + 1];
        const double rise = right.value - left.value;
        return left.value + (t * (left.slope + (t * ((3 * rise) - (2 * left.slope) - right.slope +
                                                     (t * (left.slope + right.slope - (2 * rise)))))));
    }

private:
    static constexpr double kOrigin = -6;
    static constexpr double kStep = 1.0 / 256;
    static constexpr std::size_t kNodes = 5000;

    struct Node {
        double value;
        double slope;
    };

    static double densityAt(double place) {
        return std::exp(place) * gsl_ran_landau_pdf(kOrigin + std::exp(place));
    }

    std::vector<Node> nodes_;
};

}  // namespace

void addGaussian(double area, double mean, double sigma, double start, std::span<double> bins) {
    constexpr double kReach = 12;
    const auto size = static_cast<double>(bins.size());
    const double from = std::clamp(std::floor(mean - (kReach * sigma) - start), 0.0, size);
    const double to = std::clamp(std::ceil(mean + (kReach * sigma) - start), 0.0, size);
    if (!(sigma > 0) || std::isnan(from + to)) {
        std::ranges::fill(bins, NAN);
        return;
    }
    // Each side is taken from its own tail, where erfc keeps its precision.
    const auto tail = [&](double x) { return std::erfc(std::abs(x - mean) / (std::numbers::sqrt2 * sigma)) / 2; };
    double before = tail(start + from);
    for (auto i = static_cast<std::size_t>(from); i < static_cast<std::size_t>(to); ++i) {
        const double edge = start + static_cast<double>(i);
        const double after = tail(edge + 1);
        bins[i] += area * (edge < mean && mean <= edge + 1 ? 1 - before - after : std::abs(after - before));
        before = after;
    }
}

void addFoldedLandau(double area, double mode, double width, double sigma, double start, std::span<double> bins) {
    constexpr double kStandardMode = -0.22278298;
    constexpr double kReach = 6;
    static const LandauIntegral landau;
    if (!(width > 0) || !(sigma >= 0)) {
        std::ranges::fill(bins, NAN);
        return;
    }
    // The Gaussian is sampled in steps that resolve both itself and the Landau's steep left side.
    const double step = std::clamp(0.6 * width / sigma, 0.05, 0.5);
    const int steps = static_cast<int>(kReach / step);
    for (int k = -steps; k <= steps; ++k) {
        const double weight = area * step * gsl_ran_ugaussian_pdf(k * step);
        const auto below = [&](double x) {
            return landau.below(((x - mode - (sigma * k * step)) / width) + kStandardMode);
        };
        double before = below(start);
        for (double edge = start; double& bin : bins) {
            const double after = below(++edge);
            bin += weight * std::max(after - before, 0.0);
            before = after;
        }
    }
}

double firedCellsOverMean(unsigned cells, double mean, double branching) {
    const double all = mean + (cells * branching);
    if (cells <= 1) {
        return std::exp(-all) / (cells == 0 ? mean : 1);
    }
    return std::exp(((cells - 1) * std::log(all)) - all - gsl_sf_lnfact(cells));
}

}  // namespace beambench::fitting
