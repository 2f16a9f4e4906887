// The .trc files of LeCroy's oscilloscopes. Each has one channel, with one segment or a sequence of them.

#include <fmt/core.h>

#include <cmath>

#include "db/waveforms/readers.hpp"
#include "db/waveforms/scope_file.hpp"
#include "drivers/wire/number.hpp"
#include "drivers/wire/wavedesc.hpp"

namespace beambench::db {
namespace {

using wire::WaveDesc;

/// The descriptor may come after the start of the oscilloscope's reply, such as "C1:WF ALL,#9000004506".
constexpr std::size_t kLongestPrefix = 64;

std::size_t descriptorIn(FileStart start) {
    return textOf(start).substr(0, kLongestPrefix + WaveDesc::kMark.size()).find(WaveDesc::kMark);
}

class TrcFile final : public ScopeFile {
public:
    explicit TrcFile(const WaveformSource& source) : ScopeFile(source.path, "a LeCroy .trc file") {
        const std::size_t start = descriptorIn(bytesAt(0, kLongestPrefix + WaveDesc::kMark.size()));
        WaveDesc own;
        try {
            own = WaveDesc::parse(bytesAt(start, WaveDesc::kBytes));
        } catch (const InputError& error) {
            fail(error.what());
        }
        ownTraits() = {.form = own.segments > 1 ? "a sequence" : "one segment",
                       .sampleNs = wire::withDigitsOfFloat(own.sampleSeconds * 1e9),
                       .firstSampleNs = own.firstSeconds * 1e9};
        addChannel({own.input != 0 ? fmt::format("C{}", own.input) : "", own.unit,
                    own.sampleBytes == 1 ? Code::I8 : Code::I16, own.isBigEndian, own.gain, -own.offset});
        for (std::uint64_t segment = 0; segment < own.segments; ++segment) {
            RecordInfo info{.unixNs = own.unixNs};
            if (own.timesAt != 0) {
                const auto times =
                    headerAt(start + own.timesAt + (segment * WaveDesc::kSegmentTimeBytes), sizeof(double));
                const double ns = 1e9 * load<double>(times.data(), own.isBigEndian);
                if (!(std::abs(ns) < kLongestNs)) {
                    fail(fmt::format("the trigger time of segment {} is damaged", segment));
                }
                info.timeNs = ns;
                info.unixNs += own.unixNs != 0 ? std::llround(ns) : 0;
            }
            if (!addRecord(
                    {info,
                     {{0, start + own.samplesAt + (segment * own.samples * own.sampleBytes), own.samples}}})) {
                break;
            }
        }
    }
};

}  // namespace

bool looksLikeTrc(FileStart start) {
    const std::size_t at = descriptorIn(start);
    return at != std::string_view::npos && textOf(start).substr(at + WaveDesc::kMark.size()).starts_with('\0');
}

std::unique_ptr<WaveformFile> openTrc(const WaveformSource& source) {
    return std::make_unique<TrcFile>(source);
}

}  // namespace beambench::db
