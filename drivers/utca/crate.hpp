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
    wire::ChannelMap map;  ///< the cables of the WFD5s
    TriggerSource trigger = TriggerSource::Ttc;
    std::uint32_t sourceId = 1;
    wire::wfd5::Acquisition muon;
    wire::wfd5::Acquisition laser;
    wire::wfd5::Acquisition pedestal;
    wire::wfd5::Acquisition frontPanel;
    /// The boards ask for no more triggers when they hold this many unread fills.
    std::uint32_t bufferFills = 32;
    bool withSamples = true;  ///< if false, the boards send only their headers

    /// If set, local triggers too need the timing system's clock. Otherwise they may use a loop-back fibre.
    bool needsTimingSystem = false;
    /// The slots from 1 to this hold a tracker's FC7s. Their registers are not public, so only their slots are
    /// enabled.
    unsigned trackerSlots = 0;

    bool operator==(const CrateSetup&) const = default;

    /// Throws InputError for what the boards cannot record.
    void validate() const;
};

/// Something that keeps a crate from taking data.
struct Problem {
    std::string found;
    std::string remedy;

    [[nodiscard]] std::string text() const { return found + ": " + remedy; }
};

/// All problems as one message, or `otherwise` if there are none.
[[nodiscard]] std::string describe(const std::vector<Problem>& problems, const std::string& otherwise);

/// A set-up needs the timing system, and no signal comes from it.
class NoTimingSystem : public DeviceError {
public:
    using DeviceError::DeviceError;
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
    /// As IpbusClient::forgetPacketId(), for every board.
    void forgetPacketIds();
    [[nodiscard]] Board& amc13() { return amc13_; }
    [[nodiscard]] Board& board(unsigned slot);
    /// Throws unless the slot has a board that answers and is ready for use.
    void requireFirmware(unsigned slot);
    /// Throws unless all boards of the setup are there, and its WFD5s are ready for use.
    void requireBoards(const CrateSetup& setup);
    /// Whether the crate is an emulator, which shows in the first word of the AMC13's configuration space.
    [[nodiscard]] bool isEmulated() {
        return amc13_.client().readConfiguration(0) == wire::ipbus::kEmulatorSignature;
    }

    /// Stops, resets and configures everything, and sets the sample rate and the offsets. No trigger is taken yet.
    /// Returns the number that the first trigger will have, if a WFD5 is there to tell it.
    std::optional<std::uint32_t> setUp(const CrateSetup& setup);
    /// Sets the offset DACs of a board's channels, now and at every set-up. A channel that was never given a code
    /// has the code of power-up.
    void setOffsets(unsigned slot, const std::map<unsigned, std::uint16_t>& codes);
    [[nodiscard]] std::uint16_t offset(unsigned slot, unsigned channel) const;
    /// Zeroes the counters, and lets the triggers of the last set-up in. The data link must be open.
    void startTriggers();
    /// Stops the timing system's triggers. The events that the crate already holds are still sent.
    void stopTriggers();
    /// Asks the local generator for evenly spaced triggers. It skips those that find the crate busy.
    void sendTrain(std::uint32_t triggers, std::chrono::duration<double> spacing);

    [[nodiscard]] CrateCounters counters();
    /// The front-panel triggers for which a board had no room, since it was set up.
    [[nodiscard]] std::uint32_t overflows(unsigned slot) { return board(slot).read("overflowed_triggers"); }
    [[nodiscard]] std::uint64_t retries() const;

    /// A quick look at whether a crate that was set up has stopped for an error. problems() then says which.
    [[nodiscard]] bool hasStopped();
    /// What keeps the boards of the setup from taking data. It only reads, so it cannot judge a board whose slot
    /// is not enabled: such a board gets no clock.
    [[nodiscard]] std::vector<Problem> problems(const CrateSetup& setup);
    [[nodiscard]] std::vector<Problem> problemsOfBoard(unsigned slot);
    /// Whether no program can be taking data with the crate.
    [[nodiscard]] bool isIdle();
    /// As problems(), but for an idle crate, whose boards it gives their clock for a moment.
    [[nodiscard]] std::vector<Problem> problemsWithClock(const CrateSetup& setup);

private:
    using OffsetCodes = std::array<std::uint16_t, wire::wfd5::kChannels>;

    /// The slots that send data, a bit for each.
    static std::uint32_t slotBitsOf(const CrateSetup& setup);
    static std::vector<unsigned> slotsOf(const wire::ChannelMap& map);

    /// Takes the clock from the timing system or, if the setup allows it, from a loop-back fibre.
    bool findClock(const CrateSetup& setup);
    void setUpAmc13(const CrateSetup& setup);
    void resetBoards(const CrateSetup& setup);
    void setUpBoard(unsigned slot, const CrateSetup& setup);
    void writeOffsets(unsigned slot);
    void resetUntilReady(const CrateSetup& setup);
    std::optional<std::uint32_t> commonTriggerNumber(const CrateSetup& setup);
    [[nodiscard]] Problem noClockProblem(const CrateSetup& setup);
    [[nodiscard]] std::optional<Problem> linkProblem();
    /// Throws DeviceError with the crate's problems, or with `otherwise` if it shows none.
    [[noreturn]] void fail(const CrateSetup& setup, const std::string& otherwise);

    Board amc13_;
    std::map<unsigned, Board> boards_;
    /// The IPv4 address to give the data port. Nothing if the bench reaches it through a loopback address.
    std::optional<std::uint32_t> linkAddress_;
    /// A board cannot tell what its DACs hold, and forgets at a reset what it sent them.
    std::map<unsigned, OffsetCodes> offsets_;
    TriggerSource source_ = TriggerSource::Local;
};

}  // namespace beambench::utca
