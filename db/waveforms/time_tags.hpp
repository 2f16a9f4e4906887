#pragma once

#include <cstdint>
#include <optional>

namespace beambench::db {

/// Turns WaveDump's trigger time tags, which wrap round, into a time that keeps rising.
class TimeTags {
public:
    /// The tag counts in 31 bits, and its top bit says that it has wrapped. Some x742s count in only 30.
    double nsOf(std::uint32_t tag, bool isX742) {
        constexpr std::uint32_t kWide = 1U << 31;
        constexpr std::uint32_t kNarrow = 1U << 30;
        isWide_ = isWide_ || !isX742 || tag >= kNarrow;
        ticks_ += last_ ? (tag - *last_) % (isWide_ ? kWide : kNarrow) : tag;
        last_ = tag;
        return static_cast<double>(ticks_) * (isX742 ? 8.5 : 8);
    }

private:
    std::optional<std::uint32_t> last_;
    std::uint64_t ticks_ = 0;
    bool isWide_ = false;
};

}  // namespace beambench::db
