// The files of PSI's DRS4 evaluation boards, one or several in a chain.

#include <fmt/core.h>

#include <cmath>

#include "beambench/calo.hpp"
#include "db/waveforms/record_stream.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kCells = 1024;
constexpr std::size_t kTagBytes = 4;

class Drs4File final : public RecordStream {
public:
    explicit Drs4File(const WaveformSource& source)
        : RecordStream(source.path, "DRS4"), scalerBytes_(isNext("DRS2") ? sizeof(std::uint32_t) : 0) {
        readHeader(scalerBytes_ != 0 ? 2 * kTagBytes : kTagBytes);
        double widthsNs = 0;
        std::uint16_t board = 0;
        while (isNext("B#") || isNext("C0")) {
            if (isNext("B#")) {
                board = load<std::uint16_t>(readHeader(kTagBytes) + 2);
                continue;
            }
            const std::byte* at = readHeader(kTagBytes + (kCells * sizeof(float)));
            inputs_.push_back({board, std::string(textOf({at, kTagBytes}))});
            for (std::size_t cell = 0; cell < kCells; ++cell) {
                widthsNs += load<float>(at + kTagBytes + (cell * sizeof(float)));
            }
            if (inputs_.size() > calo::kMaxChannels) {
                stream().file().fail(fmt::format("has more than the limit of {} channels", calo::kMaxChannels));
            }
        }
        if (inputs_.empty()) {
            stream().file().fail("starts like a file of DRS4, but its header lists no channel");
        }
        const double meanNs = widthsNs / static_cast<double>(inputs_.size() * kCells);
        ownTraits() = {.form = "binary",
                       .sampleNs = std::isfinite(meanNs) && meanNs > 0 ? std::optional(meanNs) : std::nullopt,
                       .isUnsigned = true,
                       .isUniform = true};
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

    /// Null if the file ends first.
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
        const RecordInfo info{load<std::uint32_t>(event + kTagBytes)};
        for (std::uint32_t c = 0; c < inputs_.size(); ++c) {
            if ((startsBoard(c) && readTagged("B#", 2 * kTagBytes) == nullptr) ||
                readTagged(inputs_[c].tag, kTagBytes + scalerBytes_) == nullptr ||
                readSamples(SampleType::U16, c, kCells, take) != kCells) {
                return std::nullopt;
            }
        }
        return info;
    }

    std::size_t scalerBytes_;  ///< files from before the tag DRS2 have none
    std::vector<Input> inputs_;
};

}  // namespace

bool looksLikeDrs4(FileStart start) {
    return textOf(start).starts_with("DRS2TIME") || textOf(start).starts_with("TIMEB#");
}

std::unique_ptr<WaveformFile> openDrs4(const WaveformSource& source) {
    return std::make_unique<Drs4File>(source);
}

}  // namespace beambench::db
