#pragma once

// Crates without sockets or a beam, which send the same few events again and again. They show what the bench can
// take when the emulator and the network are not in its way.

#include <deque>

#include "bench/readout/source.hpp"
#include "boards/utca/timing_system.hpp"

namespace beambench::bench {

/// emulator.memory_fills muon fills, as the bytes of a link.
struct WireEvents {
    explicit WireEvents(const Settings& settings);

    std::vector<std::vector<std::byte>> fills;
};

/// It ignores triggers of other types.
class MemoryCrate final : public emulator::TriggerReceiver {
public:
    MemoryCrate(Settings settings, std::shared_ptr<const WireEvents> events);

    [[nodiscard]] Readiness readiness() override;
    void receive(const emulator::Broadcast& trigger) override;

    /// One at a time, which the crate must outlive. Each event goes through the unpacker and its checks, and is
    /// then given its trigger's number and clock.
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
