#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "boards/utca/crate_detector.hpp"
#include "boards/utca/crate_model.hpp"

namespace beambench::emulator {

/// The crate's lab port is this far above its AMC13's port. Each datagram sent there is one line for Conditions.
inline constexpr std::uint16_t kLabPortOffset = wire::amc13::kSlots + 1;

struct ServerSettings {
    std::string host = "127.0.0.1";
    std::uint16_t ipbusPort = 0;  ///< the AMC13's port, or 0 for any; the WFD5 in slot s has this + s
    std::uint16_t dataPort = 0;
    double udpLoss = 0;  ///< the share of requests, and of replies, that is lost
    /// Only for a crate on a shared timing system: called when its lab port gets the line "triggers N".
    std::function<void(std::uint64_t fills)> sendTriggers;
};

/// An emulated crate on the network. It serves IPbus on a UDP port for each board, events on TCP, and the lab
/// port, until it is destroyed.
class CrateEmulator final : public TriggerReceiver {
public:
    /// A crate with a tracker has no `detector`. Throws DeviceError if a port is taken.
    CrateEmulator(std::optional<CrateDetector> detector, const CrateSettings& crate, const ServerSettings& server);
    CrateEmulator(const CrateEmulator&) = delete;
    CrateEmulator& operator=(const CrateEmulator&) = delete;
    ~CrateEmulator() override;

    [[nodiscard]] Readiness readiness() override;
    void receive(const Broadcast& trigger) override;

    /// These addresses have the form HOST:PORT.
    [[nodiscard]] std::string amc13Address() const;
    [[nodiscard]] std::string linkAddress() const;

    /// Null for a crate with a tracker.
    [[nodiscard]] const CrateDetector* detector() const;
    /// The number of fills that the timing system held back. No register of a crate counts these.
    [[nodiscard]] std::uint64_t throttled() const;
    /// The true pulses behind a waveform. Returns nothing unless the trigger is one of the last that were sent.
    [[nodiscard]] std::optional<Shot> truthOf(std::uint64_t trigger, std::uint32_t waveform) const;

private:
    class Server;
    std::unique_ptr<Server> server_;
};

}  // namespace beambench::emulator
