#include <fmt/core.h>

#include <numeric>
#include <set>
#include <thread>

#include "beambench/errors.hpp"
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

std::vector<std::uint32_t> Options::chosenChannels(std::size_t count) const {
    if (channels.empty()) {
        std::vector<std::uint32_t> all(count);
        std::iota(all.begin(), all.end(), 0U);
        return all;
    }
    const std::set chosen(channels.begin(), channels.end());
    requireChannels("--channels", channels, count);
    return {chosen.begin(), chosen.end()};
}

std::vector<bench::Settings> Options::chosenCrates() const {
    return bench::eachCrate(seededSettings(), crate);
}

void requireChannels(std::string_view option, std::span<const std::uint32_t> channels, std::size_t count) {
    for (const std::uint32_t c : channels) {
        if (c >= count) {
            throw InputError(fmt::format("{} has {}, but the channels are 0 to {}", option, c, count - 1));
        }
    }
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
