#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "drivers/utca/crate.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::utca {

/// Takes a few events on demand, for measurements that need no run. Failures throw DeviceError.
class Capture {
public:
    using Visit = std::function<void(const wire::CrateEvent&)>;

    /// `whileWaiting` is called now and then, and may throw to give up.
    Capture(Crate& crate, ip::Endpoint link, std::chrono::duration<double> patience,
            std::function<void()> whileWaiting = {});

    /// Visits `count` events that were triggered after this call. The setup chooses between muon events from the
    /// local generator and the timing system's laser events. Returns false if no laser trigger came.
    bool take(const CrateSetup& setup, std::uint32_t count, const Visit& visit);

    /// The boards' serial numbers, by slot. Only events carry them, so this takes one local trigger without
    /// samples. It does so on the clock that the setup's own triggers would use, so that no fibre has to be moved.
    std::map<unsigned, std::uint32_t> boardSerials(CrateSetup setup);

    /// Closes the data link. The next call sets the crate up afresh.
    void disconnect() {
        current_.reset();
        stream_.reset();
    }

private:
    void prepare(const CrateSetup& setup);
    std::size_t read(std::span<std::byte> to);
    /// Returns nothing once the deadline has passed.
    std::optional<wire::CrateEvent> nextFrom(std::optional<std::uint32_t> firstTrigger);

    Crate& crate_;
    ip::Endpoint link_;
    std::chrono::steady_clock::duration patience_;
    std::function<void()> whileWaiting_;
    std::optional<CrateSetup> current_;
    std::unique_ptr<ip::TcpStream> stream_;
    std::unique_ptr<wire::Unpacker> unpacker_;
    std::vector<std::byte> room_;
    std::chrono::steady_clock::time_point deadline_;
};

}  // namespace beambench::utca
