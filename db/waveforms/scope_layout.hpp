#pragma once

// Where an oscilloscope's table has its times and channels. Every maker has another preamble, so this goes by the
// rows of numbers, and then reads what stands above them.

#include <optional>
#include <string>
#include <vector>

namespace beambench::db {

struct ScopeLayout {
    char separator = ',';
    bool decimalCommas = false;
    std::size_t rowsBefore = 0;  ///< the first row of samples
    std::size_t width = 0;

    struct Channel {
        std::size_t column = 0;
        std::string name;
        double factor = 1;  ///< into `unit`
    };
    std::vector<Channel> channels;
    std::string unit;

    std::optional<std::size_t> timeColumn;  ///< which may merely count the samples
    std::optional<double> nsInTimeUnit;     ///< nothing if it does
    double timeStep = 0;                    ///< between the first rows, in its unit
    std::optional<double> statedNs;         ///< the sample period that the preamble gives
};

/// From a text's first rows. Nothing unless they show waveforms.
[[nodiscard]] std::optional<ScopeLayout> findScopeLayout(const std::vector<std::string>& rows);

/// As parseDecimal, and also the signs for a sample beyond the range.
[[nodiscard]] std::optional<double> parseScopeCell(std::string_view cell);

}  // namespace beambench::db
