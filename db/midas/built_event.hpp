#pragma once

// An event that was built from several crates: the event builder's own bank, and then each crate's banks.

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
    std::vector<std::int64_t> missing;  ///< the crates that the event lacks
};

/// Reads the CI bank at the start of a body from BankWriter. Nothing if the body is not whole, or starts
/// otherwise.
[[nodiscard]] std::optional<EventInfo> leadingInfo(std::span<const std::byte> banks);

/// Clears `event`, and starts it with the bank BE00.
void beginBuiltEvent(const BuildInfo& info, std::vector<std::byte>& event);
/// Appends one crate's banks, which must have a leadingInfo(), and stores `info` in its place. Throws DeviceError
/// beyond MIDAS's limit of 4 GiB.
void addToBuiltEvent(std::span<const std::byte> banks, const EventInfo& info, std::vector<std::byte>& event);

/// Reads the bank BE00. The events of a run with one crate have none.
[[nodiscard]] std::optional<BuildInfo> buildInfoOf(const midas::Event& event);

}  // namespace beambench::db
