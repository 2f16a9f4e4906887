#pragma once

// Files that hold plain waveforms, as a stream of records in the files' own numbers.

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

/// Takes a piece of a waveform, which starts at its sample `first`. A waveform's pieces come in order, and
/// without gaps; only the first may start late. Channels have the file's own numbers, which need not be dense.
using TakeSamples = std::function<void(std::uint32_t channel, std::uint64_t first, const Samples&)>;

struct RecordInfo {
    std::optional<std::int64_t> trigger;
    std::optional<double> timeNs;  ///< the trigger's time stamp, from the digitizer's own zero
    std::int64_t unixNs = 0;       ///< 0 if the file has no dates
    bool isClipped = false;        ///< the digitizer says so
    /// For a digitizer that samples unevenly: the time from each sample to the next, channel by channel. It is
    /// valid until the next record.
    std::span<const float> widthsNs;
};

struct WaveformTraits {
    std::string form;                ///< such as "text without headers"
    std::optional<double> sampleNs;  ///< may be known only after the first record
    std::string unit;
    bool isUnsigned = false;
    std::uint32_t adcBits = 0;  ///< 0 if the format does not tell the ADC's range
    bool hasWidths = false;     ///< its records have RecordInfo::widthsNs
    bool lacksLength = false;   ///< it does not say where records end, and nor was it told
    // Of a table, and known only after its end.
    std::uint64_t emptyRows = 0;                     ///< those with a time and no sample
    std::vector<std::string> columnsWithoutSamples;  ///< blank throughout, or text
};

/// No memory is taken for what a header claims. Faults throw InputError.
class WaveformFile {
public:
    WaveformFile() = default;
    WaveformFile(const WaveformFile&) = delete;
    WaveformFile& operator=(const WaveformFile&) = delete;
    virtual ~WaveformFile() = default;

    /// Nothing at the end; what `take` was given in that call belongs to no whole record.
    virtual std::optional<RecordInfo> next(const TakeSamples& take) = 0;
    /// Makes that record the next, or the last if there are fewer, and returns which it is. Nothing if the file
    /// can only be read in order.
    virtual std::optional<std::uint64_t> seek(std::uint64_t /*record*/) { return std::nullopt; }
    /// Empty if its channels have only numbers.
    [[nodiscard]] virtual std::string nameOf(std::uint32_t /*channel*/) const { return ""; }
    /// It differs from WaveformTraits::unit in a file whose channels measure different things.
    [[nodiscard]] virtual std::string unitOf(std::uint32_t /*channel*/) const { return traits_.unit; }

    [[nodiscard]] const WaveformTraits& traits() const { return traits_; }
    /// After the end: where the file ends early. Empty if it is whole.
    [[nodiscard]] const std::string& cut() const { return cut_; }
    /// The only fault is a half-written last record, as a digitizer's program leaves when it is stopped.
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
    std::uint32_t recordSamples = 0;  ///< for files without headers; 0 if it is not known
    std::string sampleType;           ///< as calo.sample_type; empty if the samples are to show it
};

/// A text without headers whose record length is not known is taken in records of up to so many samples.
inline constexpr std::uint32_t kUnknownRecordSamples = 1U << 22;

}  // namespace beambench::db
