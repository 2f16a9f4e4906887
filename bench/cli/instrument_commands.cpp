#include <fmt/format.h>

#include <map>
#include <thread>
#include <utility>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/instruments/bias.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/interrupt.hpp"
#include "bench/log.hpp"
#include "db/io/csv_writer.hpp"
#include "db/utc.hpp"

namespace beambench::cli {
namespace {

class BiasAtHand {
public:
    explicit BiasAtHand(const Options& options)
        : settings_(options.settings()),
          database_(options.database),
          rack_(settings_, options.database),
          json_(options.json) {
        if (rack_.supply() == nullptr) {
            throw InputError("there is no supply: set supply.address");
        }
    }

    [[nodiscard]] const bench::Settings::Supply& limits() const { return settings_.supply; }
    [[nodiscard]] db::Database& database() { return database_; }
    [[nodiscard]] bench::Bias bias() { return {rack_, settings_.supply, database_}; }

    /// A warning, or nothing.
    std::string warnIfUnattended() {
        std::string warning = bias().unattended(rack_.supply()->status());
        if (!warning.empty()) {
            bench::logWarning(warning);
        }
        return warning;
    }

    int report(const std::string& warning, const std::string& error = "") {
        const instruments::SupplyStatus status = rack_.supply()->status();
        Report report;
        report.add("supply", rack_.supplyName()).add("identity", rack_.supply()->scpi().identity());
        report.add("emulated", bench::Rack::isEmulated(rack_.supply()->scpi())).add("on", status.on);
        report.add("set_volts", status.setVolts).add("volts", status.volts).add("microamps", status.amps * 1e6);
        report.add("tripped", status.tripped).add("held", bias().held().has_value());
        for (const auto& [key, text] : {std::pair{"warning", &warning}, {"error", &error}}) {
            if (!text->empty()) {
                report.add(key, *text);
            }
        }
        report.print(json_);
        return error.empty() && !status.tripped ? kDone : kFailed;
    }

private:
    bench::Settings settings_;
    db::Database database_;
    bench::Rack rack_;
    bool json_;
};

std::vector<std::string> describe(std::span<const db::Alarm> alarms) {
    std::vector<std::string> lines;
    std::ranges::transform(alarms, std::back_inserter(lines),
                           [](const db::Alarm& a) { return fmt::format("{} {}: {}", a.time, a.name, a.message); });
    return lines;
}

}  // namespace

int setBias(const Options& options) {
    bench::catchInterrupts();
    BiasAtHand supply(options);
    const double volts = options.volts.value_or(supply.limits().biasVolts());
    bench::requireAllowedBias(supply.limits(), volts);
    const db::FileLock lock = bench::takeBenchLock(supply.database());
    const std::string warning = supply.warnIfUnattended();
    return supply.report(warning, supply.bias().holdAt(volts, bench::interrupted));
}

int biasOff(const Options& options) {
    bench::catchInterrupts();
    BiasAtHand supply(options);
    const db::FileLock lock = bench::takeBenchLock(supply.database());
    supply.bias().rampDown();
    supply.bias().hold(std::nullopt);
    return supply.report("");
}

int biasStatus(const Options& options) {
    BiasAtHand supply(options);
    const bool leftAlone = bench::benchLock(supply.database()).isHeld();
    return supply.report(leftAlone ? supply.warnIfUnattended() : "");
}

int emulateInstrument(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    std::optional<bench::LabWire> cables;
    if (!settings.crate.amc13.empty()) {
        cables.emplace(utca::Endpoint::parse(settings.crate.amc13, wire::ipbus::kPort));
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
            bench::logWarning(fmt::format("no emulated crate answers at {}; still trying", settings.crate.amc13));
        }
    });
    return kDone;
}

int watchInstruments(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    const db::Database usable(options.database);
    const bench::Rack rack(settings, options.database);
    if (rack.supply() == nullptr && rack.thermometer() == nullptr) {
        throw InputError("there is nothing to watch: set supply.address or slow.thermometer");
    }
    bench::SlowControl slow(rack, settings, options.database, std::nullopt);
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
    report.add("polls", status.polls).add("alarms", describe(status.alarms)).print(options.json);
    return status.alarms.empty() ? kDone : kFailed;
}

int showHistory(const Options& options) {
    const std::string since = options.time.empty() ? "" : bench::utcTimeOf(options.time);
    db::Database database(options.database);
    const std::vector<db::Reading> readings = db::SlowLog(database).readingsSince(since);
    if (!options.out.empty()) {
        db::CsvWriter csv(options.out, options.existing(), "time,name,value,emulated");
        for (const db::Reading& reading : readings) {
            csv.row(reading.time, reading.name, reading.value, reading.emulated ? 1 : 0);
        }
        csv.commit();
    }
    std::map<std::string, std::vector<double>> byName;
    for (const db::Reading& reading : readings) {
        byName[(reading.emulated ? "emulated_" : "") + reading.name].push_back(reading.value);
    }
    Report report;
    for (const auto& [name, values] : byName) {
        report.add(name + "/readings", values.size()).add(name + "/min", std::ranges::min(values));
        report.add(name + "/max", std::ranges::max(values)).add(name + "/last", values.back());
    }
    report.add("alarms", describe(db::SlowLog(database).alarmsSince(since))).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
