#include "bench/instruments/bias_record.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/calibration/calibration.hpp"
#include "bench/support/log.hpp"
#include "db/sqlite/logbook.hpp"
#include "drivers/instruments/supplies.hpp"

namespace beambench::bench {
namespace {

/// The bias must never wait long for the database.
constexpr std::chrono::seconds kRecordPatience{2};

}  // namespace

std::vector<db::SupplyLeftOn> BiasRecord::entriesIn(db::Database& database) const {
    std::vector<db::SupplyLeftOn> entries = db::SlowLog(database).suppliesLeftOn();
    std::erase_if(entries, [&](const db::SupplyLeftOn& entry) {
        return entry.address != instruments_.supplyName() &&
               (entry.address == kBuiltInSupply ||
                instruments::canonicalSupplyName(entry.address) != instruments_.supplyClaim());
    });
    return entries;
}

void BiasRecord::note(db::Database& database, const std::string& state) const {
    db::Logbook(database).add({.kind = "bias",
                               .author = loginName(),
                               .text = fmt::format("the bias from {} {}", instruments_.supplyName(), state)});
}

std::optional<double> BiasRecord::held() const {
    db::Database database(database_, kRecordPatience);
    const std::vector<db::SupplyLeftOn> entries = entriesIn(database);
    return entries.empty() ? std::nullopt : entries.back().heldVolts;
}

void BiasRecord::remember(const Settings::Supply& limits, std::optional<double> heldVolts) const {
    const bool emulated = describeInstrument(*instruments_.supply()).emulated;
    db::Database database(database_, kRecordPatience);
    const std::vector<db::SupplyLeftOn> earlier = entriesIn(database);
    database.connection().transact([&] {
        for (const db::SupplyLeftOn& entry : earlier) {
            db::SlowLog(database).forgetSupply(entry.address);
        }
        db::SlowLog(database).rememberSupply(
            {instruments_.supplyName(), heldVolts, emulated, limits.stepVolts, limits.voltsPerSecond});
        if (heldVolts || earlier.empty()) {
            note(database, heldVolts ? fmt::format("is set to {:g} V", *heldVolts) : "is being ramped up");
        }
    });
}

void BiasRecord::forget() const {
    try {
        db::Database database(database_, kRecordPatience);
        for (const db::SupplyLeftOn& entry : entriesIn(database)) {
            db::SlowLog(database).forgetSupply(entry.address);
            note(database, "is off");
        }
    } catch (const std::exception& error) {
        logWarning(fmt::format("the database could not be told that the bias is off: {}", error.what()));
    }
}

std::string BiasRecord::unattended(const instruments::SupplyStatus& status, std::optional<double> held) {
    if (!status.on || std::abs(status.setVolts - held.value_or(HUGE_VAL)) < 0.01) {
        return "";
    }
    return fmt::format(
        "the bias is on at {:.2f} V, and no `bias set` asked for that: a procedure or a ramp may have crashed. "
        "`beambench bias off` ramps it down",
        status.setVolts);
}

}  // namespace beambench::bench
