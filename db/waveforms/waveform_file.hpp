#pragma once

// Files that hold plain waveforms, read as a stream of records whose samples keep the file's own values.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace beambench::db {

using Samples =
    std::variant<std::span<const std::int16_t>, std::span<const std::uint16_t>, std::span<const double>>;

/// Takes a piece of a waveform, which starts at its sample `first`. A waveform's pieces come in order and without
/// gaps, but the first need not start at sample 0. Channels have the file's own numbers, which may have gaps.
using TakeSamples = std::function<void(std::uint32_t channel, std::uint64_t first, const Samples&)>;

/// A pulse that a digitizer has measured by itself, and of which it kept no waveform.
struct ListedHit {
    std::uint32_t channel = 0;  ///< the file's own number
    float charge = NAN;         ///< what CAEN calls its energy: a charge or a height, depending on the firmware
    float shortCharge = NAN;    ///< the part of the charge that came within a short gate
    std::uint32_t flags = 0;
};

struct RecordInfo {
    std::optional<std::int64_t> trigger;
    std::optional<double> timeNs;  ///< the trigger's time stamp, from the digitizer's own zero
    std::int64_t unixNs = 0;       ///< 0 if the file has no dates
    bool isClipped = false;        ///< the digitizer says that the signal went beyond its range
    /// For a digitizer that samples unevenly: the time from each sample to the next, channel by channel. It is
    /// valid until the next record.
    std::span<const float> widthsNs;
    std::optional<ListedHit> listed;  ///< set for a record that has this in place of samples
};

struct WaveformTraits {
    std::string form;                     ///< the variant of the format, such as "text without headers"
    std::optional<double> sampleNs;       ///< the sample period; it may be known only after the first record
    std::optional<double> firstSampleNs;  ///< the time from the first record's trigger to its first sample
    std::string unit;
    bool isUnsigned = false;
    std::uint32_t adcBits = 0;  ///< 0 if the format does not tell the ADC's range
    bool hasWidths = false;     ///< its records have RecordInfo::widthsNs
    bool lacksLength = false;   ///< neither the file nor the user says where records end
    // Only tables have these two, and they are known only once the end is reached.
    std::uint64_t emptyRows = 0;                     ///< rows with a time and no sample
    std::vector<std::string> columnsWithoutSamples;  ///< columns that are blank throughout, or text
};

/// A reader of one file. It never allocates memory just because a header claims a size. Faults throw InputError.
class WaveformFile {
public:
    WaveformFile() = default;
    WaveformFile(const WaveformFile&) = delete;
    WaveformFile& operator=(const WaveformFile&) = delete;
    virtual ~WaveformFile() = default;

    /// Reads one record, and passes its samples to `take`. Returns nothing at the end; samples that `take` got in
    /// that last call belong to no whole record.
    virtual std::optional<RecordInfo> next(const TakeSamples& take) = 0;
    /// Makes `record` the next to be read, or the last if there are fewer, and returns which it is. Returns
    /// nothing if the file can only be read in order.
    virtual std::optional<std::uint64_t> seek(std::uint64_t /*record*/) { return std::nullopt; }
    /// For a file that is still being written: after the end, goes back to the first record that was not whole,
    /// and looks at the file's size again. Returns false if the format cannot be read in that way.
    virtual bool resume() { return false; }
    /// The channel's name, which becomes its label. Empty if the file's channels have only numbers.
    [[nodiscard]] virtual std::string nameOf(std::uint32_t /*channel*/) const { return ""; }
    /// The channel's unit. It differs from WaveformTraits::unit only if the channels measure different things.
    [[nodiscard]] virtual std::string unitOf(std::uint32_t /*channel*/) const { return traits_.unit; }

    [[nodiscard]] const WaveformTraits& traits() const { return traits_; }
    /// Once the end is reached, this says where the file was cut short. It is empty for a whole file.
    [[nodiscard]] const std::string& cut() const { return cut_; }
    /// Whether the only fault is a half-written last record, as a digitizer's program leaves when it is stopped.
    [[nodiscard]] bool endsInRecord() const { return endsInRecord_; }

protected:
    [[nodiscard]] WaveformTraits& ownTraits() { return traits_; }
    void setCut(std::string cut, bool endsInRecord = false) {
        cut_ = std::move(cut);
        endsInRecord_ = endsInRecord;
    }

private:
    WaveformTraits traits_;
    std::string cut_;
    bool endsInRecord_ = false;
};

struct WaveformSource {
    std::filesystem::path path;
    std::uint32_t recordSamples = 0;  ///< the record length of a file without headers; 0 if it is not known
    std::string sampleType;           ///< as calo.sample_type; empty to tell the type from the samples
    std::string dataset;              ///< as calo.dataset
};

/// A text without headers whose record length is not known is read in records of up to this many samples.
inline constexpr std::uint32_t kUnknownRecordSamples = 1U << 22;

}  // namespace beambench::db
