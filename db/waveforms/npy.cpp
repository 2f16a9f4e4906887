// NumPy's arrays of samples, channels x samples, or fills x channels x samples.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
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
        const std::array<std::uint64_t, 3> shape = shapeOf(layout_);
        channels_ = shape[1];
        samples_ = shape[2];
        findArrays();
        if (fills_ == 0 && claimedFills_ != 0) {
            file_.fail(fmt::format("its header claims {} x {} x {} samples, and its {} bytes hold no whole fill",
                                   claimedFills_, channels_, samples_, file_.size()));
        }
        const std::string_view code = layout_.type.code;
        ownTraits() = {.form = std::string(code),
                       .isUnsigned = code.starts_with('u'),
                       .adcBits = code == "u1" || code == "i1" ? 8U : 0U};
        if (isScattered(layout_) && fills_ != 0) {
            // The transposed copy is unlinked at once, so its disk space is freed when it is closed.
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
            setCut(rest_);
            return std::nullopt;
        }
        const auto& [firstFill, dataOffset] = *std::prev(arrays_.upper_bound(next_));
        const std::uint64_t fillOffset = (transposed_ ? 0 : dataOffset) + ((next_ - firstFill) * fillBytes());
        for (std::uint32_t c = 0; c < channels_; ++c) {
            for (std::uint64_t first = 0; first < samples_; first += kPieceSamples) {
                take(c, first,
                     read(fillOffset + (((c * samples_) + first) * layout_.type.size),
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
    [[nodiscard]] std::uint64_t fillBytes() const { return channels_ * samples_ * layout_.type.size; }

    /// Whether each fill's samples are spread over the whole array, as they are in Fortran order.
    [[nodiscard]] bool isScattered(const NpyLayout& array) const {
        return array.fortranOrder && (shapeOf(array)[0] > 1 || channels_ > 1);
    }

    /// Finds the file's first array, and those that were appended to it.
    void findArrays() {
        for (NpyLayout array = layout_;;) {
            const std::uint64_t claimed = shapeOf(array)[0];
            const std::uint64_t held = (file_.size() - array.dataOffset) / fillBytes();
            arrays_[fills_] = array.dataOffset;
            claimedFills_ += claimed;
            if (held < claimed) {
                fills_ += isScattered(array) ? 0 : held;
                rest_ = fmt::format("at byte {}, after {} of {} fills", file_.size(), fills_, claimedFills_);
                return;
            }
            fills_ += claimed;
            const std::uint64_t end = array.dataOffset + (claimed * fillBytes());
            if (!npyStartsAt(file_, end)) {
                rest_ = end == file_.size() ? "" : fmt::format("at byte {}, what follows is no whole array", end);
                return;
            }
            array = readNpyLayout(file_, "int16 or float32", end);
            requireLikeFirst(array, end);
        }
    }

    void requireLikeFirst(const NpyLayout& array, std::uint64_t offset) const {
        const auto [fills, channels, samples] = shapeOf(array);
        if (isScattered(layout_) || isScattered(array)) {
            file_.fail(
                fmt::format("more arrays follow at byte {}, and one is in Fortran order: save each with "
                            "numpy.ascontiguousarray",
                            offset));
        }
        if (channels != channels_ || samples != samples_ || array.type.code != layout_.type.code ||
            array.swapped != layout_.swapped) {
            file_.fail(
                fmt::format("more arrays follow, and the one at byte {} has {} x {} samples of {} where the first "
                            "has {} x {} of {}: save each kind to a file of its own",
                            offset, channels, samples, array.type.code, channels_, samples_, layout_.type.code));
        }
    }

    /// The numbers of fills, channels and samples.
    [[nodiscard]] std::array<std::uint64_t, 3> shapeOf(const NpyLayout& array) const {
        std::vector<std::uint64_t> sizes = array.shape;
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
        return {sizes[0], sizes[1], sizes[2]};
    }

    /// Transposes tile by tile, so that the time grows linearly with the file and the memory is fixed.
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

    Samples read(std::uint64_t offset, std::size_t count) {
        const std::size_t size = layout_.type.size;
        words_.resize(((count * size) + 1) / 2);
        const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words_)).first(count * size);
        readExactly(transposed_ ? *transposed_ : file_, offset, bytes);
        if (size == 2 && !layout_.type.code.starts_with('f')) {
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
    std::uint64_t fills_ = 0;  ///< the number of whole fills
    std::uint64_t channels_ = 0;
    std::uint64_t samples_ = 0;
    std::uint64_t next_ = 0;
    std::map<std::uint64_t, std::uint64_t> arrays_;  ///< for each array's first fill, the offset of its samples
    std::string rest_;                               ///< what is wrong after the last whole fill
    std::optional<InputFile> transposed_;
    std::vector<std::uint16_t> words_;
    std::vector<double> reals_;
};

}  // namespace

std::unique_ptr<WaveformFile> openNpy(const WaveformSource& source) {
    return std::make_unique<NpyFile>(source.path);
}

}  // namespace beambench::db
