#include "bench/settings/chosen_channels.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "beambench/errors.hpp"

namespace beambench::bench {

std::vector<std::uint32_t> chosenChannels(std::span<const std::uint32_t> channels, std::size_t count) {
    if (channels.empty()) {
        std::vector<std::uint32_t> all(count);
        std::iota(all.begin(), all.end(), 0U);
        return all;
    }
    const std::set chosen(channels.begin(), channels.end());
    requireChannels("--channels", channels, count);
    return {chosen.begin(), chosen.end()};
}

void requireChannels(std::string_view option, std::span<const std::uint32_t> channels, std::size_t count) {
    for (const std::uint32_t c : channels) {
        if (c >= count) {
            throw InputError(fmt::format("{} has {}, but the channels are 0 to {}", option, c, count - 1));
        }
    }
}

}  // namespace beambench::bench
