#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "boards/detector/conditions.hpp"
#include "boards/detector/straw_tracker.hpp"
#include "boards/utca/faults.hpp"
#include "drivers/wire/amc13.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {

/// The serial number of an emulated board. It is unique among the crates 0 to 99. Crate 1 has 101 to 112.
constexpr std::uint32_t boardSerial(unsigned crate, unsigned slot) {
    return 100 + slot + (20 * ((crate + 99) % 100));
}

/// What one board recorded for a trigger, as its registers stood then.
struct BoardRecord {
    /// The ADCs take no fewer than 40 million samples a second.
    static constexpr std::uint32_t kLargestDivider = 60;
    static constexpr std::uint32_t kFullRate = wire::wfd5::synthesizer::kFullRateDivider;

    bool present = false;
    bool empty = false;  ///< the trigger's type is disabled, or belongs to the other mode
    bool littleEndian = true;
    std::uint32_t serial = 0;
    std::uint32_t enabled = 0;  ///< a bit for each enabled channel
    std::array<wire::wfd5::Acquisition, wire::wfd5::kChannels> channels{};
    /// How many steps each offset DAC is below the code that it has at power-up.
    std::array<std::uint16_t, wire::wfd5::kChannels> dacSteps{};
    /// The synthesizer's divider for each channel's sample clock.
    std::array<std::uint32_t, wire::wfd5::kChannels> dividers{kFullRate, kFullRate, kFullRate, kFullRate,
                                                              kFullRate};
    /// A board has its own counters. These are added to the trigger's number and clock, modulo 2^64.
    std::uint64_t numberShift = 0;
    std::uint64_t clockShift = 0;

    [[nodiscard]] bool records(unsigned channel) const {
        return present && !empty && (enabled >> channel & 1U) != 0;
    }
    [[nodiscard]] std::uint64_t words() const {
        std::uint64_t total = wire::wfd5::kBoardWords;
        for (unsigned c = 0; c < channels.size(); ++c) {
            total += records(c) ? channels.at(c).words() : 0;
        }
        return total;
    }
    /// How long the board records.
    [[nodiscard]] double lengthNs() const {
        double longest = 0;
        for (unsigned c = 0; c < channels.size(); ++c) {
            const double sampleNs = wire::wfd5::kSampleNs * dividers.at(c) / kFullRate;
            longest = std::max(longest, records(c) ? channels.at(c).lengthNs(sampleNs) : 0);
        }
        return longest;
    }
};

/// An accepted trigger. It stands for the data in the boards' memory: the samples are made as they are sent.
struct Trigger {
    wire::wfd5::TriggerType type = wire::wfd5::TriggerType::Muon;
    std::uint64_t number = 1;
    std::uint64_t clock = 0;  ///< by the TTC clock
    std::uint32_t sourceId = 0;
    std::uint64_t firstShot = 0;  ///< the index of its first waveform among all of its type
    std::array<BoardRecord, wire::amc13::kSlots> boards{};
    std::vector<std::uint64_t> pulseClocks;  ///< for a readout, the clock at each of its front-panel triggers
    std::vector<Fault> faults;
    Conditions conditions;
    double recordedAt = 0;  ///< when the last board has finished recording, in the crate model's seconds
    /// If set, the boards are this tracker's FC7s. They have no channels, and send hits for a muon trigger.
    std::shared_ptr<const StrawTracker> tracker;

    /// The smallest acquisition at the full sample rate that covers the records of all channels.
    [[nodiscard]] wire::wfd5::Acquisition longest() const {
        wire::wfd5::Acquisition most{.waveforms = 0, .gap = 0};
        for (const BoardRecord& board : boards) {
            for (unsigned c = 0; c < wire::wfd5::kChannels; ++c) {
                if (const wire::wfd5::Acquisition& shape = board.channels.at(c); board.records(c)) {
                    const std::uint32_t bursts =
                        ((shape.bursts * board.dividers.at(c)) + BoardRecord::kFullRate - 1) /
                        BoardRecord::kFullRate;
                    most = {std::max(most.bursts, bursts), std::max(most.waveforms, shape.waveforms),
                            std::max(most.gap, shape.gap)};
                }
            }
        }
        return most;
    }
};

}  // namespace beambench::emulator
