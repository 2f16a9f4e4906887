#include "db/waveforms/fill_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "db/file_format.hpp"

namespace beambench::db {

FillReader::FillReader(Request request) : request_(std::move(request)), file_(openWaveforms(request_.source)) {
    content_ = survey(*file_, request_.source.path, [&](const WaveformContent& seen) {
        if (seen.fills > 0 && request_.isCancelled && request_.isCancelled()) {
            request_.mostFills = seen.fills;
        }
        return seen.fills >= request_.mostFills;
    });
    if (content_.traits.lacksLength) {
        fail(
            fmt::format("has no headers, so it does not say where a record ends: give calo.record_samples, which "
                        "is {} if all is one record",
                        content_.spread.count + content_.spread.beyondRange));
    }
    if (content_.waveforms == 0) {
        fail(fmt::format("holds {} records, and no waveform", content_.fills));
    }
    if (content_.samples > calo::kMaxFillSamples / content_.channels.size()) {
        fail(fmt::format("has {} channels of {} samples, and a fill may have {} in all", content_.channels.size(),
                         content_.samples, calo::kMaxFillSamples));
    }
    scale_ = scaleFor(content_);
    for (const auto& [number, channel] : content_.channels) {
        channels_.push_back(number);
    }
    rewind(request_.pedestalSamples);
}

void FillReader::rewind(std::uint32_t pedestalSamples) {
    request_.pedestalSamples = pedestalSamples;
    if (!file_->seek(0)) {
        file_.reset();
        file_ = openWaveforms(request_.source);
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

std::optional<FillReader::Record> FillReader::next(std::span<std::int16_t> fill) {
    const std::size_t samples = content_.samples;
    const TakeSamples take = [&](std::uint32_t number, std::uint64_t first, const Samples& piece) {
        const auto channel =
            static_cast<std::uint32_t>(std::ranges::lower_bound(channels_, number) - channels_.begin());
        const std::size_t count = std::visit([](auto span) { return span.size(); }, piece);
        // Samples that the survey did not see are ignored. They belong to a last record that is cut short, or was
        // written since.
        if (count > 0 && channel < channels_.size() && channels_[channel] == number && first + count <= samples) {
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
