#pragma once

// What the database keeps of the instruments: readings, alarms, and the supplies that may be on.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/sqlite/database.hpp"

namespace beambench::db {

struct Reading {
    std::string time;
    std::string name;  ///< the quantity, ending in its unit, such as bias_volts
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
    /// The voltage at which `bias set` left it; missing during a ramp or a procedure.
    std::optional<double> heldVolts;
    bool emulated = false;
    std::optional<double> stepVolts;  ///< this and the next are the limits of the ramp that raised it
    std::optional<double> voltsPerSecond;
};

class SlowLog {
public:
    explicit SlowLog(Database& database) : connection_(database.connection()) {}

    void add(std::span<const Reading> readings, std::span<const Alarm> alarms, std::optional<std::int64_t> run);
    /// Visits the readings, oldest first.
    void forEachReadingSince(const std::string& time, const std::function<void(const Reading&)>& visit);
    /// For each quantity, only the lowest and the highest reading in each interval of `seconds`.
    [[nodiscard]] std::vector<Reading> extremesSince(const std::string& time, double seconds);
    [[nodiscard]] std::vector<Alarm> alarmsSince(const std::string& time);
    /// A summary of each quantity that was read during a run.
    [[nodiscard]] std::map<std::string, ReadingRange> rangesOf(std::int64_t run);

    [[nodiscard]] std::vector<SupplyLeftOn> suppliesLeftOn();
    void rememberSupply(const SupplyLeftOn& supply);
    void forgetSupply(const std::string& address);

    /// The built-in emulated supply keeps its output here between programs, just as a real supply stays on.
    [[nodiscard]] std::optional<SupplyOutput> emulatedSupply();
    void setEmulatedSupply(const SupplyOutput& output);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
