// CAEN WaveDump2's text files. A record has some lines of header, and then a row for each sample: its number, and
// a cell for each channel.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "beambench/calo.hpp"
#include "db/io/text_rows.hpp"
#include "db/waveforms/readers.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kTitleRows = 100;
constexpr std::size_t kPieceSamples = 1024;
constexpr std::string_view kDigits = "0123456789";

std::string_view from(std::string_view text, std::size_t at) {
    return text.substr(std::min(at, text.size()));
}

/// The text that follows `key` in a row, which must be in lower case. Nothing if the row lacks the key.
std::optional<std::string_view> after(std::string_view row, std::string_view key) {
    const std::size_t at = row.find(key);
    return at == std::string_view::npos ? std::nullopt : std::optional(row.substr(at + key.size()));
}

std::optional<std::uint32_t> firstCountIn(std::string_view text) {
    text = from(text, text.find_first_of(kDigits));
    return wire::parseNumber<std::uint32_t>(text.substr(0, text.find_first_not_of(kDigits)));
}

/// Reads a sample period such as "0.008 us".
std::optional<double> periodNsIn(std::string_view text) {
    text = from(text, text.find_first_of(kDigits));
    const std::optional<double> period = parseDecimal(text.substr(0, text.find_first_not_of("0123456789.,e+-")));
    if (!period || !std::isnormal(*period)) {
        return std::nullopt;
    }
    return wire::parseNumber<double>(fmt::format("{:.7g}", *period * (after(text, "ns") ? 1 : 1e3)));
}

/// The separator that follows a row's sample number. Nothing for a line of a header.
std::optional<char> separatorOf(std::string_view row) {
    row = from(row, row.find_first_not_of(" \t\""));
    const std::string_view rest = from(row, row.find_first_not_of("0123456789\""));
    const std::string_view next = from(rest, rest.find_first_not_of(" \t"));
    if (rest.size() == row.size() || next.find_first_of("sS") == 0) {
        return std::nullopt;
    }
    return next.find_first_of(",;|") == 0 ? next.front() : ' ';
}

class WaveDump2Text final : public WaveformFile {
public:
    explicit WaveDump2Text(const WaveformSource& source) : rows_(source.path) { ownTraits().form = "text"; }

    bool findStart() {
        const std::vector<std::string> first = rows_.preview(kTitleRows);
        const auto start = std::ranges::find_if(first, startsRecord);
        const auto data = std::find_if(start, first.end(), separatorOf);
        if (data == first.end()) {
            return false;
        }
        separator_ = separatorOf(*data).value_or(' ');
        decimalCommas_ = showDecimalCommas({data, first.end()}, separator_);
        std::for_each(first.begin(), start + 1, [&](const std::string& /*title*/) { row_ = rows_.next(); });
        return true;
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        if (!row_) {
            const std::string& fault = rows_.text().stream().fault();
            setCut(fault.empty() || !cut().empty() ? cut() : fmt::format("at line {}, {}", rows_.line(), fault));
            return std::nullopt;
        }
        const std::size_t line = rows_.line();
        const Header header = readHeader();
        const std::uint64_t got = readSamples(take);
        const std::uint64_t expected = header.samples ? *header.samples : std::max(row_ ? 0 : lastSamples_, got);
        if (got > 0 && got == expected) {
            ++records_;
            lastSamples_ = got;
            return RecordInfo{header.event, header.timeNs};
        }
        if (row_ || records_ == 0 || got > expected) {
            rows_.text().fail(line,
                              fmt::format("record {} claims {} samples, and has {}", records_, expected, got));
        }
        setCut(fmt::format("at line {}, record {} is cut short", line, records_));
        return std::nullopt;
    }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override {
        return namesChannels_ ? fmt::format("channel {}", channel) : "";
    }

private:
    struct Header {
        std::optional<std::uint32_t> event;
        std::optional<std::uint32_t> samples;
        std::optional<double> timeNs;
    };

    /// A record starts with "Event n.". A spreadsheet may have turned that point into a comma, along with the
    /// decimal points.
    static bool startsRecord(std::string_view row) {
        return after(lowerCase(row), "event n").value_or("").find_first_of(".,") == 0;
    }

    /// The file may end in the middle of its last line.
    Header readHeader() {
        Header header{firstCountIn(row_.value_or(""))};
        channels_.clear();
        for (row_ = rows_.next(); row_ && !separatorOf(*row_) && !startsRecord(*row_); row_ = rows_.next()) {
            const std::string line = rows_.hadLineEnd() ? lowerCase(*row_) : "";
            if (const auto samples = after(line, "samples")) {
                header.samples = firstCountIn(*samples);
            } else if (const auto stamp = after(line, "timestamp")) {
                constexpr double kTickNs = 8;
                const std::string_view digits = from(*stamp, stamp->find_first_of(kDigits));
                const std::optional<double> ticks =
                    parseDecimal(digits.substr(0, digits.find_first_not_of(kDigits)));
                header.timeNs = ticks ? std::optional(kTickNs * *ticks) : std::nullopt;
            } else if (const auto period = after(line, "1 sample")) {
                takePeriod(periodNsIn(*period));
            }
            for (auto name = after(line, "ch:"); name; name = after(*name, "ch:")) {
                channels_.push_back(firstCountIn(*name).value_or(0));
                namesChannels_ = true;
            }
        }
        if (std::set(channels_.begin(), channels_.end()).size() != channels_.size()) {
            rows_.fail("the heading above this row names a channel twice");
        }
        return header;
    }

    void takePeriod(std::optional<double> ns) {
        if (!ns || ns != traits().sampleNs.value_or(*ns)) {
            rows_.fail(ns ? "the sample period is not that of the records before"
                          : "the sample period is no number");
        }
        ownTraits().sampleNs = ns;
    }

    std::uint64_t readSamples(const TakeSamples& take) {
        std::uint64_t done = 0;
        std::size_t held = 0;
        const auto give = [&] {
            for (std::size_t c = 0; held > 0 && c < pieces_.size(); ++c) {
                take(channels_[c], done, pieces_[c]);
                pieces_[c].clear();
            }
            done += std::exchange(held, 0);
        };
        for (; row_ && (separatorOf(*row_) || !startsRecord(*row_)); row_ = rows_.next()) {
            held += readRow(*row_, done + held) ? 1U : 0U;
            if (held == kPieceSamples) {
                give();
            }
        }
        give();
        return done;
    }

    /// Reads one row of samples. Returns false if the file ends within it.
    bool readRow(std::string_view row, std::uint64_t sample) {
        std::size_t count = splitCells(row, separator_, cells_);
        for (; count > 1 && cells_[count - 1].find_first_not_of(',') == std::string::npos; --count) {
        }
        if (!rows_.hadLineEnd() &&
            (count <= std::max<std::size_t>(channels_.size(), 1) || !parseDecimal(cells_[count - 1]))) {
            setCut(fmt::format("at line {}, a row is cut short", rows_.line()));
            return false;
        }
        if (channels_.empty()) {
            channels_.resize(std::max<std::size_t>(count - 1, 1));
            std::iota(channels_.begin(), channels_.end(), 0);
        }
        if (channels_.size() > calo::kMaxChannels) {
            rows_.fail(fmt::format("it has more than the limit of {} channels", calo::kMaxChannels));
        }
        if (count != 1 + channels_.size()) {
            rows_.fail(fmt::format("the row has {} cells, and should have {}", count, 1 + channels_.size()));
        }
        const double number = numberAt(0);
        firstNumber_ = sample == 0 ? number : firstNumber_;
        if (const double expected = firstNumber_ + static_cast<double>(sample); number != expected) {
            rows_.fail(fmt::format("this is sample {}, where {} should be", number, expected));
        }
        pieces_.resize(channels_.size());
        for (std::size_t c = 0; c < pieces_.size(); ++c) {
            pieces_[c].push_back(numberAt(1 + c));
        }
        return true;
    }

    [[nodiscard]] double numberAt(std::size_t column) const {
        return rows_.requireNumber(parseDecimal(cells_[column]), cells_[column], column, decimalCommas_);
    }

    RowReader rows_;
    std::optional<std::string_view> row_;  ///< the row that was read, and not yet used
    char separator_ = ' ';
    bool decimalCommas_ = false;
    std::uint64_t records_ = 0;
    std::uint64_t lastSamples_ = 0;
    double firstNumber_ = 0;
    std::vector<std::uint32_t> channels_;
    bool namesChannels_ = false;
    std::vector<std::string> cells_;
    std::vector<std::vector<double>> pieces_;
};

}  // namespace

std::unique_ptr<WaveformFile> tryWaveDump2Text(const WaveformSource& source) {
    auto file = std::make_unique<WaveDump2Text>(source);
    return file->findStart() ? std::move(file) : nullptr;
}

}  // namespace beambench::db
