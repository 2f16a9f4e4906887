// Binary samples of one channel and nothing else, as WaveDump writes them when it is told to leave its headers
// out.

#include <fmt/core.h>

#include "db/waveforms/record_stream.hpp"

namespace beambench::db {

namespace {

/// Whether the samples are signed. Read with the wrong sign, a waveform leaps across the whole range: where it
/// passes 0 if it is signed, and where it passes mid-range if it is not. The whole file is read, since that may
/// first happen at its end. Returns nothing if samples lie in the upper half and never pass either point.
template <class Unsigned>
std::optional<bool> areSigned(const std::filesystem::path& path) {
    constexpr int kHalf = 1 << ((8 * sizeof(Unsigned)) - 1);
    InputStream stream(path);
    std::vector<Unsigned> piece(std::size_t{1} << 16);
    std::uint64_t acrossZero = 0;
    std::uint64_t acrossMiddle = 0;
    int before = -1;
    while (const std::size_t bytes = stream.read(std::as_writable_bytes(std::span(piece)))) {
        for (const int sample : std::span(piece).first(bytes / sizeof(Unsigned))) {
            if (before >= 0 && (sample < kHalf) != (before < kHalf)) {
                ++(std::abs(sample - before) > kHalf ? acrossZero : acrossMiddle);
            }
            before = sample;
        }
    }
    if (acrossZero > 4 * acrossMiddle) {
        return true;
    }
    const bool allLow = acrossZero + acrossMiddle == 0 && before < kHalf;
    return allLow || acrossMiddle > 4 * acrossZero ? std::optional(false) : std::nullopt;
}

class BareSamples final : public RecordStream {
public:
    explicit BareSamples(const WaveformSource& source)
        : RecordStream(source.path, "samples without headers"), samples_(source.recordSamples) {
        if (samples_ == 0) {
            stream().file().fail(
                "has no headers, and may be samples alone, which do not say where a record ends: give "
                "calo.record_samples");
        }
        const std::optional<SampleType> given = givenType(source);
        type_ = given ? *given : shownType();
        using enum SampleType;
        ownTraits() = {.form = fmt::format("{} without headers", sampleTypeName(type_)),
                       .isUnsigned = type_ == U8 || type_ == U16 || type_ == U16Big || type_ == U32,
                       .adcBits = sizeOf(type_) == 1 ? 8U : 0U};
        fixRecordBytes(samples_ * sizeOf(type_));
    }

private:
    SampleType shownType() {
        const InputFile& file = stream().file();
        const std::optional<SampleType> type = smoothestType(stream().peek(kFileStartBytes));
        if (!type) {
            file.fail(
                "is in no format that beambench reads, and its bytes are not clearly samples of any one type. If "
                "they are samples, give calo.sample_type: " +
                sampleTypeNames());
        }
        if (sizeOf(*type) > sizeof(std::uint16_t)) {
            return *type;
        }
        const bool narrow = type == SampleType::U8;
        const SampleType withSign = narrow ? SampleType::I8 : SampleType::I16;
        const std::optional<bool> isSigned =
            narrow ? areSigned<std::uint8_t>(file.path()) : areSigned<std::uint16_t>(file.path());
        if (!isSigned) {
            file.fail(
                fmt::format("its samples may be negative, or in the upper half of an unsigned range: give "
                            "calo.sample_type, {} or {}",
                            sampleTypeName(withSign), sampleTypeName(*type)));
        }
        return *isSigned ? withSign : *type;
    }

    std::optional<RecordInfo> readRecord(const TakeSamples& take) override {
        const bool whole = claim(samples_ * sizeOf(type_)) && readSamples(type_, 0, samples_, take) == samples_;
        return whole ? std::optional(RecordInfo{}) : std::nullopt;
    }

    std::uint64_t samples_;
    SampleType type_ = SampleType::U16;
};

}  // namespace

std::unique_ptr<WaveformFile> openBareSamples(const WaveformSource& source) {
    return std::make_unique<BareSamples>(source);
}

}  // namespace beambench::db
