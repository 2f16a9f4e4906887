#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "drivers/utca/board.hpp"
#include "drivers/wire/channel_map.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::utca {

struct CrateAddress {
    ip::Endpoint amc13;
    ip::Endpoint link;
    /// The address of the board in each slot.
    std::vector<ip::Endpoint> boards;

    /// An empty `link` means the AMC13's host. In `wfd5`, {slot} stands for the slot's number; an empty `wfd5`
    /// means the AMC13's host, at its port + slot. Throws InputError.
    static CrateAddress parse(std::string_view amc13, std::string_view link, std::string_view wfd5);
};

enum class TriggerSource : std::uint8_t { Ttc, Local, FrontPanel };

struct CrateSetup {
    wire::ChannelMap map;
    TriggerSource trigger = TriggerSource::Ttc;
    std::uint32_t sourceId = 1;
    wire::wfd5::Acquisition muon;
    wire::wfd5::Acquisition laser;
    wire::wfd5::Acquisition pedestal;
    wire::wfd5::Acquisition frontPanel;
    /// The boards report busy when they hold this many unread fills.
    std::uint32_t bufferFills = 32;
    bool withSamples = true;  ///< if false, the boards send only their headers

    bool operator==(const CrateSetup&) const = default;

    /// Throws InputError for what the boards cannot record.
    void validate() const;
};

struct CrateCounters {
    std::uint64_t triggers = 0;  ///< the accepted triggers, of every type
    double deadFraction = 0;     ///< the share of the time in run mode for which the crate was not ready
};

/// An AMC13 and its WFD5s, controlled over IPbus. Only one thread may use it at a time. Failures throw
/// DeviceError.
class Crate {
public:
    /// Finds the boards.
    Crate(const CrateAddress& address, RetryPolicy policy);

    [[nodiscard]] std::vector<unsigned> slots() const;
    [[nodiscard]] Board& amc13() { return amc13_; }
    [[nodiscard]] Board& board(unsigned slot);
    /// Throws unless the slot has a board that answers and is ready for use.
    void requireFirmware(unsigned slot);
    /// Whether the crate is an emulator, which shows in the first word of the AMC13's configuration space.
    [[nodiscard]] bool isEmulated() {
        return amc13_.client().readConfiguration(0) == wire::ipbus::kEmulatorSignature;
    }

    /// Stops, resets and configures everything. Returns the number that the first trigger will have.
    std::uint32_t setUp(const CrateSetup& setup);
    /// Sets the offset DACs of a board's channels. Channels without a code stay as they are. A reset does not undo
    /// it.
    void setOffsets(unsigned slot, const std::map<unsigned, std::uint16_t>& codes);
    [[nodiscard]] std::uint16_t offset(unsigned slot, unsigned channel);
    void startTriggers();
    /// Stops new triggers. The events that the crate already holds are still sent.
    void stopTriggers();
    /// Asks the local generator for evenly spaced triggers. It skips those that find the crate busy.
    void sendTrain(std::uint32_t triggers, std::chrono::duration<double> spacing);

    [[nodiscard]] CrateCounters counters();
    /// The front-panel triggers for which a board had no room, since it was set up.
    [[nodiscard]] std::uint32_t overflows(unsigned slot) { return board(slot).read("overflowed_triggers"); }
    [[nodiscard]] std::uint64_t retries() const;

private:
    void setUpBoard(unsigned slot, const CrateSetup& setup);

    Board amc13_;
    std::map<unsigned, Board> boards_;
};

}  // namespace beambench::utca
