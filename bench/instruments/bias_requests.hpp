// What a user can ask of the bias supply, from the command or from the window.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/instruments/bias.hpp"

namespace beambench::bench {

struct BiasReport {
    std::string supply;
    std::string identity;
    bool emulated = false;
    std::optional<instruments::SupplyStatus> status;  ///< missing if the supply could not be read
    bool held = false;                                ///< `bias set` left the supply on
    std::string owner;                                ///< the program that is changing the supply now
    std::string warning;
    std::string error;
};

// Each of these functions throws InputError if there is no supply.

[[nodiscard]] BiasReport readBias(const Settings& settings, const std::filesystem::path& database);

/// Reads the supply of [supply] and those of the sections [bias.NAME].
[[nodiscard]] std::vector<BiasReport> readEveryBias(const Settings& settings,
                                                    const std::filesystem::path& database);

/// Ramps to `volts`, or to supply.volts, and notes that it is to stay there. If that fails, or `interrupted` says
/// so, it ramps down. Throws if it cannot begin.
[[nodiscard]] BiasReport setBias(const Settings& settings, const std::filesystem::path& database,
                                 std::optional<double> volts, const std::function<bool()>& interrupted);

/// Ramps down the supply of the settings and, unless its address was typed, every other that they name or that the
/// database remembers as left on. They go down side by side, and a supply that the settings name needs no
/// database.
[[nodiscard]] std::vector<BiasReport> switchBiasOff(const Settings& settings,
                                                    const std::filesystem::path& database, Bias::Entry entry);

/// Ramps down only the supply of [supply], if no other program is using it.
[[nodiscard]] BiasReport switchOneBiasOff(const Settings& settings, const std::filesystem::path& database);

/// Makes the database forget a supply that was left on and has since been taken away. Throws InputError for any
/// other address.
void forgetSupply(const std::string& address, const std::filesystem::path& database);

}  // namespace beambench::bench
