#include "bench/instruments/slow_control.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>

namespace beambench::bench {
namespace {

std::string remedyForInstrument(const std::string& alarm) {
    if (alarm.starts_with("bias_off")) {
        return "Ramp the bias up with `beambench bias set`";
    }
    if (alarm.starts_with("bias")) {
        return "Read the supply with `beambench bias status`, and if in doubt ramp it down with `bias off`";
    }
    if (alarm.starts_with("stage_")) {
        return "Its position is not being stored. Look at it with `beambench stage status`";
    }
    if (alarm.starts_with("device_")) {
        return "Its readings are not being stored. Check the device, and the Python program that serves it";
    }
    return alarm == "temperature" ? "Check the cooling"
                                  : "Check the instrument's power, cable and address with `beambench doctor`";
}

}  // namespace

SlowControl::SlowControl(const Instruments& devices, const Settings::Slow& limits, std::filesystem::path database,
                         std::optional<std::int64_t> run, AlarmLog& alarms, InstrumentReader::Need need)
    : reader_(devices, limits, database, need),
      period_(limits.periodSeconds),
      path_(std::move(database)),
      run_(run),
      alarms_(alarms),
      thread_([this](const std::stop_token& stopping) { watch(stopping); }) {}

std::string SlowControl::readOnce(const Instruments& devices, const Settings::Slow& limits,
                                  const std::filesystem::path& database) {
    const InstrumentReader::Poll found = InstrumentReader(devices, limits, database).poll();
    db::Database opened(database);
    db::SlowLog(opened).add(found.readings, {}, std::nullopt);
    std::string wrong;
    for (const auto& [name, message] : found.problems) {
        wrong += message.empty() ? "" : fmt::format("{}{}: {}", wrong.empty() ? "" : "; ", name, message);
    }
    return wrong;
}

void SlowControl::stop() {
    thread_ = {};
}

void SlowControl::watch(const std::stop_token& stopping) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    do {
        poll();
        store(std::chrono::milliseconds(100));
        never.wait_for(lock, stopping, period_, [] { return false; });
    } while (!stopping.stop_requested());
    store(std::chrono::seconds(2));
}

void SlowControl::poll() {
    constexpr std::size_t kMostWaiting = 100000;
    const std::scoped_lock lock(polling_);
    if (isSuspended_) {
        return;
    }
    const InstrumentReader::Poll found = reader_.poll();
    for (const auto& [name, message] : found.problems) {
        alarms_.set(name, message, remedyForInstrument(name));
    }
    if (unstored_.size() < kMostWaiting) {
        unstored_.insert(unstored_.end(), found.readings.begin(), found.readings.end());
    }
    status_.update([&](Status& status) {
        status.latest = found.readings;
        status.conditions = found.conditions;
        ++status.polls;
        for (const db::Reading& reading : found.readings) {
            db::ReadingRange& range =
                status.ranges.try_emplace(reading.name, db::ReadingRange{reading.value, reading.value})
                    .first->second;
            range.least = std::min(range.least, reading.value);
            range.most = std::max(range.most, reading.value);
            range.mean += (reading.value - range.mean) / static_cast<double>(++range.count);
        }
    });
}

void SlowControl::store(std::chrono::milliseconds patience) {
    // Another program may lock the database for a moment, so a single failure raises no alarm.
    constexpr int kFailuresForAlarm = 5;
    try {
        if (!unstored_.empty()) {
            db::Database database(path_, patience);
            db::SlowLog(database).add(unstored_, {}, run_);
        }
        unstored_.clear();
        failures_ = 0;
        alarms_.set("database", "");
    } catch (const std::exception& error) {
        if (++failures_ >= kFailuresForAlarm || patience >= std::chrono::seconds(1)) {
            alarms_.set("database", error.what(),
                        "End the program that is writing to it, or make room on its disk");
        }
    }
}

}  // namespace beambench::bench
