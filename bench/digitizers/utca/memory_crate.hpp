#pragma once

// Crates without sockets or a beam, which send the same few events again and again. They show what the bench can
// take when the emulator and the network are not in its way.

#include <deque>

#include "beambench/backend.hpp"
#include "bench/readout/source.hpp"
#include "boards/utca/timing_system.hpp"

namespace beambench::bench {

/// As many muon fills as emulator.memory_fills says, as the bytes that a data link would carry.
struct WireEvents {
    explicit WireEvents(const Settings& settings);

    std::vector<Buffer> fills;
};

/// A crate that answers each muon trigger with an event from memory. It ignores triggers of other types.
class MemoryCrate final : public emulator::TriggerReceiver {
public:
    MemoryCrate(Settings settings, std::shared_ptr<const WireEvents> events);

    [[nodiscard]] Readiness readiness() override;
    void receive(const emulator::Broadcast& trigger) override;

    /// Only one source may be open at a time, and the crate must outlive it. Each event goes through the unpacker
    /// and its checks, and is then given its trigger's number and clock.
    [[nodiscard]] std::unique_ptr<Source> open();

private:
    class Reader;

    Settings settings_;
    std::shared_ptr<const WireEvents> events_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<emulator::Broadcast> held_;
    bool running_ = false;
};

}  // namespace beambench::bench
