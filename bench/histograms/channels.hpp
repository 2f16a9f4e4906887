#pragma once

// The channels of the data, as expressions name and use them.

#include "bench/hits/hit_table.hpp"
#include "bench/peaks/peak_rules.hpp"
#include "db/midas/run_header.hpp"

namespace beambench::bench {

struct DataChannel {
    std::uint32_t crate = 0;
    std::uint32_t number = 0;
    std::string label;
    std::string unit;  ///< of its heights
    double step = 1;   ///< one ADC count, in that unit
    bool hasPeriod = false;
    bool isFiltered = false;
    std::string sensor;
    std::string heightMethod;  ///< this and the next are as db::EnergyScale::method
    std::string chargeMethod;
    std::optional<db::EnergyScale> scale;
    std::string whyNoScale;
    Records records = Records::Waveforms;

    [[nodiscard]] std::string chargeUnit() const {
        return records == Records::Waveforms ? chargeUnitOf(unit, hasPeriod) : unit;
    }
};

/// All crates' channels, crate after crate.
using DataChannels = std::vector<DataChannel>;

/// The channels of a run whose peaks were measured with these settings. An energy scale that was made from peaks
/// which were measured in another way is left out.
[[nodiscard]] DataChannels dataChannelsOf(const db::RunHeader& header, const Settings& settings);

/// The place in `channels` of the one that `name` stands for: a label, CRATE:NUMBER, or a number in the first
/// crate. Throws InputError.
[[nodiscard]] std::size_t findChannel(const DataChannels& channels, std::string_view name, bool isLabel = false);

/// The channel's number, and its label if it has one. It includes the crate if the data have several.
[[nodiscard]] std::string nameOf(const DataChannels& channels, std::size_t index);

}  // namespace beambench::bench
