#include "engine/calo/pulses/sag_meter.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::calo {
namespace {

using Bin = SagMeter::Bin;

/// The best curve height x (1 - depth x exp(-time / recovery)) through some bins, for a given recovery.
struct Recovery {
    double depth = NAN;
    double variance = HUGE_VAL;  ///< of the depth, from the bins' scatter
    double squares = HUGE_VAL;
    double squaresPerBin = 0;  ///< what one degree of freedom adds to `squares`
    double recovery = 0;
};

Recovery fitRecovery(std::span<const Bin> bins, double recovery) {
    constexpr double kFewestBins = 8;
    double used = 0;
    double n = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (const Bin& bin : bins) {
        if (bin.pulses > 0) {
            const double left = std::exp(-bin.time / bin.pulses / recovery);
            ++used;
            n += bin.pulses;
            x += bin.pulses * left;
            y += bin.height;
            xx += bin.pulses * left * left;
            xy += bin.height * left;
            yy += bin.height * bin.height / bin.pulses;
        }
    }
    const double spread = xx - (x * x / n);
    if (used < kFewestBins || !(spread > 0)) {
        return {};
    }
    const double slope = (xy - (x * y / n)) / spread;
    const double height = (y - (slope * x)) / n;
    const double squares = std::max(yy - (y * y / n) - (slope * slope * spread), 0.0);
    return {-slope / height, squares / (used - 3) / spread / (height * height), squares, squares / (used - 3),
            recovery};
}

/// All channels in one, each divided by its mean height.
std::vector<Bin> pooled(const std::vector<std::vector<Bin>>& channels) {
    std::vector<Bin> all;
    for (const std::vector<Bin>& bins : channels) {
        Bin sum;
        for (const Bin& bin : bins) {
            sum = {sum.pulses + bin.pulses, 0, sum.height + bin.height};
        }
        all.resize(std::max(all.size(), bins.size()));
        for (std::size_t i = 0; i < bins.size(); ++i) {
            all[i] = {all[i].pulses + bins[i].pulses, all[i].time + bins[i].time,
                      all[i].height + (bins[i].height * sum.pulses / sum.height)};
        }
    }
    return all;
}

/// A channel's own depth is noisy. So it is drawn towards the common one, as far as its error outweighs the real
/// differences between the channels.
std::vector<double> depthsOf(std::span<const Recovery> channels, double common) {
    double excess = 0;
    double measured = 0;
    for (const Recovery& own : channels) {
        if (std::isfinite(own.depth)) {
            excess += std::pow(own.depth - common, 2) - own.variance;
            ++measured;
        }
    }
    const double real = excess > 0 ? excess / measured : 0;
    std::vector<double> depths;
    for (const Recovery& own : channels) {
        constexpr double kDeepest = 0.9;
        const bool isKnown = std::isfinite(own.depth) && real > 0;
        depths.push_back(
            std::min(isKnown ? std::lerp(common, own.depth, real / (real + own.variance)) : common, kDeepest));
    }
    return depths;
}

double medianOf(std::vector<double> values) {
    const auto middle = values.begin() + (std::ssize(values) / 2);
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// Whether one of the values is five standard deviations above the others, and 2 % at least.
bool hasOutlier(std::vector<double> values) {
    constexpr double kWidthPerMedianDistance = 1.48;
    const double highest = std::ranges::max(values);
    const double median = medianOf(values);
    for (double& value : values) {
        value = std::abs(value - median);
    }
    return highest - median > std::max(5 * kWidthPerMedianDistance * medianOf(values), 0.02 * median);
}

}  // namespace

bool SagMeter::hasParticle(std::span<const Pulse> shot) {
    std::vector<double> relative;
    for (const Pulse& pulse : shot) {
        if (pulse.height > 0) {
            Bin& usual = usual_.at(pulse.channel);
            ++usual.pulses;
            usual.height += pulse.height;
            relative.push_back(pulse.height * usual.pulses / usual.height);
        }
    }
    return !relative.empty() && hasOutlier(std::move(relative));
}

void SagMeter::add(std::span<const Pulse> shot) {
    // Particles come most often just after the injection, so their light would hide some of the sag.
    if (hasParticle(shot)) {
        return;
    }
    for (const Pulse& pulse : shot) {
        if (const double time = pulse.time() - injection_; pulse.flags == 0 && time >= 0 && pulse.height > 0) {
            // The bins grow wider as the gain settles.
            const auto index = static_cast<std::size_t>(std::sqrt(time) / 4);
            std::vector<Bin>& bins = channels_[pulse.channel];
            bins.resize(std::max(bins.size(), index + 1));
            bins[index] = {bins[index].pulses + 1, bins[index].time + time, bins[index].height + pulse.height};
            ++pulses_;
        }
    }
}

MeasuredSag SagMeter::measure() const {
    constexpr double kSignificance = 4;
    constexpr int kSteps = 2000;
    MeasuredSag measured{.pulses = pulses_};
    const std::vector<Bin> all = pooled(channels_);
    if (all.empty()) {
        return measured;
    }
    // The shots cannot show a recovery that is over before the first of them, or has hardly begun at the last.
    const Bin& first = *std::ranges::find_if(all, [](const Bin& bin) { return bin.pulses > 0; });
    const double quickest = std::max(first.time / first.pulses / 3, 100.0);
    const double slowest = all.back().time / all.back().pulses;
    std::vector<Recovery> tried;
    for (int step = 0; step <= kSteps; ++step) {
        const double share = static_cast<double>(step) / kSteps;
        tried.push_back(fitRecovery(all, quickest * std::pow(slowest / quickest, share)));
    }
    const Recovery best = std::ranges::min(tried, {}, &Recovery::squares);
    if (!(std::abs(best.depth) > kSignificance * std::sqrt(best.variance))) {
        return measured;
    }
    std::vector<Recovery> own;
    std::ranges::transform(channels_, std::back_inserter(own),
                           [&](const std::vector<Bin>& bins) { return fitRecovery(bins, best.recovery); });
    measured.sag = {injection_, best.recovery, depthsOf(own, best.depth)};

    // The errors reach as far as chi2 stays within 1 of its least.
    std::erase_if(tried, [&](const Recovery& other) { return other.squares > best.squares + best.squaresPerBin; });
    measured.recoveryError = std::abs(tried.back().recovery - tried.front().recovery) / 2;
    measured.depthError = std::hypot(std::sqrt(best.variance), (tried.back().depth - tried.front().depth) / 2);
    return measured;
}

}  // namespace beambench::calo
