#include "bench/histograms/terms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"

namespace beambench::bench {

std::span<const TermName> channelFunctions() {
    using enum Quantity;
    static constexpr auto kAll = std::to_array<TermName>({{"height", Height},
                                                          {"charge", Charge},
                                                          {"time", TimeInEvent},
                                                          {"width", Width},
                                                          {"tail_fraction", TailFraction},
                                                          {"saturated", Saturated},
                                                          {"energy_kev", Kev},
                                                          {"energy_mev", Mev},
                                                          {"stamp", Stamp},
                                                          {"peaks", Peaks},
                                                          {"channel", Channel}});
    return kAll;
}

std::span<const TermName> variables() {
    using enum Quantity;
    static constexpr auto kAll = std::to_array<TermName>({{"fill", Fill},
                                                          {"peaks", Peaks},
                                                          {"total_charge", TotalCharge},
                                                          {"crate", Crate, Each::Peak},
                                                          {"channel", Channel, Each::Peak},
                                                          {"time_ns", TimeInRecord, Each::Peak},
                                                          {"height", Height, Each::Peak},
                                                          {"charge", Charge, Each::Peak},
                                                          {"tail_fraction", TailFraction, Each::Peak},
                                                          {"width_ns", Width, Each::Peak},
                                                          {"saturated", Saturated, Each::Peak},
                                                          {"energy_kev", Kev, Each::Peak},
                                                          {"energy_mev", Mev, Each::Peak},
                                                          {"drift_ns", Drift, Each::Hit},
                                                          {"energy", ClusterMev, Each::Cluster},
                                                          {"x", ClusterX, Each::Cluster},
                                                          {"y", ClusterY, Each::Cluster},
                                                          {"time", ClusterTime, Each::Cluster},
                                                          {"crate", Crate, Each::Cluster}});
    return kAll;
}

void Term::bind(const DataChannels& channels) {
    using enum Quantity;
    index = channel ? findChannel(channels, *channel, isQuoted) : 0;
    const std::span<const DataChannel> own = channel ? std::span(channels).subspan(index, 1) : channels;
    const Quantity quantity = name.quantity;
    const bool isTime =
        quantity == TimeInRecord || quantity == TimeInEvent || quantity == Width || quantity == ClusterTime;
    if (isTime && std::ranges::none_of(own, &DataChannel::hasPeriod)) {
        throw InputError(fmt::format(
            "{} is in ns, but the data do not say how far apart their samples are: give --set calo.sample_ns",
            name.name));
    }
    const auto any = [&](Records records) { return std::ranges::count(own, records, &DataChannel::records) != 0; };
    const bool isOfSize = quantity == Height || quantity == Charge || quantity == TailFraction ||
                          quantity == TotalCharge || quantity == Saturated;
    if (isOfSize && !any(Records::Waveforms) && !any(Records::ListedHits)) {
        throw InputError(fmt::format("a straw's hit has no {}: it has time_ns, width_ns and drift_ns", name.name));
    }
    if ((quantity == Drift && !any(Records::StrawHits)) ||
        (quantity == Width && !any(Records::Waveforms) && !any(Records::StrawHits))) {
        throw InputError(fmt::format("these data have no {}", name.name));
    }
    const auto hasScale = [](const DataChannel& one) { return one.scale.has_value(); };
    if ((quantity == Kev || quantity == Mev) && std::ranges::none_of(own, hasScale)) {
        throw InputError(fmt::format("{} has no energies: {}", nameOf(channels, index), own.front().whyNoScale));
    }
}

std::string Term::unitIn(const DataChannels& channels, std::span<const DataChannel> own) const {
    using enum Quantity;
    own = channel ? std::span(channels).subspan(index, 1) : own;
    const DataChannel& first = own.front();
    const bool areAlike = std::ranges::all_of(own, [&](const DataChannel& other) {
        return other.records == Records::StrawHits ||
               (other.unit == first.unit && other.hasPeriod == first.hasPeriod);
    });
    switch (name.quantity) {
        case Height:
            return areAlike ? first.unit : "";
        case Charge:
        case TotalCharge:
            return areAlike ? first.chargeUnit() : "";
        case TimeInRecord:
        case TimeInEvent:
        case Stamp:
        case Width:
        case Drift:
        case ClusterTime:
            return "ns";
        case Kev:
            return "keV";
        case Mev:
        case ClusterMev:
            return "MeV";
        case ClusterX:
        case ClusterY:
            return "crystals";
        default:
            return "";
    }
}

Entry::Entry(DataChannels channels)
    : channels_(std::move(channels)),
      hasWaveforms_(std::ranges::count(channels_, Records::Waveforms, &DataChannel::records) != 0),
      ofChannels_(channels_.size()) {}

void Entry::moveTo(const SeenEvent& event) {
    event_ = &event;
    isSorted_ = false;
    choose(nullptr, nullptr);
}

const Entry::OfChannel& Entry::ofChannel(std::size_t index) {
    if (!std::exchange(isSorted_, true)) {
        for (const std::uint32_t touched : touched_) {
            ofChannels_[touched] = {};
        }
        touched_.clear();
        totalCharge_ = peaks_ = 0;
        for (const SeenEvent::Peak& peak : event_->peaks) {
            OfChannel& own = ofChannels_[peak.index];
            if (own.peaks++ == 0) {
                touched_.push_back(peak.index);
            }
            own.highest =
                own.highest == nullptr || peak.row.height > own.highest->row.height ? &peak : own.highest;
            if (gives(peak.index, Each::Peak)) {
                totalCharge_ += peak.row.charge;
                ++peaks_;
            }
        }
    }
    return ofChannels_[index];
}

double Entry::valueOf(const Term& term) {
    using enum Quantity;
    if (term.channel) {
        return valueOfChannel(term.name.quantity, term.index);
    }
    switch (term.name.quantity) {
        case Fill:
            return static_cast<double>(peak_ != nullptr ? peak_->fill : event_->fill);
        case Peaks:
            std::ignore = ofChannel(0);
            return event_->lacking.any() ? NAN : peaks_;
        case TotalCharge:
            std::ignore = ofChannel(0);
            return event_->lacking.any() ? NAN : totalCharge_;
        case Crate:
            return peak_ != nullptr ? channels_[peak_->index].crate : cluster_->crate;
        case ClusterMev:
            return cluster_->mev;
        case ClusterX:
            return cluster_->x;
        case ClusterY:
            return cluster_->y;
        case ClusterTime:
            return cluster_->timeNs;
        default:
            return valueOf(term.name.quantity, *peak_);
    }
}

double Entry::valueOfChannel(Quantity quantity, std::size_t index) {
    if (quantity == Quantity::Channel) {
        return channels_[index].number;
    }
    const OfChannel& own = ofChannel(index);
    if (quantity == Quantity::Peaks) {
        return event_->lacking[channels_[index].crate % event_->lacking.size()] ? NAN
                                                                                : static_cast<double>(own.peaks);
    }
    return own.highest != nullptr ? valueOf(quantity, *own.highest) : NAN;
}

double Entry::valueOf(Quantity quantity, const SeenEvent::Peak& peak) const {
    using enum Quantity;
    const auto kev = [&] {
        const std::optional<db::EnergyScale>& scale = channels_[peak.index].scale;
        return scale ? scale->offsetKev +
                           (scale->kevPerUnit * (scale->isOfCharge() ? peak.row.charge : peak.row.height))
                     : NAN;
    };
    switch (quantity) {
        case Height:
            return peak.row.height;
        case Charge:
            return peak.row.charge;
        case TimeInRecord:
            return peak.row.timeNs;
        case TimeInEvent:
            // A listed hit's own time is its stamp.
            return peak.laterNs + (channels_[peak.index].records == Records::ListedHits ? 0 : peak.row.timeNs);
        case Stamp:
            return peak.laterNs;
        case Width:
            return peak.row.widthNs;
        case TailFraction:
            return peak.row.tailFraction;
        case Saturated:
            return peak.row.saturated ? 1 : 0;
        case Drift:
            return peak.driftNs;
        case Kev:
            return kev();
        case Mev:
            return kev() / 1000;
        default:
            return channels_[peak.index].number;
    }
}

}  // namespace beambench::bench
