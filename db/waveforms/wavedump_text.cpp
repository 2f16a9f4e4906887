// CAEN WaveDump's text files: a sample in each line, and perhaps lines of "name: value" before each record.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "db/io/text_rows.hpp"
#include "db/waveforms/readers.hpp"
#include "db/waveforms/time_tags.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kPreviewedRows = 100;
constexpr std::string_view kLengthKey = "record length";

std::string_view withoutFillers(std::string_view row) {
    constexpr std::string_view kFillers = " \t,;\"";
    row.remove_prefix(std::min(row.find_first_not_of(kFillers), row.size()));
    return row.substr(0, row.find_last_not_of(kFillers) + 1);
}

/// The value of a header's line "key: value", if the row is that line.
std::optional<std::uint32_t> headerValue(std::string_view row, std::string_view key) {
    const std::size_t colon = row.find(':');
    if (colon == std::string_view::npos || lowerCase(withoutFillers(row.substr(0, colon))) != key) {
        return std::nullopt;
    }
    return wire::parseNumber<std::uint32_t>(withoutFillers(row.substr(colon + 1)));
}

class WaveDumpText final : public WaveformFile {
public:
    explicit WaveDumpText(const WaveformSource& source) : rows_(source.path), samples_(source.recordSamples) {}

    bool findStart() {
        constexpr std::size_t kFewestSamples = 8;
        const std::vector<std::string> first = rows_.preview(kPreviewedRows);
        auto start = std::ranges::find_if(
            first, [](const std::string& row) { return headerValue(row, kLengthKey).has_value(); });
        hasHeaders_ = start != first.end();
        if (!hasHeaders_) {
            // If each row has a comma, it could be a decimal comma or separate two columns.
            const auto isSample = [](const std::string& row) {
                return parseDecimal(withoutFillers(row)).has_value();
            };
            start = std::ranges::find_if(first, isSample);
            const auto hasComma = [](const std::string& row) {
                return withoutFillers(row).find(',') != std::string::npos;
            };
            if (static_cast<std::size_t>(first.end() - start) < kFewestSamples ||
                !std::all_of(start, first.end(), isSample) || std::all_of(start, first.end(), hasComma)) {
                return false;
            }
        }
        decimalCommas_ = showDecimalCommas(first, ';');
        std::for_each(first.begin(), start + 1, [&](const std::string& /*title*/) { row_ = rows_.next(); });
        nextRecord_ = rows_.placeOfRow();
        ownTraits() = {.form = hasHeaders_ ? "text" : "text without headers",
                       .isUnsigned = true,
                       .lacksLength = !hasHeaders_ && samples_ == 0};
        return true;
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        const std::string& fault = rows_.text().stream().fault();
        if (!row_) {
            setCut(fault.empty() || !cut().empty() ? cut() : fmt::format("at line {}, {}", rows_.line(), fault));
            return std::nullopt;
        }
        const std::size_t line = rows_.line();
        const RecordInfo info = hasHeaders_ ? readHeader() : RecordInfo{};
        const std::uint64_t got = readSamples(traits().lacksLength ? kUnknownRecordSamples : samples_, take);
        if (got > 0 && (got == samples_ || traits().lacksLength)) {
            ++records_;
            nextRecord_ = rows_.placeOfRow();
            return info;
        }
        if (row_ || records_ == 0) {
            rows_.text().fail(line,
                              fmt::format("record {} claims {} samples, and has {}", records_, samples_, got));
        }
        setCut(fmt::format("at line {}, record {} is cut short", line, records_));
        return std::nullopt;
    }

    bool resume() override {
        const bool canGrow = rows_.resume(nextRecord_);
        row_ = rows_.next();
        setCut("");
        return canGrow;
    }

    /// All records count as one channel, so it has a name only if their headers agree on it.
    [[nodiscard]] std::string nameOf(std::uint32_t /*channel*/) const override {
        return statedChannels_.size() == 1 ? fmt::format("channel {}", *statedChannels_.begin()) : "";
    }

private:
    /// The file may end in the middle of its last line.
    [[nodiscard]] bool isInHeader() const {
        return row_ && (row_->find(':') != std::string_view::npos ||
                        (!rows_.hadLineEnd() && !parseDecimal(withoutFillers(*row_))));
    }

    RecordInfo readHeader() {
        RecordInfo info;
        const std::optional<std::uint32_t> samples = headerValue(row_.value_or(""), kLengthKey);
        if (!samples && rows_.hadLineEnd()) {
            rows_.fail(fmt::format("record {} should start here, with its Record Length", records_));
        }
        samples_ = samples.value_or(0);
        std::optional<std::uint32_t> tag;
        std::uint32_t channel = 0;
        bool isX742 = false;
        for (row_ = rows_.next(); isInHeader(); row_ = rows_.next()) {
            const std::string_view row = row_.value_or("");
            if (const auto event = headerValue(row, "event number")) {
                info.trigger = *event;
            }
            tag = tag ? tag : headerValue(row, "trigger time stamp");
            if (const auto stated = headerValue(row, "channel")) {
                channel = *stated;
                statedChannels_.insert(channel);
            }
            isX742 = isX742 || headerValue(row, "start index cell");
        }
        if (tag) {
            info.timeNs = tags_[channel].nsOf(*tag, isX742);
        }
        return info;
    }

    std::uint64_t readSamples(std::uint64_t wanted, const TakeSamples& take) {
        constexpr std::size_t kPieceSamples = 8192;
        std::uint64_t done = 0;
        do {
            piece_.clear();
            for (; row_ && !isInHeader() && piece_.size() < std::min(kPieceSamples, wanted - done);
                 row_ = rows_.next()) {
                const std::string_view cell = withoutFillers(*row_);
                piece_.push_back(rows_.requireNumber(parseDecimal(cell), cell, std::nullopt, decimalCommas_));
            }
            take(0, done, piece_);
            done += piece_.size();
        } while (piece_.size() == kPieceSamples);
        return done;
    }

    RowReader rows_;
    std::optional<std::string_view> row_;  ///< the row that was read, and not yet used
    TextStream::Place nextRecord_;
    std::uint64_t samples_;
    std::uint64_t records_ = 0;
    bool hasHeaders_ = false;
    bool decimalCommas_ = false;
    std::vector<double> piece_;
    std::set<std::uint32_t> statedChannels_;
    std::map<std::uint32_t, TimeTags> tags_;  ///< by channel, since files may have been joined
};

}  // namespace

std::unique_ptr<WaveformFile> tryWaveDumpText(const WaveformSource& source) {
    auto file = std::make_unique<WaveDumpText>(source);
    return file->findStart() ? std::move(file) : nullptr;
}

}  // namespace beambench::db
