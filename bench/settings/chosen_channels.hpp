#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace beambench::bench {

/// Throws InputError, which names `option`, for a channel that is not below `count`.
void requireChannels(std::string_view option, std::span<const std::uint32_t> channels, std::size_t count);

/// The channels that --channels has named, in order and each once; all `count` of them if it named none. Throws
/// InputError.
[[nodiscard]] std::vector<std::uint32_t> chosenChannels(std::span<const std::uint32_t> channels,
                                                        std::size_t count);

}  // namespace beambench::bench
