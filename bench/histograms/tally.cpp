#include "bench/histograms/tally.hpp"

#include <boost/histogram/histogram.hpp>
#include <boost/histogram/indexed.hpp>
#include <boost/histogram/storage_adaptor.hpp>

#include <algorithm>
#include <array>

#include "bench/histograms/axis_choice.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {
namespace {

using Axes = std::array<EvenAxis, 2>;
using Point = std::array<double, 2>;
using Grid =
    boost::histogram::histogram<std::tuple<EvenAxis, EvenAxis>, boost::histogram::dense_storage<std::uint64_t>>;

Grid gridOf(const Axes& axes) {
    return Grid(std::tuple(axes[0], axes[1]));
}

/// Calls `visit` with the centre and the count of each cell that is not empty.
template <class Visit>
void forEachFilled(const Grid& grid, const Axes& axes, const Visit& visit) {
    for (const auto& cell : boost::histogram::indexed(grid)) {
        if (*cell != 0) {
            visit(Point{axes[0].centre(cell.index(0)), axes[1].centre(cell.index(1))}, *cell);
        }
    }
}

double deviationOf(const Moments& moments) {
    const auto count = static_cast<double>(moments.count());
    return moments.count() == 1 ? 0 : moments.width() * std::sqrt((count - 1) / count);
}

}  // namespace

struct Tally::State {
    /// On an axis without a range, values are kept as multiples of its step.
    struct Dimension {
        Binning wanted;
        int fineBins = 1;
        Moments moments;
        bool areWhole = true;

        [[nodiscard]] bool isOpen() const { return !wanted.range; }
        [[nodiscard]] double unit() const { return isOpen() && wanted.step > 0 ? wanted.step : 1; }
    };

    std::array<Dimension, 2> dimensions;
    bool hasY = false;
    Axes axes;  ///< an open one holds nothing until the first entries have been looked at
    Grid grid;
    std::vector<Point> waiting;
    std::size_t mostWaiting = 0;
    std::uint64_t underflow = 0;
    std::uint64_t overflow = 0;

    void fill(Point point) {
        bool isBelow = false;
        bool isAbove = false;
        for (std::size_t d = 0; d < (hasY ? 2U : 1U); ++d) {
            Dimension& own = dimensions.at(d);
            double& value = point.at(d);
            own.moments.add(value);
            if (own.isOpen()) {
                own.areWhole = own.areWhole && value == std::floor(value);
                value /= own.unit();
            } else {
                isBelow = isBelow || value < axes.at(d).low;
                isAbove = isAbove || value >= axes.at(d).high;
            }
        }
        if (isBelow || isAbove) {
            ++(isBelow ? underflow : overflow);
        } else if (holds(point)) {
            grid(point[0], point[1]);
        } else if (waiting.push_back(point); waiting.size() >= mostWaiting) {
            widen();
        }
    }

    [[nodiscard]] bool holds(const Point& point) const {
        return axes[0].holds(point[0]) && axes[1].holds(point[1]);
    }

    [[nodiscard]] std::vector<WeightedValue> waitingValues(std::size_t d) const {
        std::vector<WeightedValue> values;
        std::ranges::transform(waiting, std::back_inserter(values),
                               [&](const Point& own) { return WeightedValue{own.at(d)}; });
        return values;
    }

    /// The range that an open axis must hold to take in most of the waiting entries. The furthest go on waiting.
    [[nodiscard]] fitting::Range rangeToHold(std::size_t d) const {
        const EvenAxis& old = axes.at(d);
        std::vector<WeightedValue> values = waitingValues(d);
        if (old.width() == 0) {
            return bulkOf(values);
        }
        std::ranges::sort(values, {}, [&](const WeightedValue& own) {
            return std::max(old.low - own.value, own.value - old.high);
        });
        values.resize(values.size() - (values.size() / 4));
        forEachFilled(grid, axes,
                      [&](const Point& centre, std::uint64_t /*count*/) { values.push_back({centre.at(d)}); });
        const auto [lowest, highest] = std::ranges::minmax(values, {}, &WeightedValue::value);
        return {lowest.value, highest.value};
    }

    void widen() {
        Axes wider = axes;
        for (std::size_t d = 0; d < 2; ++d) {
            if (dimensions.at(d).isOpen()) {
                wider.at(d) = fineAxisFor(rangeToHold(d), dimensions.at(d).fineBins, axes.at(d).width());
            }
        }
        Grid larger = gridOf(wider);
        forEachFilled(grid, axes, [&](const Point& centre, std::uint64_t count) {
            larger(boost::histogram::weight(count), centre[0], centre[1]);
        });
        grid = std::move(larger);
        axes = wider;
        std::erase_if(waiting, [&](const Point& point) { return grid(point[0], point[1]) != grid.end(); });
    }

    /// The bins that the user sees. Each is a whole number of fine ones.
    [[nodiscard]] EvenAxis shownAxis(std::size_t d) const {
        const Dimension& own = dimensions.at(d);
        const EvenAxis& fine = axes.at(d);
        if (!own.isOpen()) {
            return fine;
        }
        std::vector<WeightedValue> values = waitingValues(d);
        forEachFilled(grid, axes,
                      [&](const Point& centre, std::uint64_t count) { values.push_back({centre.at(d), count}); });
        if (values.empty()) {
            return {0, 1 / own.unit(), static_cast<int>(std::max(own.wanted.bins, 1U))};
        }
        const fitting::Range range = bulkOf(values);
        const bool isStepped = own.wanted.step > 0 || own.areWhole;
        const double leastWidth = std::max(fine.width(), isStepped ? 1.0 : 0.0);
        if (own.wanted.bins > 0) {
            return axisWithBins(range, static_cast<int>(own.wanted.bins), leastWidth);
        }
        // More entries can fill more bins. A small count, such as a channel's number, gets a bin for each value.
        const double root = std::sqrt(static_cast<double>(own.moments.count()));
        const double bins =
            hasY ? std::clamp(root / 1.5, 24.0, 160.0) : std::clamp(4 * root, 24.0, own.fineBins / 2.0);
        EvenAxis axis =
            axisNearBins(range, own.areWhole && own.wanted.step == 0 ? std::max(bins, 100.0) : bins, leastWidth);
        // Narrow lines get narrower bins, as long as those stay well filled.
        const double wellFilled = std::clamp(root * root / 8, 8.0, 30 + (1.5 * root));
        while (!hasY && axis.width() > leastWidth && 4 * axis.bins <= own.fineBins &&
               static_cast<double>(secondFullestBin(values, axis.width() / 2)) > wellFilled) {
            axis = axisNearBins(range, HUGE_VAL, axis.width() / 2);
        }
        return axis;
    }

    [[nodiscard]] Histogram histogram() const {
        const Axes shown{shownAxis(0), shownAxis(1)};
        const auto& [x, y] = dimensions;
        Histogram result{.low = shown[0].low * x.unit(),
                         .high = shown[0].high * x.unit(),
                         .counts = std::vector<std::uint64_t>(static_cast<std::size_t>(shown[0].bins) *
                                                              static_cast<std::size_t>(shown[1].bins)),
                         .underflow = underflow,
                         .overflow = overflow,
                         .mean = x.moments.mean(),
                         .rms = deviationOf(x.moments)};
        if (hasY) {
            result.y = {"",
                        shown[1].low * y.unit(),
                        shown[1].high * y.unit(),
                        static_cast<std::uint32_t>(shown[1].bins),
                        y.moments.mean(),
                        deviationOf(y.moments)};
        }
        const auto add = [&](const Point& point, std::uint64_t count) {
            if (shown[0].holds(point[0]) && shown[1].holds(point[1])) {
                const int cell = (shown[0].index(point[0]) * shown[1].bins) + shown[1].index(point[1]);
                result.counts[static_cast<std::size_t>(cell)] += count;
            } else {
                (point[0] < shown[0].low || point[1] < shown[1].low ? result.underflow : result.overflow) += count;
            }
        };
        forEachFilled(grid, axes, add);
        std::ranges::for_each(waiting, [&](const Point& point) { add(point, 1); });
        return result;
    }
};

Tally::Tally(const Binning& x, const std::optional<Binning>& y, std::uint32_t fineBins)
    : state_(std::make_unique<State>()) {
    constexpr std::uint32_t kFineBinsInTwoDimensions = 512;
    State& state = *state_;
    state.hasY = y.has_value();
    state.mostWaiting = fineBins / 4;
    for (std::size_t d = 0; const Binning& wanted : {x, y.value_or(Binning{1, fitting::Range{0, 1}})}) {
        const std::uint32_t fine =
            y ? std::max(kFineBinsInTwoDimensions, 2 * wanted.bins) : std::max(fineBins, 8 * wanted.bins);
        state.dimensions.at(d) = {wanted, static_cast<int>(fine)};
        state.axes.at(d++) = wanted.range
                                 ? EvenAxis{wanted.range->low, wanted.range->high, static_cast<int>(wanted.bins)}
                                 : EvenAxis();
    }
    state.grid = gridOf(state.axes);
}

Tally::Tally(Tally&& other) noexcept = default;
Tally& Tally::operator=(Tally&& other) noexcept = default;
Tally::~Tally() = default;

void Tally::fill(double x, double y) {
    state_->fill({x, y});
}

Histogram Tally::histogram() const {
    // Until the list of waiting entries has first been full, there are no fine bins yet.
    const auto lacksBins = [](const EvenAxis& axis) { return axis.width() == 0; };
    if (state_->waiting.empty() || std::ranges::none_of(state_->axes, lacksBins)) {
        return state_->histogram();
    }
    State copy = *state_;
    copy.widen();
    return copy.histogram();
}

}  // namespace beambench::bench
