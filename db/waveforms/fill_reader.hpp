#pragma once

#include "db/waveforms/scaling.hpp"

namespace beambench::db {

/// Gives a file's records as the engine takes them: int16, with the same channels and length in each. The file is
/// read through once to find the channels, the length and the scale. A list of hits has records of no samples.
/// Faults throw InputError.
class FillReader {
public:
    struct Request {
        WaveformSource source;
        std::uint64_t mostFills = UINT64_MAX;
        /// A short waveform is padded with the mean of its first so many samples.
        std::uint32_t pedestalSamples = 1;
        std::function<bool()> isCancelled;
        /// The file is still being written. Then only its first records are looked at beforehand.
        bool isGrowing = false;
        /// For a growing file: the channels to give, by the file's numbers. If empty, those of its first records.
        std::vector<std::uint32_t> channels;
        /// For waveforms that are in no file. The source's path is then only a name for messages.
        std::function<std::unique_ptr<WaveformFile>()> open;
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

    /// For a growing file: lets next() go on with what was written since it came to the end.
    void resume();
    /// For a growing file that was begun again: opens the new one, and keeps the channels and the scale.
    void reopen();
    /// How many records of a growing file were left out, because they have a new channel or too many samples.
    [[nodiscard]] std::uint64_t misfits() const { return misfits_; }

private:
    [[nodiscard]] std::unique_ptr<WaveformFile> openFile() const;
    void prepareForGrowth();
    std::optional<Record> nextHit();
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
    std::uint64_t misfits_ = 0;
};

}  // namespace beambench::db
