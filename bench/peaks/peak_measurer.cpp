#include "bench/peaks/peak_measurer.hpp"

#include <algorithm>

namespace beambench::bench {
namespace {

db::ChannelScales scalesOf(const Detector& detector) {
    return {db::RunHeader{.sampleNs = detector.sampleNs,
                          .map = detector.map,
                          .scale = detector.scale,
                          .channels = detector.channels},
            0};
}

/// Every crate of a run keeps room for its largest table, so the limit is lower if there are several.
std::uint32_t mostPeaksIn(const calo::Config& config, bool amongMany) {
    constexpr std::size_t kInAnyFill = 4096;
    constexpr std::size_t kInLargestFill = std::size_t{1} << 24;
    const std::size_t samples = config.channels.size() * config.samples;
    const std::size_t possible = config.channels.size() + (samples / 2);
    return static_cast<std::uint32_t>(std::min(
        {possible, config.channels.size() + kInAnyFill + (samples / (amongMany ? 64 : 16)), kInLargestFill}));
}

PeakTable tableFor(const db::ChannelScales& scales, std::size_t channels, std::uint32_t maxRows) {
    std::string unit = scales.of(0).unitName();
    for (std::size_t c = 0; c < channels; ++c) {
        unit = scales.of(c).unitName() == unit ? unit : "see channels/unit";
    }
    return {unit, chargeUnitOf(unit, !std::isnan(scales.sampleNs(0))), maxRows};
}

}  // namespace

PeakMeasurer::PeakMeasurer(const Settings& settings, const calo::Config& config, const Detector& detector,
                           const db::RunConstants& constants)
    : config_(config),
      rules_(peakRulesOf(settings, config, detector, constants)),
      scales_(scalesOf(detector)),
      maxRows_(mostPeaksIn(config, settings.usesEventBuilder())),
      table_(tableFor(scales_, rules_.size(), maxRows_)),
      pieces_(rules_.size()) {}

bool PeakMeasurer::islandsHold(std::size_t channel) const {
    return config_.thresholdOn == calo::ThresholdOn::AnyCrystal && !rules_[channel].needsWholeRecord() &&
           rules_[channel].threshold >= config_.channels[channel].threshold.value_or(config_.threshold);
}

PeakTable* PeakMeasurer::measure(const calo::Result& result, const Record& record) {
    sortPieces(result);
    table_.clear();
    const db::SampleTimes times(scales_, record.widthsNs, rules_.size());
    const bool isWhole = !record.waveforms.empty();
    for (std::size_t c = 0; c < rules_.size(); ++c) {
        if (config_.channels[c].masked || (result.channels[c].flags & calo::kAbsent) != 0) {
            continue;
        }
        measureChannel(c,
                       {.samples = isWhole ? record.waveforms[c] : std::span<const std::int16_t>(),
                        .recordSamples = config_.samples,
                        .pedestal = result.channels[c].pedestal(config_.pedestalSamples),
                        .sign = signOf(config_.polarityOf(c)),
                        .weights = times.widthsOf(c)},
                       isWhole);
        if (table_.size() + found_.size() > maxRows_) {
            return nullptr;
        }
        if (record.isClipped && !found_.empty()) {
            std::ranges::max_element(found_, {}, &peaks::Peak::height)->saturated = true;
        }
        addRows(c, times);
    }
    return &table_;
}

// The islands' samples lie close together and are still in the cache, unlike the waveforms.
void PeakMeasurer::sortPieces(const calo::Result& result) {
    for (std::vector<Piece>& own : pieces_) {
        own.clear();
    }
    for (const calo::Island& island : result.islands) {
        for (std::size_t k = 0; k < island.channelCount; ++k) {
            const std::uint32_t c = result.channelsOf(island)[k];
            const std::span<const std::int16_t> samples =
                result.samplesOf(island).subspan(k * island.length, island.length);
            std::int16_t least = INT16_MAX;
            std::int16_t most = INT16_MIN;
            for (const std::int16_t sample : samples) {
                least = std::min(least, sample);
                most = std::max(most, sample);
            }
            const double pedestal = result.channels[c].pedestal(config_.pedestalSamples);
            const double height =
                config_.polarityOf(c) == calo::Polarity::Positive ? most - pedestal : pedestal - least;
            if (height >= rules_[c].threshold) {
                pieces_[c].push_back({{island.firstSample, island.firstSample + island.length}, samples});
            }
        }
    }
}

void PeakMeasurer::measureChannel(std::size_t channel, const peaks::Trace& whole, bool isWhole) {
    found_.clear();
    regions_.clear();
    if (!isWhole) {
        for (const Piece& piece : pieces_[channel]) {
            peaks::Trace part = whole;
            part.samples = piece.samples;
            part.first = piece.region.first;
            finder_.measure(rules_[channel], part, {&piece.region, 1}, found_);
        }
        return;
    }
    if (islandsHold(channel)) {
        std::ranges::transform(pieces_[channel], std::back_inserter(regions_), &Piece::region);
    } else {
        regions_.push_back({0, config_.samples});
    }
    finder_.measure(rules_[channel], whole, regions_, found_);
}

void PeakMeasurer::addRows(std::size_t channel, const db::SampleTimes& times) {
    const double step = scales_.of(channel).step;
    const double period = scales_.sampleNs(channel);
    // Uneven samples were each weighted with their own width.
    const double chargeStep = step * (std::isnan(period) || !times.widthsOf(channel).empty() ? 1 : period);
    for (const peaks::Peak& peak : found_) {
        table_.add({static_cast<std::uint16_t>(channel), times.nsOf(channel, peak.time),
                    static_cast<float>(step * peak.height), static_cast<float>(chargeStep * peak.charge),
                    static_cast<float>(peak.tailFraction),
                    static_cast<float>(times.nsOf(channel, peak.fallsAt) - times.nsOf(channel, peak.risesAt)),
                    peak.saturated});
    }
}

}  // namespace beambench::bench
