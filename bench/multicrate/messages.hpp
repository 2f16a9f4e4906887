#pragma once

// What front ends and the event builder say to each other; front_end.proto explains each member. A front end sends
// its whole state again and again, and is told all that the run wants, so either end can be restarted at any time.

#include "bench/multicrate/crate_report.hpp"
#include "bench/net/packet.hpp"
#include "bench/pipeline/fragment_source.hpp"

namespace beambench::bench::net {

struct Heartbeat {
    struct Crate {
        CrateReport report;
        std::uint64_t sent = 0;
    };

    std::uint32_t frontEnd = 0;
    std::uint64_t process = 0;
    std::uint64_t run = 0;
    bool leaving = false;
    std::vector<Crate> crates;
    std::shared_ptr<const LiveFill> live;
    std::shared_ptr<const LiveWiggle> wiggle;
};

struct FragmentMessage {
    std::uint64_t process = 0;
    std::uint64_t run = 0;
    std::uint32_t crate = 0;
    std::uint64_t number = 0;
    std::uint64_t epoch = 0;
    Fragment fragment;
};

using FromFrontEnd = std::variant<Heartbeat, FragmentMessage>;

/// The answer to a heartbeat.
struct RunOrder {
    std::uint64_t run = 0;
    std::string refusal;
    db::SettingList settings;
    std::optional<std::uint64_t> fills;
    LiveFills liveFills = LiveFills::Off;
    db::Conditions conditions;
    std::vector<db::Mask> masks;
    std::vector<std::uint32_t> headersWanted;
    bool stop = false;
    bool done = false;
    Shown shown;
    std::map<std::uint32_t, std::uint64_t> taken;  ///< by crate
};

// All four throw InputError.
/// The packet has its own copy of a fragment's banks.
[[nodiscard]] Packet encode(const FromFrontEnd& message);
[[nodiscard]] Packet encode(const RunOrder& order);
/// A fragment's banks point into the packet's data.
[[nodiscard]] FromFrontEnd decodeFromFrontEnd(const Packet& packet);
[[nodiscard]] RunOrder decodeRunOrder(const Packet& packet);

}  // namespace beambench::bench::net
