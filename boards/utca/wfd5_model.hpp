#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "boards/utca/trigger.hpp"

namespace beambench::emulator {

/// One WFD5's registers, and how full its memory is.
class Wfd5Model {
public:
    explicit Wfd5Model(std::uint32_t serial);

    /// `nextTrigger` is the present value of the board's trigger counter.
    std::optional<std::uint32_t> read(std::uint32_t address, std::uint64_t nextTrigger);
    bool write(std::uint32_t address, std::uint32_t value);

    [[nodiscard]] bool isAsync() const;
    /// How many front-panel waveforms one readout can carry; 0 while the board takes none.
    [[nodiscard]] std::uint32_t readoutCapacity() const;
    [[nodiscard]] bool isNearlyFull() const { return storedBursts_ > settings_[kMemoryLimit]; }

    /// How many steps each offset DAC is below the code that it has at power-up.
    [[nodiscard]] const auto& dacSteps() const { return dacSteps_; }

    /// Stores a trigger in the board's memory, until release().
    BoardRecord record(wire::wfd5::TriggerType type, std::uint64_t clock, std::uint32_t frontPanelWaveforms);
    void release(const BoardRecord& record);
    /// Counts front-panel triggers for which a readout had no room.
    void countOverflows(std::uint32_t triggers) { overflows_ += triggers; }

private:
    static constexpr std::size_t kControl = 0;
    static constexpr std::size_t kMemoryLimit = 3;

    struct ChannelChip {
        std::array<std::uint32_t, wire::wfd5::channel_register::kCount> registers{};
        std::vector<std::uint32_t> command;
        std::deque<std::uint32_t> replies;

        void take(std::uint32_t word);
        [[nodiscard]] wire::wfd5::Acquisition acquisition(wire::wfd5::TriggerType type) const;
    };

    void writeDacWord(std::uint32_t offset, std::uint32_t value);
    ChannelChip* chipAt(std::uint32_t address);
    [[nodiscard]] BoardRecord plan(wire::wfd5::TriggerType type, std::uint32_t frontPanelWaveforms) const;

    std::uint32_t serial_;
    std::array<std::uint32_t, 5> settings_;
    std::array<ChannelChip, wire::wfd5::kChannels> chips_;
    std::array<std::uint32_t, wire::wfd5::offset_dac::kStrobe + 1> dacWords_{};
    std::array<std::uint16_t, wire::wfd5::kChannels> dacSteps_{};
    std::uint64_t storedBursts_ = 0;
    std::uint32_t overflows_ = 0;
    wire::wfd5::TriggerType lastType_ = wire::wfd5::TriggerType::Muon;
    std::uint64_t lastClock_ = 0;
};

}  // namespace beambench::emulator
