#include "bench/workloads/inference/tpc_clusters.hpp"

#include <algorithm>

#include "boards/detector/random.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kSide = TpcClusters::kSide;
constexpr std::size_t kMiddle = kSide / 2;
constexpr double kNoise = 1;
constexpr double kSuppressedBelow = 2;

using Profile = std::array<double, kSide>;
using Plane = std::array<Profile, kSide>;  ///< by pad, then time
using Box = std::array<Plane, TpcClusters::kRows>;

double offsetOf(std::size_t cell) {
    return static_cast<double>(cell) - kMiddle;
}

/// A cluster's shape along the pads, or along time.
struct Axis {
    double offset;
    double width;
    double slope;

    /// The share of a row's charge that each cell gets.
    [[nodiscard]] Profile profile(double row) const {
        const auto below = [&](double edge) {
            return std::erf((edge - offset - slope * row) / (std::numbers::sqrt2 * width)) / 2;
        };
        Profile shares{};
        for (std::size_t i = 0; i < kSide; ++i) {
            shares[i] = below(offsetOf(i) + 0.5) - below(offsetOf(i) - 0.5);
        }
        return shares;
    }
};

Axis drawAxis(emulator::Random& random, double reach) {
    const double offset = reach * (2 * random.uniform() - 1);
    const double slope = 1.5 * (2 * random.uniform() - 1);
    const double diffusion = 0.45 + (0.4 * random.uniform());
    return {offset, std::sqrt((diffusion * diffusion) + (slope * slope / 12)), slope};
}

/// Returns the charge in the middle row.
double deposit(const Axis& pads, const Axis& times, double usual, emulator::Random& random, Box& box) {
    std::array<double, TpcClusters::kRows> charges{};
    for (std::size_t row = 0; row < box.size(); ++row) {
        charges[row] = usual * std::exp(0.3 * random.roughNormal());
        const Profile across = pads.profile(static_cast<double>(row) - 1);
        const Profile along = times.profile(static_cast<double>(row) - 1);
        for (std::size_t p = 0; p < kSide; ++p) {
            for (std::size_t t = 0; t < kSide; ++t) {
                box[row][p][t] += charges[row] * across[p] * along[t];
            }
        }
    }
    return charges[1];
}

void digitize(emulator::Random& random, Box& box) {
    for (Plane& plane : box) {
        for (Profile& pad : plane) {
            for (double& charge : pad) {
                charge += kNoise * random.roughNormal();
                charge = charge < kSuppressedBelow ? 0 : charge;
            }
        }
    }
}

struct Centroid {
    double charge = 0;
    std::array<double, 2> mean{};
    std::array<double, 2> width{};
};

/// The centre of gravity of the cells within `reach` of the middle.
Centroid centroidOf(const Plane& plane, std::size_t reach) {
    Centroid sums;
    for (std::size_t p = kMiddle - reach; p <= kMiddle + reach; ++p) {
        for (std::size_t t = kMiddle - reach; t <= kMiddle + reach; ++t) {
            const std::array at{offsetOf(p), offsetOf(t)};
            sums.charge += plane[p][t];
            for (std::size_t axis = 0; axis < 2; ++axis) {
                sums.mean[axis] += plane[p][t] * at[axis];
                sums.width[axis] += plane[p][t] * at[axis] * at[axis];
            }
        }
    }
    for (std::size_t axis = 0; axis < 2 && sums.charge > 0; ++axis) {
        const double mean = sums.mean[axis] /= sums.charge;
        const double variance = (sums.width[axis] / sums.charge) - (mean * mean) - (1.0 / 12);
        sums.width[axis] = std::sqrt(std::max(variance, 0.0));
    }
    return sums;
}

void append(std::vector<float>& to, std::initializer_list<double> numbers) {
    for (const double number : numbers) {
        to.push_back(static_cast<float>(number));
    }
}

}  // namespace

TpcClusters::TpcClusters(std::uint64_t seed, std::uint64_t first, std::size_t count) {
    constexpr double kOverlapping = 0.3;
    features.reserve(count * kFeatures);
    for (std::uint64_t cluster = first; cluster < first + count; ++cluster) {
        emulator::Random random(seed, emulator::Purpose::Clusters, {cluster});
        Box box{};
        const Axis pads = drawAxis(random, 0.5);
        const Axis times = drawAxis(random, 0.5);
        const double usual = 150 * std::exp(0.4 * random.roughNormal());
        const double charge = deposit(pads, times, usual, random, box);
        if (random.uniform() < kOverlapping) {
            const Axis otherPads = drawAxis(random, kMiddle);
            const Axis otherTimes = drawAxis(random, kMiddle);
            deposit(otherPads, otherTimes, usual * random.uniform(), random, box);
        }
        digitize(random, box);

        const double central = std::max(box[1][kMiddle][kMiddle], kSuppressedBelow);
        for (const Plane& plane : box) {
            for (const Profile& pad : plane) {
                std::ranges::transform(pad, std::back_inserter(features),
                                       [&](double own) { return static_cast<float>(own / central); });
            }
        }
        append(features, {random.uniform(), random.uniform(), random.uniform()});  // sector, row and pad
        append(truth,
               {pads.offset, times.offset, pads.width, times.width, charge / central, pads.slope, times.slope});

        const Centroid own = centroidOf(box[1], 2);
        const Centroid before = centroidOf(box[0], 3);
        const Centroid after = centroidOf(box[2], 3);
        append(centroids, {own.mean[0], own.mean[1], own.width[0], own.width[1], own.charge / central,
                           (after.mean[0] - before.mean[0]) / 2, (after.mean[1] - before.mean[1]) / 2});
    }
}

}  // namespace beambench::bench
