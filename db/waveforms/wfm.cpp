// The .wfm files of Tektronix's oscilloscopes. Each has one channel, with one frame or, from FastFrame, several.

#include <fmt/core.h>

#include <cmath>

#include "db/waveforms/readers.hpp"
#include "db/waveforms/scope_file.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr std::string_view kWfmMark = ":WFM#00";

/// Where a version has the descriptions of the vertical and the horizontal axis, and the first frame's time.
struct WfmLayout {
    std::size_t vertical;
    std::size_t horizontal;
    std::size_t frameTime;
};

constexpr std::array<WfmLayout, 3> kWfmLayouts{{{166, 478, 766}, {168, 480, 768}, {168, 488, 784}}};
// The first frame's time and curve are followed by the times of all other frames.
constexpr std::size_t kFrameTimeBytes = 24;
constexpr std::size_t kCurveBytes = 30;

class WfmFile final : public ScopeFile {
public:
    explicit WfmFile(const WaveformSource& source) : ScopeFile(source.path, "a Tektronix .wfm file") {
        const std::vector<std::byte> start = headerAt(0, 2 + kWfmMark.size() + 1);
        const auto version = static_cast<std::size_t>(textOf(start).back() - '1');
        if (version >= kWfmLayouts.size()) {
            fail("its version is none of 1, 2 and 3");
        }
        const WfmLayout& layout = kWfmLayouts.at(version);
        const std::vector<std::byte> bytes = headerAt(0, layout.frameTime + kFrameTimeBytes + kCurveBytes);
        const wire::HeaderFields header{bytes, start[0] == std::byte{0xF0}};
        requireWaveform(header, layout);
        const Code code = codeOf(header.at<std::uint32_t>(layout.vertical + 72), header.at<std::uint8_t>(15));
        ownTraits() = {.form = header.at<std::uint32_t>(72) > 0 ? "FastFrame" : "one frame",
                       .sampleNs = wire::withDigitsOfFloat(1e9 * header.at<double>(layout.horizontal)),
                       .firstSampleNs = 1e9 * header.at<double>(layout.horizontal + 8)};
        addChannel({header.text(40, 32), header.text(layout.vertical + 20, 20), code, header.isBigEndian,
                    header.at<double>(layout.vertical), header.at<double>(layout.vertical + 8)});
        addFrames(header, layout, sizeOf(code));
    }

private:
    void requireWaveform(const wire::HeaderFields& header, const WfmLayout& layout) const {
        constexpr std::uint32_t kVector = 2;
        constexpr std::size_t kTrailerBytes = 1024;
        const std::string across = header.text(layout.horizontal + 20, 20);
        // Only the notes at the file's end tell that its samples are pairs.
        const bool hasPairs =
            textOf(bytesAt(size() - std::min<std::uint64_t>(size(), kTrailerBytes), kTrailerBytes))
                .find("IQ_centerFrequency") != std::string_view::npos;
        if (header.at<std::uint32_t>(122) != kVector || header.at<std::uint32_t>(layout.vertical + 76) != 0 ||
            hasPairs || (across != "s" && across != "S" && !across.empty())) {
            fail(
                "it has no plain waveform against time. Logic inputs, I/Q pairs, spectra and envelopes are not "
                "read");
        }
        const auto period = header.at<double>(layout.horizontal);
        if (!(period > 0) || !std::isfinite(1e9 * (period + header.at<double>(layout.horizontal + 8)))) {
            fail("its time axis is damaged");
        }
    }

    [[nodiscard]] Code codeOf(std::uint32_t format, std::size_t sampleBytes) const {
        using enum Code;
        constexpr std::array<std::optional<Code>, 8> kFormats{I16, I32, U32, std::nullopt, F32, F64, U8, I8};
        const std::optional<Code> code = format < kFormats.size() ? kFormats.at(format) : std::nullopt;
        if (!code || sizeOf(*code) != sampleBytes) {
            fail(fmt::format("its samples have the unknown format {}, with {} bytes", format, sampleBytes));
        }
        return *code;
    }

    /// A frame has some extra samples before and after its own, which only serve the screen's interpolation.
    void addFrames(const wire::HeaderFields& header, const WfmLayout& layout, std::size_t sampleBytes) {
        const std::size_t curve = layout.frameTime + kFrameTimeBytes;
        const std::uint64_t first = header.at<std::uint32_t>(curve + 14);
        const std::uint64_t end = header.at<std::uint32_t>(curve + 18);
        const std::uint64_t frameBytes = header.at<std::uint32_t>(curve + 22);
        if (first + sampleBytes > end || end > frameBytes) {
            fail("its header is damaged: it gives its frames no samples");
        }
        const std::uint64_t frames = std::uint64_t{header.at<std::uint32_t>(72)} + 1;
        const auto secondsIn = [&](const wire::HeaderFields& time) {
            return std::pair(time.at<std::int32_t>(20), time.at<double>(12));
        };
        const auto [firstWhole, firstPart] =
            secondsIn({header.bytes.subspan(layout.frameTime), header.isBigEndian});
        for (std::uint64_t frame = 0; frame < frames; ++frame) {
            const auto time =
                headerAt(frame == 0 ? layout.frameTime : curve + kCurveBytes + ((frame - 1) * kFrameTimeBytes),
                         kFrameTimeBytes);
            const auto [whole, part] = secondsIn({time, header.isBigEndian});
            RecordInfo info;
            if (whole > 0 && part >= 0 && part <= 1) {
                info.unixNs = (whole * std::int64_t{1'000'000'000}) + std::llround(1e9 * part);
            }
            if (const double ns = 1e9 * (static_cast<double>(whole) - firstWhole + (part - firstPart));
                frames > 1 && std::abs(ns) < kLongestNs) {
                info.timeNs = ns;
            }
            if (!addRecord({info,
                            {{0, header.at<std::uint32_t>(16) + (frame * frameBytes) + first,
                              (end - first) / sampleBytes}}})) {
                break;
            }
        }
    }
};

}  // namespace

bool looksLikeWfm(FileStart start) {
    return start.size() > 2 && textOf(start).substr(2).starts_with(kWfmMark);
}

std::unique_ptr<WaveformFile> openWfm(const WaveformSource& source) {
    return std::make_unique<WfmFile>(source);
}

}  // namespace beambench::db
