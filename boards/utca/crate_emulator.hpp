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
    std::uint16_t ipbusPort = 0;  ///< the AMC13's; the WFD5 in slot s is s higher. 0 takes free ones
    std::uint16_t dataPort = 0;
    double udpLoss = 0;  ///< the share of requests, and of replies, that is lost
    /// Of a crate on a shared timing system: what the line "triggers N" on its lab port does.
    std::function<void(std::uint64_t fills)> sendTriggers;
};

/// A crate on the network: IPbus on UDP for each board, events on TCP, and the port of its Conditions. It serves
/// until it is destroyed.
class CrateEmulator final : public TriggerReceiver {
public:
    /// Throws DeviceError if a port is taken.
    CrateEmulator(CrateDetector detector, const CrateSettings& crate, const ServerSettings& server);
    CrateEmulator(const CrateEmulator&) = delete;
    CrateEmulator& operator=(const CrateEmulator&) = delete;
    ~CrateEmulator() override;

    [[nodiscard]] Readiness readiness() override;
    void receive(const Broadcast& trigger) override;

    /// As HOST:PORT.
    [[nodiscard]] std::string amc13Address() const;
    [[nodiscard]] std::string linkAddress() const;

    [[nodiscard]] const CrateDetector& detector() const;
    /// The timing system's count of the fills that it held back, which no register of a crate has.
    [[nodiscard]] std::uint64_t throttled() const;
    /// The truth about a waveform of one of the last triggers that it sent.
    [[nodiscard]] std::optional<Shot> truthOf(std::uint64_t trigger, std::uint32_t waveform) const;

private:
    class Server;
    std::unique_ptr<Server> server_;
};

}  // namespace beambench::emulator
