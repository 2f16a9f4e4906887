#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "bench/instruments/instruments.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

/// What the database remembers of a devices's supply: that it may be on, and whether a user wants it to stay on.
class BiasRecord {
public:
    /// The devices must have a supply.
    BiasRecord(const Instruments& devices, std::filesystem::path database)
        : instruments_(devices), database_(std::move(database)) {}

    /// The voltage at which `bias set` left it.
    [[nodiscard]] std::optional<double> held() const;
    /// Before a ramp up without a voltage, and after it with the one that is to stay. Plain `bias off` then finds
    /// it.
    void remember(const Settings::Supply& limits, std::optional<double> heldVolts) const;
    /// Once it is off. A database that cannot be written only gives a warning.
    void forget() const;

    /// A warning, if the bias is on and no user asked for that. Only while the supply has no other owner.
    [[nodiscard]] static std::string unattended(const instruments::SupplyStatus& status,
                                                std::optional<double> held);

private:
    /// Under any way to write its address.
    [[nodiscard]] std::vector<db::SupplyLeftOn> entriesIn(db::Database& database) const;

    const Instruments& instruments_;
    std::filesystem::path database_;
};

}  // namespace beambench::bench
