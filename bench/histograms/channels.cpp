#include "bench/histograms/channels.hpp"

#include <fmt/format.h>

#include "beambench/names.hpp"
#include "bench/settings/derived.hpp"
#include "db/export/tables.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

bool hasSeveralCrates(const DataChannels& channels) {
    return channels.front().crate != channels.back().crate;
}

std::size_t findLabel(const DataChannels& channels, std::string_view name) {
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < channels.size(); ++i) {
        const std::string& label = channels[i].label;
        if (!label.empty() && sameName(label, name)) {
            return i;
        }
        if (!label.empty()) {
            labels.push_back(label);
        }
    }
    throw InputError(describeUnknownName("channel", name, labels) +
                     (labels.empty() ? ": the channels have only numbers" : ""));
}

void giveScale(const std::optional<db::EnergyScale>& stored, DataChannel& channel) {
    if (!stored) {
        channel.whyNoScale = fmt::format(
            "no energy scale of its sensor {} is valid for these data. Make one with `beambench calib energy`, "
            "or use another recording's with --set calib.detector=NAME, as `calib show` names it",
            channel.sensor);
        return;
    }
    const std::string& now = stored->isOfCharge() ? channel.chargeMethod : channel.heightMethod;
    if (stored->method.find(',') == std::string::npos || stored->method == now) {
        channel.scale = stored;
    } else {
        channel.whyNoScale = fmt::format(
            "its energy scale is for the {}. These data have the {}. Make a new scale with `beambench calib "
            "energy`",
            stored->method, now);
    }
}

void addChannelsOfHits(const db::CrateEntry& crate, DataChannels& channels) {
    for (std::uint32_t c = 0; c < crate.map.size(); ++c) {
        const db::ChannelConstants stored =
            c < crate.constants.channels.size() ? crate.constants.channels[c] : db::ChannelConstants();
        giveScale(stored.energy,
                  channels.emplace_back(DataChannel{.crate = crate.number,
                                                    .number = c,
                                                    .label = crate.channels.at(c).label,
                                                    .hasPeriod = true,
                                                    .sensor = stored.sensor,
                                                    .heightMethod = "height, as the digitizer listed it",
                                                    .chargeMethod = "charge, as the digitizer listed it",
                                                    .records = recordsOf(crate.map, true)}));
    }
}

}  // namespace

DataChannels dataChannelsOf(const db::RunHeader& header, const Settings& settings) {
    DataChannels channels;
    Settings ofCrate = settings;
    for (const db::CrateEntry& crate : db::cratesOf(header)) {
        if (crate.hasOnlyHits) {
            addChannelsOfHits(crate, channels);
            continue;
        }
        ofCrate.crate.number = crate.number;
        const std::vector<peaks::Rules> rules =
            peakRulesOf(ofCrate, engineConfigOf(ofCrate, crate.map, header.samples, header.scale),
                        {.scale = header.scale}, crate.constants);
        for (std::uint32_t c = 0; c < crate.map.size(); ++c) {
            const db::ChannelDescription& own = crate.channels.at(c);
            const db::ChannelConstants stored =
                c < crate.constants.channels.size() ? crate.constants.channels[c] : db::ChannelConstants();
            giveScale(
                stored.energy,
                channels.emplace_back(DataChannel{
                    crate.number, c, own.label, own.scaleWithin(header.scale).unitName(), own.step,
                    own.sampleNs.has_value(), rules[c].filter != peaks::Filter::None, stored.sensor,
                    methodOf(false, rules[c], own, header.scale), methodOf(true, rules[c], own, header.scale)}));
        }
    }
    return channels;
}

std::size_t findChannel(const DataChannels& channels, std::string_view name, bool isLabel) {
    const std::size_t colon = name.find(':');
    const bool namesCrate = colon != std::string_view::npos;
    const auto crate = namesCrate ? wire::parseNumber<std::int64_t>(name.substr(0, colon))
                                  : std::optional<std::int64_t>(channels.front().crate);
    const auto number = wire::parseNumber<std::int64_t>(name.substr(namesCrate ? colon + 1 : 0));
    const bool isAlsoLabel = isLabel && std::ranges::count(channels, name, &DataChannel::label) != 0;
    if (!crate || !number || isAlsoLabel) {
        return findLabel(channels, name);
    }
    const auto found = std::ranges::find_if(
        channels, [&](const DataChannel& own) { return own.crate == *crate && own.number == *number; });
    if (found != channels.end()) {
        return static_cast<std::size_t>(found - channels.begin());
    }
    const auto last = std::ranges::count(channels, *crate, &DataChannel::crate) - 1;
    if (last < 0) {
        throw InputError(
            fmt::format("there is no crate {}; the nearest is {}", *crate,
                        std::clamp<std::int64_t>(*crate, channels.front().crate, channels.back().crate)));
    }
    throw InputError(
        fmt::format("there is no channel {}; the nearest is {}. {}", *number, *number < 0 ? 0 : last,
                    last == 0 ? "The data have only that one" : fmt::format("The channels are 0 to {}", last)));
}

std::string nameOf(const DataChannels& channels, std::size_t index) {
    const DataChannel& own = channels.at(index);
    const std::string crate = hasSeveralCrates(channels) ? fmt::format("{}:", own.crate) : "";
    const std::string name = fmt::format("channel {}{}", crate, own.number);
    return own.label.empty() || own.label == name ? name : fmt::format("{} \"{}\"", name, own.label);
}

}  // namespace beambench::bench
