#include "db/waveforms/fill_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "db/file_format.hpp"

namespace beambench::db {

FillReader::FillReader(Request request) : request_(std::move(request)), file_(openFile()) {
    constexpr std::uint64_t kMostSamplesAhead = 1U << 24;
    content_ = survey(*file_, request_.source.path, [&](const WaveformContent& seen) {
        if (seen.fills > 0 && request_.isCancelled && request_.isCancelled()) {
            request_.mostFills = seen.fills;
        }
        return seen.fills >= request_.mostFills ||
               (request_.isGrowing && seen.spread.count + (16 * seen.hits) > kMostSamplesAhead);
    });
    if (content_.traits.lacksLength) {
        fail(
            fmt::format("has no headers, so it does not say where a record ends: give calo.record_samples, which "
                        "is {} if all is one record",
                        content_.spread.count + content_.spread.beyondRange));
    }
    if (content_.channels.empty()) {
        fail(fmt::format("holds {} records, and no waveform", content_.fills));
    }
    if (content_.samples > calo::kMaxFillSamples / content_.channels.size()) {
        fail(fmt::format("has {} channels of {} samples, and a fill may have {} in all", content_.channels.size(),
                         content_.samples, calo::kMaxFillSamples));
    }
    scale_ = content_.isList() ? SampleScale{.bits = 16} : scaleFor(content_);
    if (request_.isGrowing) {
        prepareForGrowth();
    }
    for (const auto& [number, channel] : content_.channels) {
        channels_.push_back(number);
    }
    rewind(request_.pedestalSamples);
}

std::unique_ptr<WaveformFile> FillReader::openFile() const {
    std::unique_ptr<WaveformFile> file = request_.open ? request_.open() : openWaveforms(request_.source);
    if (request_.isGrowing && !file->resume()) {
        fail(
            "cannot be read while it grows. That works for the files of WaveDump and CoMPASS, and for the binary "
            "ones of WaveDump2 and the DRS4, if they are not compressed");
    }
    return file;
}

void FillReader::prepareForGrowth() {
    if (!scale_.isPlain() && content_.traits.adcBits == 0) {
        // Later pulses may be far larger than the first. Such samples are in mV, and an input spans up to 2 V.
        constexpr double kRoom = 2000;
        WaveformContent wide{.spread = {.least = content_.spread.least - kRoom,
                                        .most = content_.spread.most + kRoom,
                                        .lowestBit = -1024},
                             .traits = content_.traits};
        scale_ = scaleFor(wide);
    }
    if (request_.channels.empty()) {
        return;
    }
    const bool hasSingleHits = content_.waveforms == content_.fills || content_.isList();
    std::erase_if(content_.channels,
                  [&](const auto& own) { return std::ranges::count(request_.channels, own.first) == 0; });
    for (const std::uint32_t number : request_.channels) {
        if (!content_.channels.contains(number)) {
            if (!hasSingleHits) {
                fail(fmt::format("has no channel {}", number));
            }
            content_.channels[number].name = fmt::format("channel {}", number);
        }
    }
}

void FillReader::resume() {
    file_->resume();
}

void FillReader::reopen() {
    file_ = openFile();
}

void FillReader::rewind(std::uint32_t pedestalSamples) {
    request_.pedestalSamples = pedestalSamples;
    if (!file_->seek(0)) {
        file_.reset();
        file_ = openFile();
    }
    next_ = 0;
}

void FillReader::store(const Samples& samples, std::span<std::int16_t> to) const {
    const auto convert = [&]<class Sample>(std::span<const Sample> from) {
        if constexpr (std::is_integral_v<Sample>) {
            const int offset = scale_.isUnsigned ? kUnsignedOffset : 0;
            std::ranges::transform(from, to.begin(),
                                   [=](int count) { return static_cast<std::int16_t>(count - offset); });
        } else {
            const double zero = scale_.ofEngine(0);
            std::ranges::transform(from, to.begin(), [zero, step = scale_.step](double value) {
                // The value is shifted above 0 first, because there the conversion to int rounds down.
                const double counts = ((value - zero) / step) + kUnsignedOffset + 0.5;
                return static_cast<std::int16_t>(static_cast<int>(counts > 0 ? std::min(counts, 65535.0) : 0) -
                                                 kUnsignedOffset);
            });
        }
    };
    std::visit(convert, samples);
}

void FillReader::fillUpStart(std::span<std::int16_t> waveform, std::size_t start) const {
    const auto window =
        waveform.subspan(start, std::min<std::size_t>(waveform.size() - start, request_.pedestalSamples));
    const double mean = std::accumulate(window.begin(), window.end(), 0.0) / static_cast<double>(window.size());
    // Alternate between the counts on either side of the mean, so that the pedestal stays unchanged.
    for (double filled = 0; std::int16_t& sample : waveform.first(start)) {
        sample = static_cast<std::int16_t>(std::llround((filled + 1) * mean) - std::llround(filled * mean));
        ++filled;
    }
}

std::optional<FillReader::Record> FillReader::nextHit() {
    bool hasSamples = false;
    const TakeSamples note = [&](std::uint32_t /*channel*/, std::uint64_t /*first*/, const Samples& piece) {
        hasSamples = hasSamples || std::visit([](auto span) { return !span.empty(); }, piece);
    };
    while (const std::optional<RecordInfo> info = next_ < request_.mostFills ? file_->next(note) : std::nullopt) {
        ++next_;
        const auto own = info->listed ? std::ranges::find(channels_, info->listed->channel) : channels_.end();
        if (own != channels_.end()) {
            return Record{next_ - 1, *info, static_cast<std::uint32_t>(own - channels_.begin())};
        }
        misfits_ += std::exchange(hasSamples, false) || (info->listed && request_.channels.empty()) ? 1U : 0U;
    }
    return std::nullopt;
}

std::optional<FillReader::Record> FillReader::next(std::span<std::int16_t> fill) {
    if (content_.isList()) {
        return nextHit();
    }
    const std::size_t samples = content_.samples;
    bool isMisfit = false;
    const TakeSamples take = [&](std::uint32_t number, std::uint64_t first, const Samples& piece) {
        const auto channel =
            static_cast<std::uint32_t>(std::ranges::lower_bound(channels_, number) - channels_.begin());
        const std::size_t count = std::visit([](auto span) { return span.size(); }, piece);
        // Samples that the survey did not see are ignored. They belong to a last record that is cut short, or was
        // written since.
        const bool isKnown = channel < channels_.size() && channels_[channel] == number;
        isMisfit = isMisfit || (count > 0 && (isKnown ? first + count > samples : request_.channels.empty()));
        if (count > 0 && isKnown && first + count <= samples) {
            store(piece, fill.subspan((channel * samples) + first, count));
            if (first > 0 && !lengths_.contains(channel)) {
                fillUpStart(fill.subspan(channel * samples, first + count), first);
            }
            lengths_[channel] = first + count;
        }
    };
    std::optional<RecordInfo> info;
    for (lengths_.clear(); lengths_.empty(); ++next_) {
        info = next_ < request_.mostFills ? file_->next(take) : std::nullopt;
        if (!info) {
            return std::nullopt;
        }
        if (std::exchange(isMisfit, false) && request_.isGrowing) {
            ++misfits_;
            lengths_.clear();
        }
    }
    for (const auto& [channel, length] : lengths_) {
        if (length < samples) {
            const std::span<std::int16_t> own = fill.subspan(channel * samples, samples);
            const auto window = own.first(std::min<std::size_t>(length, request_.pedestalSamples));
            const double mean =
                std::accumulate(window.begin(), window.end(), 0.0) / static_cast<double>(window.size());
            // Alternate between the counts on either side of the mean, so that the padding adds nothing to a
            // Q-sum.
            for (double filled = 0; std::int16_t& sample : own.subspan(length)) {
                sample =
                    static_cast<std::int16_t>(std::llround((filled + 1) * mean) - std::llround(filled * mean));
                ++filled;
            }
        }
    }
    return Record{next_ - 1, info.value_or(RecordInfo{}),
                  lengths_.size() < channels_.size() ? std::optional(lengths_.begin()->first) : std::nullopt};
}

std::optional<std::uint64_t> FillReader::seek(std::uint64_t fill) {
    const std::optional<std::uint64_t> found = file_->seek(fill);
    next_ = found.value_or(next_);
    return found;
}

void FillReader::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", request_.source.path.string(), cause));
}

}  // namespace beambench::db
