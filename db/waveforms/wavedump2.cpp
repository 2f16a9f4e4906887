// CAEN WaveDump2's binary files: a header, then floats channel by channel.

#include <fmt/core.h>

#include <cmath>

#include "beambench/calo.hpp"
#include "db/waveforms/record_stream.hpp"

namespace beambench::db {
namespace {

struct WaveDump2Header {
    static constexpr std::size_t kBytes = 24;

    explicit WaveDump2Header(const std::byte* at)
        : event(load<std::uint32_t>(at)),
          ticks(load<std::uint64_t>(at + 4)),
          samples(load<std::uint32_t>(at + 12)),
          sampleNs(load<std::uint64_t>(at + 16)) {}

    std::uint32_t event;
    std::uint64_t ticks;  ///< the time stamp, in ticks of 8 ns
    std::uint32_t samples;
    std::uint64_t sampleNs;
};

class WaveDump2File final : public RecordStream {
public:
    explicit WaveDump2File(const WaveformSource& source) : RecordStream(source.path, "WaveDump2") {
        const FileStart start = stream().peek(WaveDump2Header::kBytes + sizeof(std::uint32_t));
        if (!mayBeWaveDump2(start)) {
            fail("has no header");
        }
        const WaveDump2Header first(start.data());
        // A file of several channels has their number here. A file of one has a sample, and no sample is so tiny a
        // float.
        constexpr std::uint32_t kLeastNormalFloat = 1U << 23;
        const auto next = load<std::uint32_t>(&start[WaveDump2Header::kBytes]);
        countsChannels_ = next > 0 && (next < kLeastNormalFloat || std::isnan(std::bit_cast<float>(next)));
        channels_ = countsChannels_ ? next : 1;
        samples_ = first.samples;
        if (channels_ > calo::kMaxChannels) {
            fail(fmt::format("claims {} channels, and the limit is {}", channels_, calo::kMaxChannels));
        }
        ownTraits() = {.form = "binary", .sampleNs = static_cast<double>(first.sampleNs)};
        fixRecordBytes(headerBytes() + sampleBytes());
    }

private:
    [[nodiscard]] std::size_t headerBytes() const {
        return WaveDump2Header::kBytes + (countsChannels_ ? sizeof(std::uint32_t) : 0);
    }
    [[nodiscard]] std::uint64_t sampleBytes() const { return sizeof(float) * channels_ * samples_; }

    std::optional<RecordInfo> readRecord(const TakeSamples& take) override {
        const std::byte* at = readBytes(headerBytes());
        if (at == nullptr) {
            return std::nullopt;
        }
        const WaveDump2Header header(at);
        const std::uint32_t channels = countsChannels_ ? load<std::uint32_t>(at + WaveDump2Header::kBytes) : 1;
        if (header.samples != samples_ || channels != channels_ ||
            static_cast<double>(header.sampleNs) != traits().sampleNs) {
            fail(fmt::format("claims {} x {} samples of {} ns, but those before it have {} x {} of {} ns",
                             channels, header.samples, header.sampleNs, channels_, samples_,
                             traits().sampleNs.value_or(0)));
        }
        bool whole = claim(sampleBytes());
        for (std::uint32_t c = 0; whole && c < channels_; ++c) {
            whole = readSamples(SampleType::F32, c, samples_, take) == samples_;
        }
        return whole ? std::optional(RecordInfo{header.event, 8 * static_cast<double>(header.ticks)})
                     : std::nullopt;
    }

    bool countsChannels_ = false;
    std::uint32_t channels_ = 1;
    std::uint32_t samples_ = 0;
};

}  // namespace

bool looksLikeWaveDump2(FileStart start) {
    if (!mayBeWaveDump2(start)) {
        return false;
    }
    const WaveDump2Header first(start.data());
    const auto endsAt = [&](std::uint64_t end) {
        if (end + WaveDump2Header::kBytes > start.size()) {
            return end == start.size();
        }
        const WaveDump2Header second(&start[end]);
        return second.samples == first.samples && second.sampleNs == first.sampleNs;
    };
    const std::uint64_t channelBytes = sizeof(float) * first.samples;
    const auto channels = load<std::uint32_t>(&start[WaveDump2Header::kBytes]);
    return endsAt(WaveDump2Header::kBytes + channelBytes) ||
           (channels <= calo::kMaxChannels &&
            endsAt(WaveDump2Header::kBytes + sizeof channels + (channels * channelBytes)));
}

bool mayBeWaveDump2(FileStart start) {
    constexpr std::uint64_t kLongestSampleNs = 1U << 20;
    if (start.size() < WaveDump2Header::kBytes + sizeof(float)) {
        return false;
    }
    const WaveDump2Header first(start.data());
    return first.samples > 0 && first.sampleNs > 0 && first.sampleNs <= kLongestSampleNs;
}

std::unique_ptr<WaveformFile> openWaveDump2(const WaveformSource& source) {
    return std::make_unique<WaveDump2File>(source);
}

}  // namespace beambench::db
