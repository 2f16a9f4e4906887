#include "bench/instruments/slow_control.hpp"

#include <fmt/core.h>

#include <cmath>
#include <condition_variable>
#include <utility>

#include "bench/instruments/bias.hpp"
#include "bench/log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

SlowControl::SlowControl(const Rack& rack, const Settings& settings, std::filesystem::path database,
                         std::optional<std::int64_t> run, bool keepsAlarms)
    : rack_(rack),
      settings_(settings),
      path_(std::move(database)),
      run_(run),
      keepsAlarms_(keepsAlarms),
      thread_([this](const std::stop_token& stopping) { watch(stopping); }) {}

std::string SlowControl::readOnce(const Rack& rack, const Settings& settings,
                                  const std::filesystem::path& database) {
    SlowControl once(rack, settings, database, std::nullopt, false);
    once.stop();
    std::string wrong;
    for (const db::Alarm& alarm : once.status().alarms) {
        wrong += fmt::format("{}{}: {}", wrong.empty() ? "" : "; ", alarm.name, alarm.message);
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
        never.wait_for(lock, stopping, std::chrono::duration<double>(settings_.slow.periodSeconds),
                       [] { return false; });
    } while (!stopping.stop_requested());
}

void SlowControl::set(const std::string& name, const std::string& message) {
    constexpr std::size_t kMostShown = 100;
    if (std::exchange(raised_[name], !message.empty()) == !message.empty()) {
        return;
    }
    if (message.empty()) {
        logInfo(fmt::format("alarm {} is over", name));
        status_.update([&](Status& status) { status.byName[name].active = false; });
        return;
    }
    const db::Alarm alarm{db::utcNow(), name, message};
    if (keepsAlarms_) {
        logWarning(fmt::format("alarm {}: {}", name, message));
        alarms_.push_back(alarm);
    }
    status_.update([&](Status& status) {
        status.byName[name] = {message, status.byName[name].times + 1, true};
        if (status.alarms.size() < kMostShown) {
            status.alarms.push_back(alarm);
        }
    });
}

void SlowControl::poll() {
    constexpr std::size_t kMostWaiting = 100000;
    const auto attempt = [&](const std::string& name, const auto& work) {
        try {
            work();
            set(name, "");
        } catch (const std::exception& error) {
            set(name, error.what());
        }
    };
    const auto database = [&]() -> db::Database& { return database_ ? *database_ : database_.emplace(path_); };
    readings_.resize(std::min(readings_.size(), kMostWaiting));
    const auto waiting = std::ssize(readings_);
    if (rack_.supply() != nullptr) {
        attempt("supply", [&] { pollSupply(*rack_.supply(), database()); });
    }
    if (rack_.thermometer() != nullptr) {
        attempt("thermometer", [&] { pollThermometer(*rack_.thermometer()); });
    }
    const std::vector latest(readings_.begin() + waiting, readings_.end());
    attempt("database", [&] {
        db::SlowLog(database()).add(readings_, alarms_, run_);
        readings_.clear();
        alarms_.clear();
    });
    status_.update([&](Status& status) {
        status.latest = latest;
        ++status.polls;
    });
}

void SlowControl::pollSupply(instruments::Supply& supply, db::Database& database) {
    const Settings::Slow& limits = settings_.slow;
    // A ramp is no fault, and the lock tells of one. It is looked at on both sides of the readings, and never
    // kept.
    const auto isLeftAlone = [&] { return benchLock(database).isHeld(); };
    const bool wasLeftAlone = isLeftAlone();
    const instruments::SupplyStatus status = supply.status();
    Bias bias(rack_, settings_.supply, database);
    const std::optional<double> held = bias.held();
    const std::string unattended = bias.unattended(status);
    const bool leftAlone = wasLeftAlone && isLeftAlone();
    const bool steady = std::exchange(lastSetVolts_, status.setVolts) == status.setVolts;
    const double microamps = status.amps * 1e6;
    const bool emulated = Rack::isEmulated(supply.scpi());
    for (const auto& [name, value] : {std::pair{"bias_set_volts", status.on ? status.setVolts : 0},
                                      {"bias_volts", status.volts},
                                      {"bias_microamps", microamps}}) {
        readings_.push_back({db::utcNow(), name, value, emulated});
    }
    set("bias_unattended", leftAlone ? unattended : "");
    set("bias_off",
        leftAlone && held && !status.on ? fmt::format("the bias was set to {} V, and is off", *held) : "");
    set("bias_trip", status.tripped
                         ? "the supply is at its current limit: `bias off`, and look for a short or a light leak"
                         : "");
    set("bias_current", std::abs(microamps) > limits.maxMicroamps
                            ? fmt::format("{:.1f} uA is above slow.max_microamps", microamps)
                            : "");
    set("bias_volts", status.on && steady && std::abs(status.volts - status.setVolts) > limits.voltsTolerance
                          ? fmt::format("{:.3f} V is measured, and {:.3f} V set", status.volts, status.setVolts)
                          : "");
}

void SlowControl::pollThermometer(instruments::Scpi& thermometer) {
    const Settings::Slow& limits = settings_.slow;
    const double celsius = thermometer.askNumber(limits.temperatureQuery);
    readings_.push_back({db::utcNow(), "celsius", celsius, Rack::isEmulated(thermometer)});
    set("temperature", celsius < limits.minCelsius || celsius > limits.maxCelsius
                           ? fmt::format("{:.1f} C is outside {} to {} C, and the gains move with it", celsius,
                                         limits.minCelsius, limits.maxCelsius)
                           : "");
}

}  // namespace beambench::bench
