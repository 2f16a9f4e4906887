// A window of bins is compared with the windows of the same width on its left and right. Narrow windows are tried
// first, so that two lines are found before the hump that they make together.

#include "engine/fitting/bumps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beambench::fitting {
namespace {

struct Window {
    std::ptrdiff_t first = 0;
    std::ptrdiff_t width = 1;
    double significance = 0;  ///< how far it stands above the higher of its sides, in standard deviations

    [[nodiscard]] double centre() const { return static_cast<double>(first) + (static_cast<double>(width) / 2); }
    [[nodiscard]] bool overlaps(const Window& other) const {
        return first < other.first + other.width && other.first < first + width;
    }
};

std::ptrdiff_t nextWidth(std::ptrdiff_t width) {
    return width + std::max<std::ptrdiff_t>(width * 2 / 5, 1);
}

class WindowSums {
public:
    explicit WindowSums(std::span<const double> counts) : sums_(counts.size() + 1) {
        std::partial_sum(counts.begin(), counts.end(), sums_.begin() + 1);
        // A spectrum that ends with an empty bin is taken to stay empty, so that its last line has a side too.
        if (!counts.empty() && counts.back() == 0) {
            sums_.resize(2 * sums_.size(), double{sums_.back()});
        }
    }

    [[nodiscard]] Window at(std::ptrdiff_t first, std::ptrdiff_t width) const {
        const Part middle = over(first, width);
        return {first, width,
                std::min(middle.above(over(first - width, width)), middle.above(over(first + width, width)))};
    }

    /// The most significant window of that width whose centre lies within `window`.
    [[nodiscard]] Window bestAround(const Window& window, std::ptrdiff_t width) const {
        Window best{.significance = -HUGE_VAL};
        for (std::ptrdiff_t shift = 0; shift <= window.width; ++shift) {
            const Window other = at(window.first - (width / 2) + shift, width);
            best = other.significance > best.significance ? other : best;
        }
        return best;
    }

    [[nodiscard]] Bump bumpOf(const Window& window) const {
        // A Gaussian stands out most in a window of about this many sigmas, which holds three quarters of it.
        constexpr double kSigmasInWindow = 2.6;
        constexpr double kShareInWindow = 0.72;
        const auto [first, width, significance] = window;
        const double level = (over(first - width, width).level() + over(first + width, width).level()) / 2;
        const auto bins = static_cast<double>(width);
        return {window.centre(), bins / kSigmasInWindow,
                bins * (over(first, width).level() - level) / kShareInWindow};
    }

private:
    /// The bins of a window that lie within the histogram.
    struct Part {
        double bins = 0;
        double counts = 0;

        [[nodiscard]] double level() const { return counts / bins; }
        /// In standard deviations, if both had the same level.
        [[nodiscard]] double above(const Part& side) const {
            const double common = (counts + side.counts + 1) / (bins + side.bins);
            return bins * side.bins > 0
                       ? (level() - side.level()) / std::sqrt(common * ((1 / bins) + (1 / side.bins)))
                       : 0;
        }
    };

    [[nodiscard]] Part over(std::ptrdiff_t first, std::ptrdiff_t width) const {
        const auto within = [&](std::ptrdiff_t edge) {
            return static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(edge, 0, std::ssize(sums_) - 1));
        };
        return {static_cast<double>(within(first + width) - within(first)),
                sums_[within(first + width)] - sums_[within(first)]};
    }

    std::vector<double> sums_;
};

}  // namespace

std::vector<Bump> findBumps(std::span<const double> counts) {
    constexpr double kSignificant = 4;
    constexpr double kClearlyWorse = 0.6;
    const WindowSums sums(counts);
    std::vector<Window> found;
    const auto isKnown = [&](const Window& window) {
        return std::ranges::any_of(found, [&](const Window& other) { return other.overlaps(window); });
    };
    for (std::ptrdiff_t width = 1; 3 * width <= 2 * std::ssize(counts); width = nextWidth(width)) {
        std::vector<Window> candidates;
        for (std::ptrdiff_t first = 0; first + width <= std::ssize(counts); ++first) {
            if (const Window window = sums.at(first, width); window.significance > kSignificant) {
                candidates.push_back(window);
            }
        }
        std::ranges::stable_sort(candidates, std::greater(), &Window::significance);
        for (Window window : candidates) {
            if (isKnown(window)) {
                continue;
            }
            // Noise may make one width look a little worse than the one before, so the search goes on past that.
            for (Window wider = window; wider.significance > kClearlyWorse * window.significance &&
                                        wider.width < std::ssize(counts) && !isKnown(wider);
                 wider = sums.bestAround(wider, nextWidth(wider.width))) {
                window = wider.significance > window.significance ? wider : window;
            }
            found.push_back(window);
        }
    }
    std::ranges::sort(found, {}, &Window::centre);
    std::vector<Bump> bumps;
    std::ranges::transform(found, std::back_inserter(bumps), [&](const Window& own) { return sums.bumpOf(own); });
    return bumps;
}

}  // namespace beambench::fitting
