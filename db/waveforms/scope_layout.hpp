#pragma once

// What each column of an oscilloscope's table is, from its heading and its first rows.

#include <optional>
#include <string>
#include <vector>

#include "db/io/text_units.hpp"

namespace beambench::db {

struct ScopeLayout {
    struct Column {
        std::size_t place = 0;
        std::string name;
        std::optional<WrittenUnit> unit;
        double factor = 1;       ///< converts to the unit of the first column of the same quantity
        bool mayBeText = false;  ///< nothing says that it is a signal, and no number was seen in it
        std::string sampleUnit;  ///< of a channel's samples, after `factor`; empty if the file does not say
    };

    char separator = ',';
    bool decimalCommas = false;
    std::size_t rowsBefore = 0;  ///< the number of rows above the samples
    std::size_t width = 0;

    std::vector<Column> channels;
    bool unitsDiffer = false;  ///< the channels measure different things, such as a voltage and a current
    std::string unit;

    std::optional<Column> time;          ///< the column of times, which may merely count the samples
    std::vector<Column> otherTimes;      ///< further columns of times, which some channels have for themselves
    std::optional<double> nsInTimeUnit;  ///< missing if the unit of the times is not known
    double timeStep = 0;                 ///< the step between the first rows, in the unit of the times
    std::optional<double> statedNs;      ///< the sample period that the preamble gives
    std::size_t segmentRows = 0;         ///< the record length that the preamble gives; 0 if it gives none

    std::vector<Column> events;          ///< a record ends where one of these changes
    std::vector<Column> labels;          ///< these may change only between records
    std::vector<Column> channelNumbers;  ///< the table is refused if one of these changes
};

/// Finds the layout from a text's first rows, with their comments. Returns nothing unless they show waveforms.
[[nodiscard]] std::optional<ScopeLayout> findScopeLayout(const std::vector<std::string>& rows);

}  // namespace beambench::db
