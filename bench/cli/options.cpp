#include <fmt/core.h>

#include <numeric>
#include <set>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::cli {

bench::Settings Options::settings() const {
    return bench::loadSettings(settingsFile, assignments);
}

bench::Settings Options::seededSettings() const {
    return bench::withSeed(settings());
}

std::vector<std::uint32_t> Options::chosenChannels(std::size_t count) const {
    if (channels.empty()) {
        std::vector<std::uint32_t> all(count);
        std::iota(all.begin(), all.end(), 0U);
        return all;
    }
    const std::set chosen(channels.begin(), channels.end());
    if (*chosen.rbegin() >= count) {
        throw InputError(
            fmt::format("--channels has {}, but the channels are 0 to {}", *chosen.rbegin(), count - 1));
    }
    return {chosen.begin(), chosen.end()};
}

}  // namespace beambench::cli
