// NumPy's arrays of samples, channels x samples, or fills x channels x samples.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "beambench/calo.hpp"
#include "db/io/npy_layout.hpp"
#include "db/waveforms/readers.hpp"

namespace beambench::db {
namespace {

void readExactly(const InputFile& file, std::uint64_t offset, std::span<std::byte> to) {
    if (file.readAt(offset, to) != to.size()) {
        file.fail("became shorter while it was read");
    }
}

class NpyFile final : public WaveformFile {
public:
    explicit NpyFile(const std::filesystem::path& path)
        : progress_("reading " + path.filename().string()),
          file_(path),
          layout_(readNpyLayout(file_, "int16 or float32")) {
        takeShape(layout_.shape);
        const std::uint64_t held =
            (file_.size() - layout_.dataOffset) / layout_.type.size / (channels_ * samples_);
        // In Fortran order every fill reaches to the file's end.
        const bool scattered = layout_.fortranOrder && (claimedFills_ > 1 || channels_ > 1);
        fills_ = scattered && held < claimedFills_ ? 0 : std::min(held, claimedFills_);
        if (fills_ == 0 && claimedFills_ != 0) {
            file_.fail(fmt::format("its header claims {} x {} x {} samples, and its {} bytes hold no whole fill",
                                   claimedFills_, channels_, samples_, file_.size()));
        }
        const std::string_view code = layout_.type.code;
        ownTraits() = {.form = std::string(code),
                       .isUnsigned = code.starts_with('u'),
                       .isUniform = layout_.type.size <= 2 && !code.starts_with('f')};
        if (scattered && fills_ != 0) {
            // The copy loses its name at once, and its room when it is closed.
            const TemporaryFolder scratch;
            file_.belongTo(progress_, 0, file_.size());
            transposeInto(scratch.path() / path.filename());
            transposed_.emplace(scratch.path() / path.filename());
            transposed_->belongTo(progress_, 0, transposed_->size());
        }
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        constexpr std::uint64_t kPieceSamples = 32768;
        if (next_ == fills_) {
            setCut(fills_ == claimedFills_
                       ? ""
                       : fmt::format("at byte {}, after {} of {} fills", file_.size(), fills_, claimedFills_));
            return std::nullopt;
        }
        for (std::uint32_t c = 0; c < channels_; ++c) {
            for (std::uint64_t first = 0; first < samples_; first += kPieceSamples) {
                take(c, first,
                     read((((next_ * channels_) + c) * samples_) + first,
                          std::min(kPieceSamples, samples_ - first)));
            }
        }
        ++next_;
        return RecordInfo{};
    }

    std::optional<std::uint64_t> seek(std::uint64_t record) override {
        return next_ = std::min(record, std::max<std::uint64_t>(fills_, 1) - 1);
    }

private:
    void takeShape(std::vector<std::uint64_t> sizes) {
        if (sizes.empty() || sizes.size() > 3) {
            file_.fail(fmt::format("has {} dimensions: save channels x samples, or fills x channels x samples",
                                   sizes.size()));
        }
        sizes.insert(sizes.begin(), 3 - sizes.size(), 1);
        if (sizes[1] == 0 || sizes[1] > calo::kMaxChannels || sizes[2] == 0 ||
            sizes[2] > calo::kMaxFillSamples / sizes[1]) {
            file_.fail(fmt::format(
                "has {} channels of {} samples; a fill may have 1 to {} channels and 1 to {} samples "
                "in all. Time must be the last axis, and one channel's records are records x 1 x samples",
                sizes[1], sizes[2], calo::kMaxChannels, calo::kMaxFillSamples));
        }
        claimedFills_ = sizes[0];
        channels_ = sizes[1];
        samples_ = sizes[2];
    }

    /// Tile by tile, so that the time is in proportion to the file and the memory is fixed.
    void transposeInto(const std::filesystem::path& copy) const {
        constexpr std::uint64_t kTileSide = 1024;
        const std::size_t size = layout_.type.size;
        const std::uint64_t waveforms = fills_ * channels_;
        const std::uint64_t tileWaveforms = std::min(waveforms, kTileSide);
        const std::uint64_t tileSamples = std::min(samples_, kTileSide * kTileSide / tileWaveforms);
        WritableFile out(copy);
        std::vector<std::byte> tile(tileWaveforms * tileSamples * size);
        std::vector<std::byte> piece(tileSamples * size);
        for (std::uint64_t s0 = 0; s0 < samples_; s0 += tileSamples) {
            const std::uint64_t rows = std::min(tileSamples, samples_ - s0);
            for (std::uint64_t w0 = 0; w0 < waveforms; w0 += tileWaveforms) {
                const std::uint64_t width = std::min(tileWaveforms, waveforms - w0);
                const std::uint64_t rowsAtOnce = width == waveforms ? rows : 1;
                for (std::uint64_t s = 0; s < rows; s += rowsAtOnce) {
                    readExactly(file_, layout_.dataOffset + (((s0 + s) * waveforms + w0) * size),
                                std::span(tile).subspan(s * width * size, rowsAtOnce * width * size));
                }
                for (std::uint64_t w = 0; w < width; ++w) {
                    for (std::uint64_t s = 0; s < rows; ++s) {
                        std::memcpy(&piece[s * size], &tile[(s * width + w) * size], size);
                    }
                    const std::uint64_t waveform = ((w0 + w) % fills_ * channels_) + ((w0 + w) / fills_);
                    out.writeAt((waveform * samples_ + s0) * size, std::span(piece).first(rows * size));
                }
            }
        }
    }

    Samples read(std::uint64_t first, std::size_t count) {
        const std::size_t size = layout_.type.size;
        words_.resize(((count * size) + 1) / 2);
        const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words_)).first(count * size);
        readExactly(transposed_ ? *transposed_ : file_, (transposed_ ? 0 : layout_.dataOffset) + (first * size),
                    bytes);
        if (size == 2 && traits().isUniform) {
            for (std::size_t i = 0; layout_.swapped && i < count; ++i) {
                words_[i] = __builtin_bswap16(words_[i]);
            }
            return traits().isUnsigned ? Samples(std::span<const std::uint16_t>(words_))
                                       : std::span(reinterpret_cast<const std::int16_t*>(words_.data()), count);
        }
        reals_.resize(count);
        for (std::size_t i = 0; i < count; ++i) {
            reals_[i] = layout_.type.load(&bytes[i * size], layout_.swapped);
        }
        return reals_;
    }

    Progress progress_;
    InputFile file_;
    NpyLayout layout_;
    std::uint64_t claimedFills_ = 0;
    std::uint64_t fills_ = 0;  ///< whole ones
    std::uint64_t channels_ = 0;
    std::uint64_t samples_ = 0;
    std::uint64_t next_ = 0;
    std::optional<InputFile> transposed_;
    std::vector<std::uint16_t> words_;
    std::vector<double> reals_;
};

}  // namespace

std::unique_ptr<WaveformFile> openNpy(const WaveformSource& source) {
    return std::make_unique<NpyFile>(source.path);
}

}  // namespace beambench::db
