#pragma once

// The banks of several crates as one event, and the builder's own bank in front of them.

#include "db/midas/banks.hpp"

namespace beambench::db {

/// The bank BE00.
struct BuildInfo {
    static constexpr std::int64_t kIncomplete = 1;
    static constexpr std::int64_t kClocksDiffer = 2;
    static constexpr std::int64_t kLate = 4;

    std::int64_t fill = -1;
    std::int64_t trigger = 0;
    std::int64_t flags = 0;
    std::vector<std::int64_t> missing;  ///< crates
};

/// Of banks from BankWriter; nothing unless they are whole and begin with CI.
[[nodiscard]] std::optional<EventInfo> leadingInfo(std::span<const std::byte> banks);

/// Replaces `event`.
void beginBuiltEvent(const BuildInfo& info, std::vector<std::byte>& event);
/// Adds banks that have a leadingInfo, with `info` in its place. Throws DeviceError beyond MIDAS's 4 GiB.
void addToBuiltEvent(std::span<const std::byte> banks, const EventInfo& info, std::vector<std::byte>& event);

/// Nothing for the event of a single crate.
[[nodiscard]] std::optional<BuildInfo> buildInfoOf(const midas::Event& event);

}  // namespace beambench::db
