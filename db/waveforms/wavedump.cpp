// CAEN WaveDump's binary files with headers. Each is of one channel, unless several were joined.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "db/waveforms/record_stream.hpp"
#include "db/waveforms/time_tags.hpp"

namespace beambench::db {
namespace {

struct WaveDumpHeader {
    std::uint32_t bytes;  ///< the record's size, including this header
    std::uint32_t board;
    std::uint32_t pattern;
    std::uint32_t channel;
    std::uint32_t event;
    std::uint32_t timeTag;
};

constexpr std::uint32_t kMaxChannel = 63;
constexpr std::uint32_t kMaxBoard = 31;

/// Returns a header of zeros if `offset` is past the end.
WaveDumpHeader headerAt(FileStart start, std::size_t offset) {
    return offset + sizeof(WaveDumpHeader) <= start.size() ? load<WaveDumpHeader>(&start[offset])
                                                           : WaveDumpHeader{};
}

/// The samples of the records that `start` holds, end to end.
std::vector<std::byte> samplesOfRecords(FileStart start, std::size_t recordBytes, std::size_t headerBytes) {
    std::vector<std::byte> samples;
    for (std::size_t at = 0; recordBytes > headerBytes && at + headerBytes < start.size(); at += recordBytes) {
        const FileStart own = start.subspan(at, std::min(recordBytes, start.size() - at)).subspan(headerBytes);
        samples.insert(samples.end(), own.begin(), own.end());
    }
    return samples;
}

/// If the records are an x742's, returns the size of their header. An x742 writes floats, in one of four record
/// lengths. Later versions add the DC offset and the start cell to the header.
std::optional<std::size_t> x742HeaderBytes(FileStart start, std::size_t recordBytes,
                                           std::optional<SampleType> given) {
    for (const std::size_t headerBytes : {sizeof(WaveDumpHeader), sizeof(WaveDumpHeader) + 8}) {
        for (const std::size_t cells : {1024U, 520U, 256U, 136U}) {
            if (recordBytes != headerBytes + (cells * sizeof(float))) {
                continue;
            }
            const std::vector<std::byte> samples = samplesOfRecords(start, recordBytes, headerBytes);
            if (given ? given == SampleType::F32
                      : !areBytes(samples) &&
                            roughness(samples, SampleType::F32) < roughness(samples, SampleType::U16)) {
                return headerBytes;
            }
        }
    }
    return std::nullopt;
}

class WaveDumpFile final : public RecordStream {
public:
    explicit WaveDumpFile(const WaveformSource& source) : RecordStream(source.path, "WaveDump") {
        const FileStart start = stream().peek(kFileStartBytes);
        const std::optional<SampleType> given = givenType(source);
        bytes_ = headerAt(start, 0).bytes;
        if (const std::optional<std::size_t> headerBytes = x742HeaderBytes(start, bytes_, given)) {
            headerBytes_ = *headerBytes;
            type_ = SampleType::F32;
            ownTraits() = {.form = "binary of an x742", .isUnsigned = true, .adcBits = 12};
        } else if (given ? given == SampleType::U8
                         : bytes_ % 2 != 0 || areBytes(samplesOfRecords(start, bytes_, headerBytes_))) {
            type_ = SampleType::U8;
            ownTraits() = {.form = "binary of 8 bits", .isUnsigned = true, .adcBits = 8};
        } else {
            ownTraits() = {.form = "binary", .isUnsigned = true};
        }
        fixRecordBytes(bytes_);
    }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override {
        return fmt::format("channel {}", channel);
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
        if (header.channel > kMaxChannel) {
            fail(fmt::format("is damaged: it claims channel {}", header.channel));
        }
        if (!claim(bytes_ - std::min<std::size_t>(bytes_, headerBytes_))) {
            return std::nullopt;
        }
        if (bytes_ <= headerBytes_ || bytes_ % sizeOf(type_) != 0) {
            fail(fmt::format("claims {} bytes, which is not the size of a header plus whole samples", bytes_));
        }
        if (isFirstRecord()) {
            tags_.clear();
        }
        const RecordInfo info{header.event, tags_[header.channel].nsOf(header.timeTag, type_ == SampleType::F32)};
        const std::uint64_t samples = (bytes_ - headerBytes_) / sizeOf(type_);
        return readSamples(type_, header.channel, samples, take) == samples ? std::optional(info) : std::nullopt;
    }

    std::uint32_t bytes_ = 0;
    std::size_t headerBytes_ = sizeof(WaveDumpHeader);
    SampleType type_ = SampleType::U16;
    std::map<std::uint32_t, TimeTags> tags_;  ///< the key is the channel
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

}  // namespace beambench::db
