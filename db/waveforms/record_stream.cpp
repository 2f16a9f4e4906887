#include "db/waveforms/record_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace beambench::db {

std::optional<RecordInfo> RecordStream::next(const TakeSamples& take) {
    if (!cut().empty()) {
        return std::nullopt;
    }
    offset_ = stream_.position();
    claimed_ = 0;
    hasEnded_ = true;
    if (stream_.peek(1).empty()) {
        setCut(stream_.fault().empty() ? "" : fmt::format("{}, {}", stream_.place(offset_), stream_.fault()));
        return std::nullopt;
    }
    if (const std::optional<RecordInfo> info = readRecord(take)) {
        ++record_;
        hasEnded_ = false;
        longest_ = std::max(longest_, stream_.position() - offset_);
        return info;
    }
    const std::uint64_t held = (stream_.isCompressed() ? stream_.position() : stream_.file().size()) - offset_;
    std::string cause = claimed_ > held ? fmt::format("claims {} bytes, and the file has {} more", claimed_, held)
                                        : "is cut short";
    cause += stream_.fault().empty() ? "" : ": " + stream_.fault();
    if (record_ == 0) {
        stream_.file().fail(fmt::format("starts like a file of {}, but its first record {}", name_, cause));
    }
    setCut(fmt::format("{}, record {} {}", stream_.place(offset_), record_, cause),
           stream_.fault().empty() && (claimed_ <= held || claimed_ <= 2 * longest_));
    return std::nullopt;
}

std::optional<std::uint64_t> RecordStream::seek(std::uint64_t record) {
    if (recordBytes_ == 0 || stream_.isCompressed()) {
        return std::nullopt;
    }
    const std::uint64_t whole = (stream_.file().size() - firstOffset_) / recordBytes_;
    record_ = std::min(record, std::max<std::uint64_t>(whole, 1) - 1);
    stream_.seek(firstOffset_ + (record_ * recordBytes_));
    setCut("");
    hasEnded_ = false;
    return record_;
}

bool RecordStream::resume() {
    if (stream_.isCompressed()) {
        return false;
    }
    stream_.file().renewSize();
    stream_.seek(std::exchange(hasEnded_, false) ? offset_ : stream_.position());
    setCut("");
    return true;
}

void RecordStream::fixRecordBytes(std::uint64_t bytes) {
    firstOffset_ = stream_.position();
    recordBytes_ = bytes;
}

const std::byte* RecordStream::readBytes(std::size_t count) {
    bytes_.resize(count);
    return stream_.read(bytes_) == count ? bytes_.data() : nullptr;
}

std::uint64_t RecordStream::readSamples(SampleType type, std::uint32_t channel, std::uint64_t count,
                                        const TakeSamples& take) {
    constexpr std::uint64_t kPieceSamples = 32768;
    std::uint64_t done = 0;
    for (bool more = true; more && done < count;) {
        const std::size_t wanted = std::min(count - done, kPieceSamples);
        std::size_t got = 0;
        if (type == SampleType::U16 || type == SampleType::I16) {
            counts_.resize(wanted);
            got = stream_.read(std::as_writable_bytes(std::span(counts_))) / sizeof(std::uint16_t);
            take(channel, done,
                 type == SampleType::U16 ? Samples(std::span<const std::uint16_t>(counts_).first(got))
                                         : std::span(reinterpret_cast<const std::int16_t*>(counts_.data()), got));
        } else {
            const std::size_t size = sizeOf(type);
            bytes_.resize(wanted * size);
            got = stream_.read(bytes_) / size;
            reals_.resize(got);
            for (std::size_t i = 0; i < got; ++i) {
                reals_[i] = loadSample(&bytes_[i * size], type);
            }
            take(channel, done, reals_);
        }
        done += got;
        more = got == wanted;
    }
    return done;
}

bool RecordStream::claim(std::uint64_t bytes) {
    claimed_ = stream_.position() - offset_ + bytes;
    return stream_.mayHold(bytes);
}

void RecordStream::fail(std::string_view cause) const {
    stream_.file().fail(fmt::format("{}, record {} {}", stream_.place(offset_), record_, cause));
}

}  // namespace beambench::db
