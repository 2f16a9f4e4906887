#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "drivers/wire/vck190.hpp"

namespace beambench::vck190 {

using Record = std::array<std::uint32_t, kPointWords>;

struct Reply {
    std::uint32_t header;
    std::uint32_t tag;
    std::uint32_t value;
    std::uint32_t seal;
};
static_assert(sizeof(Reply) == kReplyWords * sizeof(std::uint32_t));

/// The movers' buffers come from Linux's pool of contiguous memory, which has 512 MB on the base platform. This
/// many points take 117 MB of it.
inline constexpr std::size_t kMaxLaunchPoints = std::size_t{1} << 20;

/// How many points of a launch each group takes. The groups get consecutive points, and each sends them to its
/// rows in turn.
constexpr std::size_t groupShare(std::size_t points) {
    return (points + kPipelines - 1) / kPipelines * kRows;
}

constexpr std::span<const Record> shareOf(std::span<const Record> points, unsigned group) {
    const std::span<const Record> rest =
        points.subspan(std::min(points.size(), group * groupShare(points.size())));
    return rest.first(std::min(rest.size(), groupShare(points.size())));
}

constexpr std::size_t pipelineOf(std::size_t index, std::size_t points) {
    return (index / groupShare(points) * kRows) + (index % kRows);
}

/// Reads the buffer of a receiving mover, which holds a count and then the replies. `room` is how many replies it
/// can hold.
inline void appendReplies(const std::uint32_t* buffer, std::size_t room, std::vector<Reply>& replies) {
    for (std::size_t i = 0; i < std::min<std::size_t>(buffer[0], room); ++i) {
        const std::uint32_t* words = buffer + 1 + (i * kReplyWords);
        replies.push_back({words[0], words[1], words[2], words[3]});
    }
}

struct Identity {
    bool emulated = false;
    std::string text;
};

struct Harvest {
    std::vector<Reply> replies;  ///< as they arrived: in any order, and perhaps too few or damaged
    std::string diagnosis;       ///< what the device itself knows to be wrong
};

/// A VCK190 with the graph running. Calls end in bounded time, and throw DeviceError if it cannot be reached.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    [[nodiscard]] virtual Identity identity() = 0;
    /// Starts each mover once, for up to kMaxLaunchPoints.
    [[nodiscard]] virtual Harvest launch(std::span<const Record> points) = 0;
    /// Starts the graph again, and throws away the replies that are still on their way. It cannot clear a tile:
    /// each core goes on where it stood.
    virtual void reset() = 0;
};

}  // namespace beambench::vck190
