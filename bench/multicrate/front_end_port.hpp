#pragma once

#include <thread>

#include "bench/multicrate/event_builder.hpp"
#include "bench/multicrate/messages.hpp"
#include "bench/net/socket.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

/// Where a run's front ends connect. It answers their heartbeats, hands their fragments to the builder, and counts
/// each numbered fragment as received or lost. A front end sends only what the builder has room for.
class FrontEndPort {
public:
    FrontEndPort(const Settings& settings, std::optional<std::uint64_t> fills, LiveFills liveFills,
                 EventBuilder& builder);

    // Any thread may call these.
    void stop();
    void show(const Shown& shown);
    [[nodiscard]] CrateReport reportOf(std::uint32_t crate) const;
    [[nodiscard]] std::shared_ptr<const LiveFill> latestFill() const;
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle() const;

private:
    using Clock = std::chrono::steady_clock;

    struct FrontEnd {
        std::vector<std::uint32_t> crates;
        std::uint64_t process = 0;  ///< the token of the process that is this front end now
        Clock::time_point heard;
        bool left = false;
    };

    struct Crate {
        std::uint32_t frontEnd = 0;
        CrateReport report;
        SourceStatus earlier;        ///< what the front end's earlier processes counted
        bool replaced = false;       ///< the front end has had an earlier process
        std::uint64_t numbered = 0;  ///< the highest message number known of the present process
        std::uint64_t messages = 0;
        std::uint64_t lost = 0;
    };

    void serve(const std::stop_token& stop);
    // The caller of these holds the mutex.
    [[nodiscard]] bool isGone(const FrontEnd& frontEnd) const;
    void replace(FrontEnd& frontEnd, std::uint64_t process);
    void hear(FrontEnd& frontEnd, const net::Heartbeat& heartbeat);

    [[nodiscard]] net::RunOrder answer(const net::Heartbeat& heartbeat);
    void take(const net::FragmentMessage& message);

    EventBuilder& builder_;
    std::chrono::duration<double> silence_;
    net::Listener listener_;
    RepeatedWarning warning_;

    mutable std::mutex mutex_;
    net::RunOrder order_;
    db::SettingList settings_;
    std::map<std::uint32_t, FrontEnd> frontEnds_;
    std::map<std::uint32_t, Crate> crates_;
    std::shared_ptr<const LiveFill> live_;
    std::shared_ptr<const LiveWiggle> wiggle_;
    std::jthread thread_;
};

}  // namespace beambench::bench
