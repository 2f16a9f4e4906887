// The .bin files of Keysight's oscilloscopes, whose layout Rigol's have taken over. A file has a waveform for each
// channel in each segment, and each waveform has a header and one or more buffers.

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "db/waveforms/readers.hpp"
#include "db/waveforms/scope_file.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kWaveformHeaderBytes = 140;
constexpr std::size_t kBufferHeaderBytes = 12;

struct BinWaveform {
    std::string label;
    std::string unit;
    std::uint32_t segment = 0;
    std::uint32_t samples = 0;
    double sampleNs = 0;
    double firstNs = 0;
    double triggerNs = 0;
    bool isAnalogue = false;
    std::size_t sampleBytes = 0;
    std::uint64_t offset = 0;  ///< of its samples
};

class BinFile final : public ScopeFile {
public:
    BinFile(const WaveformSource& source, bool isRigol)
        : ScopeFile(source.path, isRigol ? "a Rigol .bin file" : "a Keysight .bin file"),
          isRigol_(isRigol),
          hasLongSizes_(textOf(headerAt(0, 4)).ends_with("03")) {
        at_ = hasLongSizes_ ? 16 : 12;
        const auto count = load<std::uint32_t>(headerAt(at_ - 4, 4).data());
        if (count == 0 || count > kMostWaveforms) {
            fail(fmt::format("it claims {} waveforms, and may have 1 to {}", count, kMostWaveforms));
        }
        std::vector<BinWaveform> all;
        while (all.size() < count && size() - std::min(size(), at_) >= kWaveformHeaderBytes + kBufferHeaderBytes) {
            all.push_back(readHeaders());
        }
        const bool isWhole = all.size() == count;
        leaveLogicOut(all);
        addRecords(all);
        if (!isWhole) {
            noteCut();
        }
    }

private:
    /// Reads the headers of the waveform at `at_`, and moves on to the next.
    BinWaveform readHeaders() {
        constexpr std::uint32_t kVolts = 1;
        constexpr std::uint32_t kSeconds = 2;
        constexpr std::uint32_t kAmperes = 4;
        const std::vector<std::byte> bytes = headerAt(at_, kWaveformHeaderBytes);
        const wire::HeaderFields header{bytes};
        const auto headerBytes = header.at<std::uint32_t>(0);
        const auto yUnit = header.at<std::uint32_t>(52);
        // Rigol gives the time from the first sample to the trigger, and Keysight the reverse.
        BinWaveform own{.label = header.text(112, 16),
                        .unit = yUnit == kVolts ? "V" : (yUnit == kAmperes ? "A" : ""),
                        .segment = header.at<std::uint32_t>(136),
                        .samples = header.at<std::uint32_t>(12),
                        .sampleNs = wire::withDigitsOfFloat(1e9 * header.at<double>(32)),
                        .firstNs = (isRigol_ ? -1e9 : 1e9) * header.at<double>(40),
                        .triggerNs = 1e9 * header.at<double>(128)};
        if (isRigol_ && headerBytes == kWaveformHeaderBytes + 4 && own.sampleNs == 1e-3) {
            fail(
                "its oscilloscope's firmware wrote neither the true sample period nor volts. Update that, or save "
                "the waveforms as CSV");
        }
        if (headerBytes < kWaveformHeaderBytes || own.samples == 0 || !(own.sampleNs > 0) ||
            !std::isfinite(own.sampleNs + own.firstNs) || !(std::abs(own.triggerNs) < kLongestNs)) {
            fail(fmt::format("the header at byte {} is damaged", at_));
        }
        if (const auto xUnit = header.at<std::uint32_t>(48); xUnit != kSeconds && xUnit != 0) {
            fail(fmt::format("the waveform at byte {} is none against time", at_));
        }
        if (header.at<std::uint32_t>(8) != 1) {
            fail(fmt::format("the waveform at byte {} has several values for each time, as in peak-detect mode",
                             at_));
        }
        at_ += headerBytes;
        readBuffer(own);
        return own;
    }

    void readBuffer(BinWaveform& own) {
        constexpr std::uint16_t kPlainFloats = 1;
        const std::vector<std::byte> bytes = headerAt(at_, kBufferHeaderBytes + (hasLongSizes_ ? 4 : 0));
        const wire::HeaderFields buffer{bytes};
        const std::uint64_t length = hasLongSizes_ ? buffer.at<std::uint64_t>(8) : buffer.at<std::uint32_t>(8);
        own.isAnalogue = buffer.at<std::uint16_t>(4) == kPlainFloats;
        own.sampleBytes = buffer.at<std::uint16_t>(6);
        if (buffer.at<std::uint32_t>(0) < bytes.size() ||
            (own.sampleBytes != 1 && own.sampleBytes != sizeof(float)) || length / own.sampleBytes < own.samples) {
            fail(fmt::format("the header at byte {} is damaged", at_));
        }
        own.offset = at_ + buffer.at<std::uint32_t>(0);
        at_ = own.offset + std::min(length, size());
    }

    /// Logic inputs are read only if the file has nothing else.
    void leaveLogicOut(std::vector<BinWaveform>& all) {
        if (std::ranges::none_of(all, &BinWaveform::isAnalogue)) {
            return;
        }
        std::vector<std::string>& leftOut = ownTraits().columnsWithoutSamples;
        for (const BinWaveform& own : all) {
            if (!own.isAnalogue && std::ranges::count(leftOut, own.label) == 0 && leftOut.size() < kMostNamed) {
                leftOut.push_back(own.label);
            }
        }
        std::erase_if(all, [](const BinWaveform& own) { return !own.isAnalogue; });
    }

    void addRecords(std::span<const BinWaveform> all) {
        std::map<std::uint32_t, Record> records;
        // Some models leave the labels empty, so a channel is the n-th waveform of its label in a segment.
        std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> channels;
        std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> seen;
        for (const BinWaveform& own : all) {
            if (own.sampleNs != all.front().sampleNs) {
                fail(fmt::format("its waveforms have different sample periods, {} and {} ns: save them apart",
                                 all.front().sampleNs, own.sampleNs));
            }
            const auto [channel, isNew] = channels.try_emplace({own.label, seen[{own.label, own.segment}]++});
            if (isNew) {
                const bool isNumber = wire::parseNumber<unsigned>(own.label).has_value();
                channel->second = addChannel({isNumber ? "channel " + own.label : own.label,
                                              own.sampleBytes == 1 ? "" : own.unit,
                                              own.sampleBytes == 1 ? Code::U8 : Code::F32});
            }
            Record& record = records[own.segment];
            record.info.timeNs = own.triggerNs;
            record.waveforms.push_back({channel->second, own.offset, own.samples});
        }
        for (auto& [segment, record] : records) {
            if (record.waveforms.size() < channels.size()) {
                noteCut();
                break;
            }
            record.info.timeNs = records.size() > 1 ? record.info.timeNs : std::nullopt;
            if (!addRecord(std::move(record))) {
                break;
            }
        }
        if (!all.empty()) {
            ownTraits().form = records.size() > 1 ? "segments" : "one segment";
            ownTraits().sampleNs = all.front().sampleNs;
            ownTraits().firstSampleNs = all.front().firstNs;
            ownTraits().isUnsigned = all.front().sampleBytes == 1;
        }
    }

    static constexpr std::size_t kMostNamed = 32;

    bool isRigol_;
    bool hasLongSizes_;
    std::uint64_t at_ = 0;
};

bool startsWithVersionOf(FileStart start, std::string_view maker) {
    const std::string_view text = textOf(start);
    return text.starts_with(maker) && text.size() >= 16 &&
           std::ranges::count(std::array<std::string_view, 4>{"01", "02", "03", "10"}, text.substr(2, 2)) != 0 &&
           text.substr(4, 12).find('\0') != std::string_view::npos;
}

}  // namespace

bool looksLikeKeysightBin(FileStart start) {
    return startsWithVersionOf(start, "AG");
}

bool looksLikeRigolBin(FileStart start) {
    return startsWithVersionOf(start, "RG");
}

std::unique_ptr<WaveformFile> openScopeBin(const WaveformSource& source) {
    return std::make_unique<BinFile>(source, looksLikeRigolBin(InputStream(source.path).peek(16)));
}

}  // namespace beambench::db
