#include <fmt/format.h>

#include <map>
#include <thread>
#include <utility>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/instruments/bias_requests.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/settings/crates.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "db/io/csv_writer.hpp"
#include "db/utc.hpp"

namespace beambench::cli {
namespace {

Report describeBias(const bench::BiasReport& bias) {
    Report report;
    report.add("supply", bias.supply).add("identity", bias.identity).add("emulated", bias.emulated);
    if (const std::optional<instruments::SupplyStatus>& status = bias.status) {
        report.add("on", status->on).add("set_volts", status->setVolts).add("volts", status->volts);
        report.add("microamps", status->amps * 1e6).add("tripped", status->tripped);
    }
    report.add("held", bias.held);
    for (const auto& [key, text] :
         {std::pair{"owner", &bias.owner}, {"warning", &bias.warning}, {"error", &bias.error}}) {
        if (!text->empty()) {
            report.add(key, *text);
        }
    }
    return report;
}

/// The keys are those of the first supply that failed, or else of the first. `supplies` lists all, if there are
/// several.
int printBias(std::vector<bench::BiasReport> all, bool json) {
    const auto failed = [](const bench::BiasReport& bias) {
        return !bias.error.empty() || (bias.status && bias.status->tripped);
    };
    std::ranges::stable_partition(all, failed);
    Report::Rows rows;
    for (const bench::BiasReport& bias : all) {
        if (!bias.warning.empty()) {
            bench::logWarning(bias.warning);
        }
        if (!bias.error.empty()) {
            bench::logError(bias.error);
        }
        rows.emplace_back()
            .add("supply", bias.supply)
            .add("on", bias.status ? std::optional(bias.status->on) : std::nullopt)
            .add("error", bias.error);
    }
    Report report = describeBias(all.front());
    if (all.size() > 1) {
        report.addRows("supplies", rows);
    }
    report.print(json);
    return failed(all.front()) ? kFailed : kDone;
}

/// From now on no signal ends the program, so its exit status tells where the bias is.
void holdSignalsUntilExit() {
    bench::catchInterrupts();
    [[maybe_unused]] static const auto* const untilExit = new bench::Uninterruptible;
}

/// A fault in the settings must not keep the bias on, so this takes whatever of them can be read.
bench::Settings salvagedSettings(const Options& options, std::string& fault) {
    Options usable = options;
    usable.assignments.clear();
    const auto holds = [&] {
        try {
            std::ignore = usable.settings();
            return true;
        } catch (const InputError& error) {
            fault = error.what();
            return false;
        }
    };
    if (!holds()) {
        usable.settingsFile.clear();
    }
    for (const std::string& assignment : options.assignments) {
        usable.assignments.push_back(assignment);
        if (!holds()) {
            usable.assignments.pop_back();
        }
    }
    return usable.settings();
}

std::vector<std::string> describe(std::span<const db::Alarm> alarms) {
    std::vector<std::string> lines;
    std::ranges::transform(alarms, std::back_inserter(lines),
                           [](const db::Alarm& a) { return fmt::format("{} {}: {}", a.time, a.name, a.message); });
    return lines;
}

}  // namespace

int setBias(const Options& options) {
    holdSignalsUntilExit();
    return printBias({bench::setBias(options.settings(), options.database, options.volts, bench::interrupted)},
                     options.json);
}

int biasOff(const Options& options) {
    holdSignalsUntilExit();
    std::string fault;
    const bench::Settings settings = salvagedSettings(options, fault);
    std::vector<bench::BiasReport> all = bench::switchBiasOff(
        settings, options.database, options.force ? bench::Bias::Entry::ByForce : bench::Bias::Entry::IfFree);
    if (!fault.empty() && all.front().error.empty()) {
        all.front().error = "a supply that only these settings name may still be on: " + fault;
    }
    const int status = printBias(all, options.json);
    return fault.empty() ? status : kBadInput;
}

int biasStatus(const Options& options) {
    return printBias({bench::readBias(options.settings(), options.database)}, options.json);
}

int forgetSupply(const Options& options) {
    bench::forgetSupply(options.value, options.database);
    Report().add("forgotten", options.value).print(options.json);
    return kDone;
}

int emulateInstrument(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    std::optional<bench::LabWire> cables;
    if (settings.namesCrate()) {
        std::vector<utca::Endpoint> crates;
        for (const bench::Settings& crate : bench::eachCrate(settings)) {
            crates.push_back(utca::Endpoint::parse(crate.crate.amc13, wire::ipbus::kPort));
        }
        cables.emplace(crates);
    }
    // 5025 is SCPI's own port, and the others follow it so that all three can be served.
    const auto usualPort = static_cast<std::uint16_t>(5025 + static_cast<int>(options.instrument));
    bench::EmulatedInstrument instrument(options.instrument, settings,
                                         {.host = settings.emulator.host,
                                          .port = options.port.value_or(usualPort),
                                          .serial = options.serial,
                                          .wire = cables ? &*cables : nullptr});
    Report().add("address", instrument.address()).print(options.json);
    bool heard = true;
    awaitEndOrInterrupt(options.seconds, [&] {
        if (cables && std::exchange(heard, instrument.refresh()) && !heard) {
            bench::logWarning("an emulated crate that it acts on does not answer; still trying");
        }
    });
    return kDone;
}

int watchInstruments(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    const db::Database usable(options.database);
    const bench::Instruments devices(settings, options.database);
    if (devices.supply() == nullptr && devices.thermometer() == nullptr) {
        throw InputError("there is nothing to watch: set supply.address or slow.thermometer");
    }
    bench::AlarmBoard board;
    bench::AlarmLog alarms(board, settings.alarms.command, options.database, std::nullopt);
    bench::SlowControl slow(devices, settings, options.database, std::nullopt, alarms);
    std::uint64_t shown = 0;
    awaitEndOrInterrupt(options.seconds, [&] {
        if (const auto status = slow.status();
            std::exchange(shown, status.polls) != status.polls && !status.latest.empty()) {
            std::string line;
            for (const db::Reading& reading : status.latest) {
                line += fmt::format("{} {:.5g}  ", reading.name, reading.value);
            }
            bench::logInfo(line);
        }
    });
    slow.stop();
    const bench::SlowControl::Status status = slow.status();
    Report report;
    for (const db::Reading& reading : status.latest) {
        report.add(reading.name, reading.value);
    }
    report.add("polls", status.polls).add("alarms", describe(alarms.raised())).print(options.json);
    return alarms.raised().empty() ? kDone : kFailed;
}

int showHistory(const Options& options) {
    const std::string since = options.time.empty() ? "" : bench::utcTimeOf(options.time);
    db::Database database(options.database);
    std::optional<db::CsvWriter> csv;
    if (!options.out.empty()) {
        csv.emplace(options.out, options.existing(), "time,name,value,emulated");
    }
    struct Summary {
        std::uint64_t count = 0;
        double least = HUGE_VAL;
        double most = -HUGE_VAL;
        double last = 0;
    };
    std::map<std::string, Summary> byName;
    db::SlowLog(database).forEachReadingSince(since, [&](const db::Reading& reading) {
        Summary& own = byName[(reading.emulated ? "emulated_" : "") + reading.name];
        own = {own.count + 1, std::min(own.least, reading.value), std::max(own.most, reading.value),
               reading.value};
        if (csv) {
            csv->row(reading.time, reading.name, reading.value, reading.emulated ? 1 : 0);
        }
    });
    if (csv) {
        csv->commit();
    }
    Report report;
    for (const auto& [name, own] : byName) {
        report.add(name + "/readings", own.count).add(name + "/min", own.least);
        report.add(name + "/max", own.most).add(name + "/last", own.last);
    }
    report.add("alarms", describe(db::SlowLog(database).alarmsSince(since))).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
