#pragma once

#include "db/waveforms/scaling.hpp"

namespace beambench::db {

/// Gives a file's records as the engine takes them: int16, with the same channels and length in each. The file is
/// read through once to find the channels, the length and the scale. Faults throw InputError.
class FillReader {
public:
    struct Request {
        WaveformSource source;
        std::uint64_t mostFills = UINT64_MAX;
        /// A short waveform is padded with the mean of its first so many samples.
        std::uint32_t pedestalSamples = 1;
        std::function<bool()> isCancelled;
    };

    struct Record {
        std::uint64_t number = 0;
        RecordInfo info;
        std::optional<std::uint32_t> onlyChannel;  ///< set if the record has only this channel
    };

    explicit FillReader(Request request);

    /// A summary of all the fills that will be read.
    [[nodiscard]] const WaveformContent& content() const { return content_; }
    [[nodiscard]] const SampleScale& scale() const { return scale_; }
    [[nodiscard]] std::size_t fillSamples() const { return content_.channels.size() * content_.samples; }
    [[nodiscard]] const std::string& cut() const { return file_->cut(); }
    [[nodiscard]] bool endsInRecord() const { return file_->endsInRecord(); }

    /// Writes the next record into `fill`, channel by channel. Returns nothing at the end.
    std::optional<Record> next(std::span<std::int16_t> fill);
    /// Goes back to the first record, and from then on pads with the mean of that many samples.
    void rewind(std::uint32_t pedestalSamples);
    /// As WaveformFile::seek.
    std::optional<std::uint64_t> seek(std::uint64_t fill);

private:
    void store(const Samples& samples, std::span<std::int16_t> to) const;
    /// Puts the pedestal in front of a waveform that starts late.
    void fillUpStart(std::span<std::int16_t> waveform, std::size_t start) const;
    [[noreturn]] void fail(std::string_view cause) const;

    Request request_;
    std::unique_ptr<WaveformFile> file_;
    WaveformContent content_;
    SampleScale scale_;
    std::vector<std::uint32_t> channels_;  ///< the file's own channel numbers, in rising order
    std::map<std::uint32_t, std::uint64_t> lengths_;
    std::uint64_t next_ = 0;
};

}  // namespace beambench::db
