#include "db/waveforms/scope_file.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "beambench/calo.hpp"

namespace beambench::db {
namespace {

/// Returns whether a code is at an end of its range. Codes of 8 bits in the high byte of 16 end at 0x7F00.
template <class Code>
bool decodeSamples(std::span<const std::byte> bytes, bool swapped, double gain, double zero,
                   std::span<double> values) {
    bool isClipped = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const auto code = load<Code>(&bytes[i * sizeof(Code)], swapped);
        values[i] = zero + (gain * static_cast<double>(code));
        if constexpr (std::is_same_v<Code, std::int16_t>) {
            isClipped = isClipped || code >= 0x7F00 || code == INT16_MIN;
        } else if constexpr (std::is_same_v<Code, std::int8_t>) {
            isClipped = isClipped || code == INT8_MAX || code == INT8_MIN;
        }
    }
    return isClipped;
}

}  // namespace

ScopeFile::ScopeFile(const std::filesystem::path& path, std::string_view name) : stream_(path), name_(name) {
    if (stream_.isCompressed()) {
        fail("it is compressed: unpack it first");
    }
}

std::size_t ScopeFile::sizeOf(Code code) {
    return std::array<std::size_t, 7>{1, 1, 2, 4, 4, 4, 8}.at(static_cast<std::size_t>(code));
}

std::vector<std::byte> ScopeFile::bytesAt(std::uint64_t offset, std::size_t count) const {
    std::vector<std::byte> bytes(std::min<std::uint64_t>(count, size() - std::min(offset, size())));
    bytes.resize(bytes.empty() ? 0 : stream_.file().readAt(offset, bytes));
    return bytes;
}

std::vector<std::byte> ScopeFile::headerAt(std::uint64_t offset, std::size_t count) const {
    std::vector<std::byte> bytes = bytesAt(offset, count);
    if (bytes.size() < count) {
        fail(fmt::format("it ends in its header, at byte {}", size()));
    }
    return bytes;
}

void ScopeFile::fail(std::string_view cause) const {
    stream_.file().fail(fmt::format("is {}, but {}", name_, cause));
}

std::uint32_t ScopeFile::addChannel(Channel channel) {
    if (channels_.size() == calo::kMaxChannels) {
        fail(fmt::format("it has more than the limit of {} channels", calo::kMaxChannels));
    }
    if (!std::isfinite(channel.gain + channel.zero)) {
        fail("its vertical scale is no number");
    }
    ownTraits().unit = channels_.empty() || channel.unit == traits().unit ? channel.unit : "";
    channels_.push_back(std::move(channel));
    return static_cast<std::uint32_t>(channels_.size() - 1);
}

bool ScopeFile::addRecord(Record record) {
    if (records_.size() == kMostWaveforms) {
        fail(fmt::format("it has more than the limit of {} segments", kMostWaveforms));
    }
    for (const Waveform& own : record.waveforms) {
        if (own.offset > size() || own.samples > (size() - own.offset) / sizeOf(channels_.at(own.channel).code)) {
            noteCut();
            return false;
        }
    }
    records_.push_back(std::move(record));
    return true;
}

void ScopeFile::noteCut() {
    if (records_.empty()) {
        fail(fmt::format("it ends at byte {}, before the end of its first record", size()));
    }
    setCut(fmt::format("at byte {}, record {} is cut short", size(), records_.size()));
}

bool ScopeFile::readWaveform(const Waveform& waveform, const TakeSamples& take) {
    constexpr std::uint64_t kPieceSamples = 32768;
    constexpr std::array kDecoders{decodeSamples<std::int8_t>,   decodeSamples<std::uint8_t>,
                                   decodeSamples<std::int16_t>,  decodeSamples<std::int32_t>,
                                   decodeSamples<std::uint32_t>, decodeSamples<float>,
                                   decodeSamples<double>};
    const Channel& channel = channels_.at(waveform.channel);
    bool isClipped = false;
    stream_.file().seek(waveform.offset);
    for (std::uint64_t first = 0; first < waveform.samples; first += kPieceSamples) {
        values_.resize(std::min(kPieceSamples, waveform.samples - first));
        bytes_.resize(values_.size() * sizeOf(channel.code));
        if (stream_.file().read(bytes_) != bytes_.size()) {
            fail("it has become shorter while it was read");
        }
        isClipped |= kDecoders.at(static_cast<std::size_t>(channel.code))(bytes_, channel.isBigEndian,
                                                                          channel.gain, channel.zero, values_);
        take(waveform.channel, first, values_);
    }
    return isClipped;
}

std::optional<RecordInfo> ScopeFile::next(const TakeSamples& take) {
    if (next_ == records_.size()) {
        return std::nullopt;
    }
    const Record& record = records_[next_++];
    RecordInfo info = record.info;
    for (const Waveform& waveform : record.waveforms) {
        info.isClipped |= readWaveform(waveform, take);
    }
    return info;
}

std::optional<std::uint64_t> ScopeFile::seek(std::uint64_t record) {
    return next_ = std::min<std::uint64_t>(record, records_.size() - 1);
}

}  // namespace beambench::db
