#include <fmt/core.h>

#include "beambench/calo.hpp"
#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {
namespace {

struct RecordHeader {
    std::uint32_t bytes;  ///< with this header
    std::uint32_t board;
    std::uint32_t pattern;
    std::uint32_t channel;
    std::uint32_t event;
    std::uint32_t timeTag;
};

constexpr std::uint32_t kMaxChannel = 63;
constexpr std::uint32_t kMaxBoard = 31;

/// All zeros past the file's end.
RecordHeader headerAt(const InputFile& file, std::uint64_t offset) {
    RecordHeader header{};
    return file.readAt(offset, std::as_writable_bytes(std::span(&header, 1))) == sizeof header ? header
                                                                                               : RecordHeader{};
}

class WaveDumpFile final : public WaveformFile {
public:
    explicit WaveDumpFile(const std::filesystem::path& path) : file_(path), first_(headerAt(file_, 0)) {
        if (!looksLikeWaveDump(file_)) {
            file_.fail("is not a WaveDump file with headers");
        }
    }

    [[nodiscard]] WaveformShape shape() const override {
        const auto samples =
            static_cast<std::uint32_t>((first_.bytes - sizeof(RecordHeader)) / sizeof(std::uint16_t));
        return {file_.size() / first_.bytes, 1, samples, true};
    }

    [[nodiscard]] std::string cut() const override {
        const std::uint64_t rest = file_.size() % first_.bytes;
        return rest == 0 ? ""
                         : fmt::format("at byte {}, record {} has {} of its {} bytes", file_.size() - rest,
                                       shape().fills, rest, first_.bytes);
    }

    void read(std::uint64_t fill, std::span<std::int16_t> samples) override {
        const std::uint64_t offset = fill * first_.bytes;
        if (const RecordHeader header = headerAt(file_, offset);
            header.bytes != first_.bytes ||
            file_.readAt(offset + sizeof header, std::as_writable_bytes(samples)) != samples.size_bytes()) {
            file_.fail(fmt::format("at byte {}, record {} claims {} bytes, but those before it have {}", offset,
                                   fill, header.bytes, first_.bytes));
        }
        for (std::int16_t& sample : samples) {
            sample = static_cast<std::int16_t>(static_cast<std::uint16_t>(sample) - kUnsignedOffset);
        }
    }

private:
    InputFile file_;
    RecordHeader first_;
};

}  // namespace

// The format has no magic number: a file passes if its first record is plausible, and any second agrees with it.
bool looksLikeWaveDump(const InputFile& file) {
    const RecordHeader first = headerAt(file, 0);
    if (first.bytes <= sizeof first || first.bytes % 2 != 0 || first.bytes > file.size() ||
        first.bytes > calo::kMaxFillSamples || first.channel > kMaxChannel) {
        return false;
    }
    const bool single = file.size() - first.bytes < sizeof first;
    return single ? first.board <= kMaxBoard : headerAt(file, first.bytes).bytes == first.bytes;
}

std::unique_ptr<WaveformFile> openWaveDump(const std::filesystem::path& path) {
    return std::make_unique<WaveDumpFile>(path);
}

}  // namespace beambench::db
