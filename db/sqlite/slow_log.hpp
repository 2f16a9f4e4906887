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

/// A supply that this bench has switched on, and has not seen go off.
struct SupplyLeftOn {
    std::string address;
    std::optional<double> heldVolts;  ///< where `bias set` left it; missing during a ramp or a procedure
    bool emulated = false;
    std::optional<double> stepVolts;  ///< this and the next are the limits of the ramp that raised it
    std::optional<double> voltsPerSecond;
};

class SlowLog {
public:
    explicit SlowLog(Database& database) : connection_(database.connection()) {}

    void add(std::span<const Reading> readings, std::span<const Alarm> alarms, std::optional<std::int64_t> run);
    /// Oldest first.
    void forEachReadingSince(const std::string& time, const std::function<void(const Reading&)>& visit);
    /// Of each quantity, only the least and the most in every `seconds`.
    [[nodiscard]] std::vector<Reading> extremesSince(const std::string& time, double seconds);
    [[nodiscard]] std::vector<Alarm> alarmsSince(const std::string& time);

    [[nodiscard]] std::vector<SupplyLeftOn> suppliesLeftOn();
    void rememberSupply(const SupplyLeftOn& supply);
    void forgetSupply(const std::string& address);

    /// The built-in emulated supply lives here between programs, as a real one stays on between them.
    [[nodiscard]] std::optional<SupplyOutput> emulatedSupply();
    void setEmulatedSupply(const SupplyOutput& output);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
