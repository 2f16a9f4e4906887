// CAEN WaveDump's binary files, with headers and without. Each is of one channel.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/waveforms/record_stream.hpp"

namespace beambench::db {
namespace {

struct WaveDumpHeader {
    std::uint32_t bytes;  ///< with this header
    std::uint32_t board;
    std::uint32_t pattern;
    std::uint32_t channel;
    std::uint32_t event;
    std::uint32_t timeTag;
};

constexpr std::uint32_t kMaxChannel = 63;
constexpr std::uint32_t kMaxBoard = 31;
constexpr std::size_t kFewestBareSamples = 16;

/// All zeros past the end.
WaveDumpHeader headerAt(FileStart start, std::size_t offset) {
    return offset + sizeof(WaveDumpHeader) <= start.size() ? load<WaveDumpHeader>(&start[offset])
                                                           : WaveDumpHeader{};
}

/// The words of other files jump about, or are mostly zero.
bool areCounts(FileStart bytes) {
    constexpr int kSmallStep = 1024;
    constexpr int kFourteenBits = 1 << 14;
    const std::size_t count = std::min<std::size_t>(bytes.size() / sizeof(std::uint16_t), 16384);
    std::size_t zeros = 0;
    std::size_t jumps = 0;
    int most = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const int sample = load<std::uint16_t>(&bytes[2 * i]);
        zeros += sample == 0 ? (i < kFewestBareSamples ? count : 1) : 0;
        jumps += i > 0 && std::abs(sample - load<std::uint16_t>(&bytes[2 * (i - 1)])) > kSmallStep ? 1U : 0U;
        most = std::max(most, sample);
    }
    return count >= kFewestBareSamples && 4 * zeros < count && (10 * jumps < count || most < kFourteenBits);
}

/// The x742 has 12 bits, which it stores as floats once they are corrected.
bool areX742Samples(FileStart bytes) {
    const std::size_t count = std::min<std::size_t>(bytes.size() / sizeof(float), 128);
    std::size_t large = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const float size = std::abs(load<float>(&bytes[i * sizeof(float)]));
        if (!(size < 8192)) {
            return false;
        }
        large += size >= 4 ? 1 : 0;
    }
    return count >= kFewestBareSamples && 2 * large > count && !areCounts(bytes.first(count * sizeof(float)));
}

class WaveDumpFile final : public RecordStream {
public:
    explicit WaveDumpFile(const WaveformSource& source) : RecordStream(source.path, "WaveDump") {
        const FileStart start = stream().peek(8192);
        bytes_ = headerAt(start, 0).bytes;
        // Later versions add the DC offset and the start cell to an x742's header.
        for (const std::size_t headerBytes : {sizeof(WaveDumpHeader), sizeof(WaveDumpHeader) + 8}) {
            for (const std::size_t cells : {1024U, 520U, 256U, 136U}) {
                if (bytes_ == headerBytes + (cells * sizeof(float)) && start.size() >= bytes_ &&
                    areX742Samples(start.subspan(headerBytes))) {
                    headerBytes_ = headerBytes;
                    type_ = SampleType::F32;
                }
            }
        }
        const bool counts = type_ == SampleType::U16;
        ownTraits() = {.form = counts ? "binary" : "binary of an x742", .isUnsigned = true, .isUniform = counts};
        fixRecordBytes(bytes_);
    }

private:
    std::optional<RecordInfo> readRecord(const TakeSamples& take) override {
        const std::byte* at = readBytes(headerBytes_);
        if (at == nullptr) {
            return std::nullopt;
        }
        const auto header = load<WaveDumpHeader>(at);
        if (header.bytes != bytes_) {
            fail(fmt::format("claims {} bytes, but those before it have {}", header.bytes, bytes_));
        }
        if (!claim(bytes_ - std::min<std::size_t>(bytes_, headerBytes_))) {
            return std::nullopt;
        }
        if (bytes_ <= headerBytes_ || bytes_ % 2 != 0) {
            fail(fmt::format("claims {} bytes, which are no header and whole samples", bytes_));
        }
        const std::uint64_t samples = (bytes_ - headerBytes_) / (type_ == SampleType::U16 ? 2 : sizeof(float));
        return readSamples(type_, 0, samples, take) == samples ? std::optional(RecordInfo{header.event})
                                                               : std::nullopt;
    }

    std::uint32_t bytes_ = 0;
    std::size_t headerBytes_ = sizeof(WaveDumpHeader);
    SampleType type_ = SampleType::U16;
};

class BareSamples final : public RecordStream {
public:
    explicit BareSamples(const WaveformSource& source)
        : RecordStream(source.path, "WaveDump without headers"),
          samples_(source.recordSamples),
          type_(areX742Samples(stream().peek(8192)) ? SampleType::F32 : SampleType::U16),
          sampleBytes_(type_ == SampleType::U16 ? sizeof(std::uint16_t) : sizeof(float)) {
        ownTraits() = {.form = "binary without headers",
                       .isUnsigned = true,
                       .isUniform = samples_ != 0 && type_ == SampleType::U16,
                       .lacksLength = samples_ == 0};
        fixRecordBytes(samples_ * sampleBytes_);
    }

private:
    std::optional<RecordInfo> readRecord(const TakeSamples& take) override {
        if (samples_ != 0) {
            const bool whole = claim(samples_ * sampleBytes_) && readSamples(type_, 0, samples_, take) == samples_;
            return whole ? std::optional(RecordInfo{}) : std::nullopt;
        }
        const std::uint64_t got = readSamples(type_, 0, kUnknownRecordSamples, take);
        if (const std::uint64_t odd = stream().position() % sampleBytes_; odd != 0) {
            setCut(stream().place(stream().position() - odd) + ", a sample is cut short");
        }
        return got > 0 ? std::optional(RecordInfo{}) : std::nullopt;
    }

    std::uint64_t samples_;
    SampleType type_;
    std::size_t sampleBytes_;
};

}  // namespace

bool looksLikeWaveDump(FileStart start) {
    const WaveDumpHeader first = headerAt(start, 0);
    return first.bytes > sizeof first && first.channel <= kMaxChannel &&
           (start.size() == first.bytes || headerAt(start, first.bytes).bytes == first.bytes);
}

bool mayBeWaveDump(FileStart start) {
    const WaveDumpHeader first = headerAt(start, 0);
    return first.bytes > sizeof first && first.board <= kMaxBoard && first.channel <= kMaxChannel;
}

std::unique_ptr<WaveformFile> openWaveDump(const WaveformSource& source) {
    return std::make_unique<WaveDumpFile>(source);
}

bool looksLikeBareSamples(FileStart start) {
    return areCounts(start) || areX742Samples(start);
}

std::unique_ptr<WaveformFile> openBareSamples(const WaveformSource& source) {
    return std::make_unique<BareSamples>(source);
}

}  // namespace beambench::db
