#include "bench/instruments/bias_requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "bench/instruments/bias_record.hpp"
#include "bench/support/log.hpp"
#include "drivers/instruments/supplies.hpp"

namespace beambench::bench {
namespace {

void requireSupply(const Instruments& devices) {
    if (devices.supply() == nullptr) {
        throw InputError("there is no supply: set supply.address");
    }
}

void readInto(const Instruments& devices, BiasReport& report) {
    try {
        report.status = devices.supply()->status();
        const InstrumentDescription description = describeInstrument(*devices.supply());
        report.identity = description.identity;
        report.emulated = description.emulated;
    } catch (const DeviceError& error) {
        report.error = report.error.empty() ? error.what() : report.error;
    }
}

/// Says why the supply does not give the voltage that it is set to, or could not give the one that the settings
/// ask for.
std::string describeTrouble(const Instruments& devices, const Settings::Supply& wanted,
                            const instruments::SupplyStatus& status) {
    const double present = status.on ? status.setVolts : 0;
    const double mayBeAsked = status.on ? present : wanted.maxVolts;
    std::string obstacle =
        devices.supply()->obstacleTo(std::max(present, wanted.hasVolts() ? wanted.biasVolts() : mayBeAsked));
    if (!obstacle.empty() || status.tripped) {
        return obstacle;
    }
    return describeMismatch(status, devices.voltsTolerance());
}

/// One supply to ramp down.
struct OffTarget {
    Settings settings;                ///< an empty supply.address is the built-in supply
    bool endsWithItsProgram = false;  ///< it is an emulator, which holds no voltage once its program has ended
};

bool answers(const Instruments& devices) {
    try {
        devices.supply()->setting();
        return true;
    } catch (const DeviceError&) {
        return false;
    }
}

BiasReport switchOneOff(const OffTarget& target, const std::filesystem::path& database, Bias::Entry entry) {
    const Settings::Supply& supply = target.settings.supply;
    BiasReport report{supply.address.empty() ? kBuiltInSupply : supply.address};
    try {
        // The lab gives the built-in supply for an empty address, whatever crate the settings name. It gives
        // nothing else.
        const Instruments devices(target.settings, database, emptyEmulatedLab());
        try {
            Bias bias(devices, supply, entry);
            if (target.endsWithItsProgram && !answers(devices)) {
                report.emulated = true;
                report.warning = fmt::format("the emulated supply {} is not served any more", supply.address);
            } else {
                bias.rampDown();
                readInto(devices, report);
            }
            BiasRecord(devices, database).forget();
        } catch (const DeviceBusy& busy) {
            report.error = fmt::format(
                "{}. Interrupt that program, which then ramps the bias down, or use `bias off --force`",
                busy.what());
            report.owner = Bias::ownerOf(devices).value_or(Owner{}).text();
        }
    } catch (const std::exception& error) {
        report.error = error.what();
    }
    return report;
}

/// A supply is ramped down with the steps and speed that it went up with, unless the user typed others.
OffTarget targetFor(const db::SupplyLeftOn& left, Settings settings) {
    const bool builtIn = left.address == kBuiltInSupply;
    Settings::Supply& supply = settings.supply;
    supply.address = builtIn ? "" : left.address;
    if (!settings.typed.contains("supply.step_volts")) {
        supply.stepVolts = left.stepVolts.value_or(supply.stepVolts);
    }
    if (!settings.typed.contains("supply.volts_per_second")) {
        supply.voltsPerSecond = left.voltsPerSecond.value_or(supply.voltsPerSecond);
    }
    return {settings, left.emulated && !builtIn};
}

bool isSameSupply(const std::string& address, const std::string& other) {
    try {
        return address == other ||
               instruments::canonicalSupplyName(address) == instruments::canonicalSupplyName(other);
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

BiasReport readBias(const Settings& settings, const std::filesystem::path& database) {
    const Instruments devices(withOnlySupply(settings), database);
    requireSupply(devices);
    BiasReport report{devices.supplyName()};
    std::optional<Owner> owner = Bias::ownerOf(devices);
    readInto(devices, report);
    try {
        const std::optional<double> held = BiasRecord(devices, database).held();
        report.held = held.has_value();
        owner = owner ? owner : Bias::ownerOf(devices);
        report.warning = report.status && !owner ? BiasRecord::unattended(*report.status, held) : "";
    } catch (const std::exception& error) {
        report.warning = fmt::format("whether `bias set` left it on is not known: {}", error.what());
    }
    if (report.status && !owner) {
        try {
            const std::string trouble = describeTrouble(devices, settings.supply, *report.status);
            report.warning += (trouble.empty() || report.warning.empty() ? "" : ". Also, ") + trouble;
        } catch (const DeviceError& error) {
            report.error = error.what();
        }
    }
    report.owner = owner ? owner->text() : "";
    return report;
}

std::vector<BiasReport> readEveryBias(const Settings& settings, const std::filesystem::path& database) {
    const std::vector<std::string> further = furtherSuppliesOf(settings);
    std::vector<BiasReport> all;
    if (further.empty() || Instruments(withOnlySupply(settings), database).supply() != nullptr) {
        all.push_back(readBias(settings, database));
    }
    for (const std::string& name : further) {
        all.push_back(readBias(withOnlySupply(settings, name), database));
    }
    return all;
}

BiasReport setBias(const Settings& settings, const std::filesystem::path& database, std::optional<double> volts,
                   const std::function<bool()>& interrupted) {
    const Instruments devices(withOnlySupply(settings), database);
    requireSupply(devices);
    Bias bias(devices, settings.supply);  // first, so that a supply that has another owner is asked nothing
    const double wanted = volts ? *volts : devices.workingBias(settings.supply);
    requireAllowedBias(settings.supply, wanted);
    const BiasRecord record(devices, database);
    BiasReport report{.supply = devices.supplyName(),
                      .warning = BiasRecord::unattended(devices.supply()->setting(), record.held())};
    record.remember(settings.supply, std::nullopt);
    try {
        bias.rampTo(wanted, [&] {
            if (interrupted()) {
                throw std::runtime_error("the ramp was interrupted");
            }
        });
        record.remember(settings.supply, wanted);
        report.held = true;
    } catch (const std::exception& error) {
        report.error = error.what();
        bias.rampDown();
        record.forget();
    }
    readInto(devices, report);
    return report;
}

std::vector<BiasReport> switchBiasOff(const Settings& settings, const std::filesystem::path& database,
                                      Bias::Entry entry) {
    const Uninterruptible whole;
    const Settings own = withOnlySupply(settings);
    std::vector<std::future<BiasReport>> ramps;
    std::vector<std::string> begun;
    const auto begin = [&](const OffTarget& target) {
        const std::string& address = target.settings.supply.address;
        if (std::ranges::none_of(begun, [&](const std::string& other) { return isSameSupply(address, other); })) {
            begun.push_back(address);
            ramps.push_back(std::async(std::launch::async, switchOneOff, target, database, entry));
        }
    };
    const std::string& named = own.supply.address;
    const bool isNamed = !named.empty() && named != "none";
    if (isNamed) {
        begin({own});
    }
    std::string unknown;
    if (!isNamed || !own.typed.contains("supply.address")) {
        for (const auto& [name, section] : settings.sections.named<FurtherSupply>()) {
            if (!section.supply.address.empty() && section.supply.address != "none") {
                begin({withOnlySupply(settings, name)});
            }
        }
        try {
            db::Database opened(database, std::chrono::seconds(2));
            for (const db::SupplyLeftOn& left : db::SlowLog(opened).suppliesLeftOn()) {
                begin(targetFor(left, own));
            }
        } catch (const std::exception& error) {
            unknown = fmt::format("which supplies this bench has left on is not known: {}", error.what());
        }
    }
    if (ramps.empty() && unknown.empty()) {
        // Only the built-in supply is left, if this bench has one.
        requireSupply(Instruments(own, database));
        begin({own});
    }
    std::vector<BiasReport> reports;
    std::ranges::transform(ramps, std::back_inserter(reports),
                           [](std::future<BiasReport>& ramp) { return ramp.get(); });
    if (reports.empty()) {
        throw DeviceError(unknown + ". Name the supply with --set supply.address=ADDRESS");
    }
    if (!unknown.empty()) {
        reports.front().warning = unknown;
    }
    return reports;
}

BiasReport switchOneBiasOff(const Settings& settings, const std::filesystem::path& database) {
    const Uninterruptible whole;
    const Settings own = withOnlySupply(settings);
    if (own.supply.address.empty() || own.supply.address == "none") {
        requireSupply(Instruments(own, database));
    }
    return switchOneOff({own}, database, Bias::Entry::IfFree);
}

void forgetSupply(const std::string& address, const std::filesystem::path& database) {
    db::Database opened(database);
    db::SlowLog log(opened);
    const std::vector<db::SupplyLeftOn> all = log.suppliesLeftOn();
    const auto found = std::ranges::find_if(
        all, [&](const db::SupplyLeftOn& left) { return isSameSupply(left.address, address); });
    if (found == all.end()) {
        throw InputError(fmt::format("this bench does not remember {} as left on", address));
    }
    log.forgetSupply(found->address);
}

}  // namespace beambench::bench
