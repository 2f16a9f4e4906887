#include <cmath>
#include <thread>

#include "bench/cli/commands.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/interrupt.hpp"

namespace beambench::cli {

bench::Settings Options::settings() const {
    return bench::loadSettings(settingsFile, assignments);
}

bench::Settings Options::seededSettings() const {
    return bench::withSeed(settings());
}

bench::Settings Options::standardSettings() const {
    bench::Settings standard = settings();
    standard.seed = standard.seed == bench::kFreshSeed ? 1 : standard.seed;
    return standard;
}

std::vector<bench::Settings> Options::chosenCrates() const {
    return bench::eachCrate(seededSettings(), crate);
}

void awaitEndOrInterrupt(std::optional<double> seconds, const std::function<void()>& meanwhile) {
    using Seconds = std::chrono::duration<double>;
    const auto start = std::chrono::steady_clock::now();
    const auto left = [&] {
        return seconds.value_or(HUGE_VAL) - Seconds(std::chrono::steady_clock::now() - start).count();
    };
    while (!bench::interrupted() && left() > 0) {
        meanwhile();
        std::this_thread::sleep_for(Seconds(std::min(left(), 0.1)));
    }
}

}  // namespace beambench::cli
