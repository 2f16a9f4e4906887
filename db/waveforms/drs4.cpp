// The files of PSI's DRS4 evaluation boards, one or several in a chain.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "beambench/calo.hpp"
#include "db/waveforms/record_stream.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kCells = 1024;
constexpr std::size_t kTagBytes = 4;

/// The date in an event's header, which is by the PC's clock, to the millisecond. Nothing if it is not a valid
/// date.
std::optional<std::chrono::milliseconds> dateOfEvent(const std::byte* header) {
    const auto [year, month, day, hour, minute, second, millisecond] =
        load<std::array<std::uint16_t, 7>>(header + (2 * kTagBytes));
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                           std::chrono::day(day)};
    if (year < 1970 || year > 2200 || !date.ok()) {
        return std::nullopt;
    }
    return std::chrono::sys_days(date).time_since_epoch() + std::chrono::hours(hour) +
           std::chrono::minutes(minute) + std::chrono::seconds(second) + std::chrono::milliseconds(millisecond);
}

class Drs4File final : public RecordStream {
public:
    explicit Drs4File(const WaveformSource& source)
        : RecordStream(source.path, "DRS4"), scalerBytes_(isNext("DRS2") ? sizeof(std::uint32_t) : 0) {
        readHeader(scalerBytes_ != 0 ? 2 * kTagBytes : kTagBytes);

        std::uint16_t board = 0;
        while (isNext("B#") || isNext("C0")) {
            if (isNext("B#")) {
                board = load<std::uint16_t>(readHeader(kTagBytes) + 2);
                continue;
            }
            const std::byte* at = readHeader(kTagBytes + (kCells * sizeof(float)));
            inputs_.push_back({board, std::string(textOf({at, kTagBytes}))});
            for (std::size_t cell = 0; cell < kCells; ++cell) {
                cellsNs_.push_back(load<float>(at + kTagBytes + (cell * sizeof(float))));
            }
            if (inputs_.size() > calo::kMaxChannels) {
                stream().file().fail(fmt::format("has more than the limit of {} channels", calo::kMaxChannels));
            }
        }
        if (inputs_.empty()) {
            stream().file().fail("starts like a file of DRS4, but its header lists no channel");
        }
        const double meanNs =
            std::accumulate(cellsNs_.begin(), cellsNs_.end(), 0.0) / static_cast<double>(cellsNs_.size());
        const bool isTimed = std::isfinite(meanNs) && meanNs > 0;
        ownTraits() = {.form = "binary",
                       .sampleNs = isTimed ? std::optional(meanNs) : std::nullopt,
                       .isUnsigned = true,
                       .adcBits = 16,
                       .hasWidths = isTimed};
        widthsNs_.resize(cellsNs_.size());
        std::uint64_t bytes = kEventBytes;
        for (std::size_t c = 0; c < inputs_.size(); ++c) {
            bytes +=
                (startsBoard(c) ? 3 * kTagBytes : kTagBytes) + scalerBytes_ + (kCells * sizeof(std::uint16_t));
        }
        fixRecordBytes(bytes);
    }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override {
        return fmt::format("board {} {}", inputs_.at(channel).board, inputs_.at(channel).tag);
    }

private:
    static constexpr std::size_t kEventBytes = 24;

    struct Input {
        std::uint16_t board;
        std::string tag;
    };

    bool isNext(std::string_view tag) { return textOf(stream().peek(tag.size())) == tag; }

    [[nodiscard]] bool startsBoard(std::size_t c) const {
        return c == 0 || inputs_[c].board != inputs_[c - 1].board;
    }

    const std::byte* readHeader(std::size_t bytes) {
        const std::byte* at = readBytes(bytes);
        if (at == nullptr) {
            stream().file().fail("starts like a file of DRS4, but ends in its header, " +
                                 stream().place(stream().position()));
        }
        return at;
    }

    /// Reads a block that must start with `tag`. Returns null if the file ends first.
    const std::byte* readTagged(std::string_view tag, std::size_t bytes) {
        const std::byte* at = readBytes(bytes);
        if (at != nullptr && textOf({at, tag.size()}) != tag) {
            fail(fmt::format("is damaged: {} is missing {}", tag, stream().place(stream().position() - bytes)));
        }
        return at;
    }

    std::optional<RecordInfo> readRecord(const TakeSamples& take) override {
        const std::byte* event = readTagged("EHDR", kEventBytes);
        if (event == nullptr) {
            return std::nullopt;
        }
        RecordInfo info{.trigger = load<std::uint32_t>(event + kTagBytes), .widthsNs = widthsNs_};
        if (const auto date = dateOfEvent(event)) {
            firstDate_ = firstDate_.value_or(*date);
            info.timeNs = std::chrono::duration<double, std::nano>(*date - *firstDate_).count();
            info.unixNs = std::chrono::nanoseconds(*date).count();
        }
        std::size_t triggerCell = 0;
        for (std::uint32_t c = 0; c < inputs_.size(); ++c) {
            if (startsBoard(c)) {
                const std::byte* board = readTagged("B#", 2 * kTagBytes);
                if (board == nullptr) {
                    return std::nullopt;
                }
                triggerCell = load<std::uint16_t>(board + kTagBytes + 2);
            }
            if (triggerCell >= kCells) {
                fail(fmt::format("is damaged: it claims the trigger cell {}", triggerCell));
            }
            if (readTagged(inputs_[c].tag, kTagBytes + scalerBytes_) == nullptr ||
                readSamples(SampleType::U16, c, kCells, take) != kCells) {
                return std::nullopt;
            }
            // The cells are a ring, which is read out from the cell at which the trigger stopped it.
            const float* cells = &cellsNs_[c * kCells];
            std::rotate_copy(cells, cells + triggerCell, cells + kCells, &widthsNs_[c * kCells]);
        }
        return info;
    }

    std::size_t scalerBytes_;  ///< 0 for older files, which do not start with DRS2
    std::vector<Input> inputs_;
    std::vector<float> cellsNs_;   ///< each cell's width, input by input
    std::vector<float> widthsNs_;  ///< the same, in the order of the last event's samples
    std::optional<std::chrono::milliseconds> firstDate_;
};

}  // namespace

bool looksLikeDrs4(FileStart start) {
    return textOf(start).starts_with("DRS2TIME") || textOf(start).starts_with("TIMEB#");
}

std::unique_ptr<WaveformFile> openDrs4(const WaveformSource& source) {
    return std::make_unique<Drs4File>(source);
}

}  // namespace beambench::db
