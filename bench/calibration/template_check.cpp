#include "bench/calibration/template_check.hpp"

#include <algorithm>
#include <cmath>

#include "bench/calibration/calibration.hpp"
#include "engine/calo/pulses/curve.hpp"

namespace beambench::bench {

TemplateCheck::TemplateCheck(const calo::Config& config)
    : channels_(config.channels),
      threshold_(config.threshold),
      pedestalSamples_(config.pedestalSamples),
      tallies_(config.channels.size()) {
    for (const calo::PulseTemplate& shape : config.templates) {
        shapes_.push_back(
            {std::max(calo::Curve(shape).width(), 1.0), shape.tolerance, shape == builtinTemplate()});
    }
}

void TemplateCheck::Tally::add(const Tally& other) {
    pulses += other.pulses;
    height += other.height;
    explained += other.explained;
    withClose += other.withClose;
    withDistant += other.withDistant;
}

void TemplateCheck::addChannel(std::span<const calo::Pulse> pulses, const Shape& shape, double variance) {
    constexpr double kNearWidths = 3;
    constexpr double kSmallShare = 0.1;
    for (auto pulse = pulses.begin(), near = pulse; pulse != pulses.end(); ++pulse) {
        if (pulse->height < channels_[pulse->channel].threshold.value_or(threshold_) ||
            (pulse->flags & calo::kPulseSaturated) != 0) {
            continue;
        }
        const double reach = kNearWidths * shape.width;
        near = std::find_if(near, pulse,
                            [&](const calo::Pulse& other) { return other.time() >= pulse->time() - reach; });
        double others = 0;
        bool hasClose = false;
        bool hasDistant = false;
        for (auto other = near; other != pulses.end() && other->time() <= pulse->time() + reach; ++other) {
            if (other != pulse) {
                const double widths = std::abs(other->time() - pulse->time()) / shape.width;
                others += other->height;
                hasClose = hasClose || widths < 1;
                hasDistant = hasDistant || widths > kNearWidths - 1;
            }
        }
        const double allowed = (3 * pulse->freedom * variance) + std::pow(2 * shape.tolerance * pulse->height, 2);
        Tally& tally = tallies_[pulse->channel];
        ++tally.pulses;
        tally.withClose += hasClose ? 1 : 0;
        tally.withDistant += hasDistant ? 1 : 0;
        ++evidence_;
        tally.height += pulse->height;
        tally.explained += others < kSmallShare * pulse->height && pulse->squares <= allowed ? pulse->height : 0;
    }
}

void TemplateCheck::add(const calo::Result& result) {
    for (std::uint32_t c = 0; c < channels_.size(); ++c) {
        if (const std::optional<std::size_t>& shape = channels_[c].pulseTemplate) {
            addChannel(std::ranges::equal_range(result.pulses, c, {}, &calo::Pulse::channel), shapes_[*shape],
                       std::max(result.channels[c].variance(pedestalSamples_), 1.0 / 12));
        }
    }
}

bool TemplateCheck::showsSplitPulses(const Tally& tally) const {
    constexpr double kMostSplit = 0.05;
    // The more channels are judged, the further one of them may stray by chance.
    const double sigmas = std::sqrt(2 * std::log(25 * static_cast<double>(channels_.size())));
    return tally.withClose - tally.withDistant > std::max(kMostSplit * static_cast<double>(tally.pulses),
                                                          sigmas * std::sqrt(tally.withClose + tally.withDistant));
}

std::vector<std::uint32_t> TemplateCheck::misfits(std::size_t fewest, double leastShare) const {
    constexpr std::size_t kEnoughAlone = 30;
    std::vector<Tally> pooled(shapes_.size());
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        if (const std::optional<std::size_t>& shape = channels_[c].pulseTemplate) {
            pooled[*shape].add(tallies_[c]);
        }
    }
    std::vector<std::uint32_t> found;
    for (std::uint32_t c = 0; c < channels_.size(); ++c) {
        if (const std::optional<std::size_t>& shape = channels_[c].pulseTemplate) {
            const Tally& tally =
                tallies_[c].pulses >= std::max(kEnoughAlone, fewest) ? tallies_[c] : pooled[*shape];
            if (tally.pulses >= fewest && (tally.explained < leastShare * tally.height ||
                                           (shapes_[*shape].isBuiltIn && showsSplitPulses(tally)))) {
                found.push_back(c);
            }
        }
    }
    return found;
}

}  // namespace beambench::bench
