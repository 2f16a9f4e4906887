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

/// The x721 and x731 store a sample in a byte, and nothing says so. Taken as words, such samples are smooth in
/// both halves alike, whereas a wider sample's high byte is steadier than its low one, and unlike it.
class ByteSampleTest {
public:
    void add(FileStart samples) {
        constexpr std::size_t kJump = 64;
        const auto step = [&](std::size_t from, std::size_t to) {
            return static_cast<std::size_t>(
                std::abs(std::to_integer<int>(samples[to]) - std::to_integer<int>(samples[from])));
        };
        for (std::size_t i = 0; i + 4 <= samples.size(); i += 2, ++words_) {
            withinWords_ += step(i, i + 1);
            betweenWords_ += step(i + 1, i + 2);
            lowChanges_ += step(i, i + 2) != 0 ? 1U : 0U;
            lowJumps_ += step(i, i + 2) > kJump ? 1U : 0U;
            highChanges_ += step(i + 1, i + 3) != 0 ? 1U : 0U;
            highSteps_ += step(i + 1, i + 3);
        }
    }

    [[nodiscard]] bool passes() const {
        constexpr std::size_t kFewestChanges = 4;
        constexpr std::size_t kSmoothStep = 24;
        const auto alike = [](std::size_t a, std::size_t b, std::size_t factor) {
            return std::max(a, b) <= factor * std::min(a, b);
        };
        // Two interleaved converters may have offsets that differ by more than their noise.
        return highChanges_ >= kFewestChanges && alike(lowChanges_, highChanges_, 2) &&
               8 * lowJumps_ <= lowChanges_ && alike(withinWords_, betweenWords_, 3) &&
               withinWords_ <= kSmoothStep * words_ && withinWords_ <= 8 * highSteps_;
    }

private:
    std::size_t words_ = 0;
    std::size_t withinWords_ = 0;
    std::size_t betweenWords_ = 0;
    std::size_t lowChanges_ = 0;
    std::size_t lowJumps_ = 0;
    std::size_t highChanges_ = 0;
    std::size_t highSteps_ = 0;
};

/// `start` is records of that size, each with a header of that size.
bool areBytes(FileStart start, std::size_t recordBytes = kFileStartBytes, std::size_t headerBytes = 0) {
    ByteSampleTest test;
    for (std::size_t at = 0; recordBytes > headerBytes && at + headerBytes < start.size(); at += recordBytes) {
        test.add(start.subspan(at, std::min(recordBytes, start.size() - at)).subspan(headerBytes));
    }
    return test.passes();
}

class WaveDumpFile final : public RecordStream {
public:
    explicit WaveDumpFile(const WaveformSource& source) : RecordStream(source.path, "WaveDump") {
        const FileStart start = stream().peek(kFileStartBytes);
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
        ownTraits() = {.form = "binary of an x742", .isUnsigned = true};
        if (type_ != SampleType::F32) {
            type_ = areBytes(start, bytes_, headerBytes_) ? SampleType::U8 : SampleType::U16;
            ownTraits().form = type_ == SampleType::U8 ? "binary of 8 bits" : "binary";
            ownTraits().isUniform = true;
        }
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
        if (bytes_ <= headerBytes_ || bytes_ % sizeOf(type_) != 0) {
            fail(fmt::format("claims {} bytes, which are no header and whole samples", bytes_));
        }
        const std::uint64_t samples = (bytes_ - headerBytes_) / sizeOf(type_);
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
          type_(typeOf(stream().peek(kFileStartBytes))),
          sampleBytes_(sizeOf(type_)) {
        ownTraits() = {
            .form = type_ == SampleType::U8 ? "binary of 8 bits without headers" : "binary without headers",
            .isUnsigned = true,
            .isUniform = samples_ != 0 && type_ != SampleType::F32,
            .lacksLength = samples_ == 0};
        fixRecordBytes(samples_ * sampleBytes_);
    }

private:
    static SampleType typeOf(FileStart start) {
        if (areBytes(start)) {
            return SampleType::U8;
        }
        return areX742Samples(start) ? SampleType::F32 : SampleType::U16;
    }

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
    return areCounts(start) || areX742Samples(start) || areBytes(start);
}

std::unique_ptr<WaveformFile> openBareSamples(const WaveformSource& source) {
    return std::make_unique<BareSamples>(source);
}

}  // namespace beambench::db
