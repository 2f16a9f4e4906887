#pragma once

#include <vector>

#include "db/io/bytes.hpp"
#include "db/io/input_stream.hpp"
#include "db/waveforms/sample_type.hpp"

namespace beambench::db {

/// What the binary formats share: little-endian records, end to end, compressed or not.
class RecordStream : public WaveformFile {
public:
    std::optional<RecordInfo> next(const TakeSamples& take) final;
    std::optional<std::uint64_t> seek(std::uint64_t record) final;
    bool resume() final;

protected:
    /// `name` is the format's name, for messages.
    RecordStream(const std::filesystem::path& path, std::string_view name) : stream_(path), name_(name) {}

    /// Reads one record. Returns nothing if the file ends within it.
    virtual std::optional<RecordInfo> readRecord(const TakeSamples& take) = 0;

    /// Declares that all records from the stream's position on have this size, which allows seeking.
    void fixRecordBytes(std::uint64_t bytes);
    /// Returns the next bytes, which are valid until the next call. Null if the file ends first.
    const std::byte* readBytes(std::size_t count);
    /// Passes up to `count` samples to `take`, and returns how many the file had.
    std::uint64_t readSamples(SampleType type, std::uint32_t channel, std::uint64_t count,
                              const TakeSamples& take);
    /// Notes that the record has so many more bytes, and returns whether the file may hold them.
    bool claim(std::uint64_t bytes);
    /// Throws InputError, with the record's number and place in front of the cause.
    [[noreturn]] void fail(std::string_view cause) const;

    [[nodiscard]] InputStream& stream() { return stream_; }
    [[nodiscard]] bool isFirstRecord() const { return record_ == 0; }

private:
    InputStream stream_;
    std::string_view name_;
    std::uint64_t record_ = 0;
    std::uint64_t offset_ = 0;  ///< where the current record starts
    bool hasEnded_ = false;
    std::uint64_t claimed_ = 0;  ///< the current record's size, once its header is read
    /// The longest record so far, in bytes. A record that claims far more is damaged, and not merely cut short.
    std::uint64_t longest_ = 0;
    std::uint64_t firstOffset_ = 0;
    std::uint64_t recordBytes_ = 0;
    std::vector<std::byte> bytes_;
    std::vector<std::uint16_t> counts_;
    std::vector<double> reals_;
};

}  // namespace beambench::db
