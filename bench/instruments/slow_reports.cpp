#include "bench/instruments/slow_reports.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/support/log.hpp"
#include "db/io/csv_writer.hpp"

namespace beambench::bench {
namespace {

std::vector<std::string> alarmLines(std::span<const db::Alarm> alarms) {
    std::vector<std::string> lines;
    std::ranges::transform(alarms, std::back_inserter(lines),
                           [](const db::Alarm& a) { return fmt::format("{} {}: {}", a.time, a.name, a.message); });
    return lines;
}

}  // namespace

Report watchInstruments(const Settings& settings, const std::filesystem::path& database,
                        const KeepGoing& keepGoing) {
    const db::Database usable(database);  // a database that cannot be opened is refused now, not by an alarm later
    const Instruments devices(settings, database);
    if (devices.supply() == nullptr && devices.thermometer() == nullptr && devices.stage() == nullptr &&
        devices.furtherSupplies().empty()) {
        throw InputError("there is nothing to watch: set supply.address or slow.thermometer");
    }
    AlarmBoard board;
    AlarmLog alarms(board, settings.alarms.command, database, std::nullopt);
    SlowControl slow(devices, settings.slow, database, std::nullopt, alarms);
    std::uint64_t shown = 0;
    keepGoing([&] {
        if (const auto status = slow.status();
            std::exchange(shown, status.polls) != status.polls && !status.latest.empty()) {
            std::string line;
            for (const db::Reading& reading : status.latest) {
                line += fmt::format("{} {:.5g}  ", reading.name, reading.value);
            }
            logInfo(line);
        }
    });
    slow.stop();
    const SlowControl::Status status = slow.status();
    Report report;
    for (const db::Reading& reading : status.latest) {
        report.add(reading.name, reading.value);
    }
    report.add("polls", status.polls).add("alarms", alarmLines(alarms.raised()));
    if (!alarms.raised().empty()) {
        report.fail();
    }
    return report;
}

Report reportReadings(const std::string& sinceTime, const std::filesystem::path& out, db::Existing existing,
                      db::Database& database) {
    const std::string since = sinceTime.empty() ? "" : utcTimeOf(sinceTime);
    std::optional<db::CsvWriter> csv;
    if (!out.empty()) {
        csv.emplace(out, existing, "time,name,value,emulated");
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
    report.add("alarms", alarmLines(db::SlowLog(database).alarmsSince(since)));
    return report;
}

}  // namespace beambench::bench
