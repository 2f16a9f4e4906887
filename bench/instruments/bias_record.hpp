#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "bench/instruments/instruments.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

/// What the database remembers of a supply: that it may be on, and whether a user wants it to stay on.
class BiasRecord {
public:
    /// `devices` must have a supply.
    BiasRecord(const Instruments& devices, std::filesystem::path database)
        : instruments_(devices), database_(std::move(database)) {}

    /// The voltage at which `bias set` left the supply, if it did.
    [[nodiscard]] std::optional<double> held() const;
    /// Notes that the supply may be on, so that `bias off` finds it without an address. Call it without a voltage
    /// before a ramp up, and afterwards with the voltage that is to stay.
    void remember(const Settings::Supply& limits, std::optional<double> heldVolts) const;
    /// Call this once the supply is off. If the database cannot be written, it only logs a warning.
    void forget() const;

    /// Returns a warning if the bias is on and no user asked for that. Call it only while the supply has no other
    /// owner.
    [[nodiscard]] static std::string unattended(const instruments::SupplyStatus& status,
                                                std::optional<double> held);

private:
    /// The supply's entries, however its address was written.
    [[nodiscard]] std::vector<db::SupplyLeftOn> entriesIn(db::Database& database) const;
    /// Makes an entry in the logbook.
    void note(db::Database& database, const std::string& state) const;

    const Instruments& instruments_;
    std::filesystem::path database_;
};

}  // namespace beambench::bench
