#pragma once

// What the database keeps of the instruments.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/sqlite/database.hpp"

namespace beambench::db {

struct Reading {
    std::string time;
    std::string name;  ///< ends in its unit
    double value = 0;
    bool emulated = false;
};

struct Alarm {
    std::string time;
    std::string name;
    std::string message;
};

struct SupplyOutput {
    double on = 0;
    double volts = 0;
    double limitAmps = 0;
};

class SlowLog {
public:
    explicit SlowLog(Database& database) : connection_(database.connection()) {}

    void add(std::span<const Reading> readings, std::span<const Alarm> alarms, std::optional<std::int64_t> run);
    /// Oldest first.
    [[nodiscard]] std::vector<Reading> readingsSince(const std::string& time);
    /// Of each quantity, only the least and the most in every `seconds`.
    [[nodiscard]] std::vector<Reading> extremesSince(const std::string& time, double seconds);
    [[nodiscard]] std::vector<Alarm> alarmsSince(const std::string& time);

    /// The voltage at which a user has asked for a supply to stay.
    [[nodiscard]] std::optional<double> heldBias(const std::string& supply);
    void holdBias(const std::string& supply, std::optional<double> volts);

    /// The built-in emulated supply lives here between programs, as a real one stays on between them.
    [[nodiscard]] std::optional<SupplyOutput> emulatedSupply();
    void setEmulatedSupply(const SupplyOutput& output);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
