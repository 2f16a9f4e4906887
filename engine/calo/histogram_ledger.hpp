#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::calo {

/// Keeps what stands beside a Q histogram's bins: how many fills are in it, and their pedestals.
class HistogramLedger {
public:
    explicit HistogramLedger(std::size_t channels);

    void add(std::span<const ChannelSummary> channels);
    [[nodiscard]] std::uint32_t fills() const { return fills_; }
    /// Ends the current histogram and starts a new one. The returned views are valid until the next close().
    Histogram close(std::span<const std::int32_t> bins);

private:
    struct Account {
        std::vector<std::int64_t> pedestalSums;
        std::vector<std::uint32_t> channelFills;
    };

    Account open_;
    Account closed_;
    std::uint32_t fills_ = 0;
};

}  // namespace beambench::calo
