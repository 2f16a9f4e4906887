#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "beambench/calo.hpp"
#include "db/io/npy_layout.hpp"
#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

class NpyFile final : public WaveformFile {
public:
    explicit NpyFile(const std::filesystem::path& path) : file_(path), layout_(readNpyLayout(file_, "int16")) {
        takeShape(layout_.shape);
        const std::uint64_t held = (file_.size() - layout_.dataOffset) / layout_.type.size / shape_.fillSamples();
        // In Fortran order every fill reaches to the file's end.
        shape_.fills = layout_.fortranOrder && held < claimedFills_ ? 0 : std::min(held, claimedFills_);
        shape_.isUnsigned = layout_.type.code.starts_with('u');
        if (shape_.fills == 0 && claimedFills_ != 0) {
            file_.fail(fmt::format("its header claims {} x {} x {} samples, and its {} bytes hold no whole fill",
                                   claimedFills_, shape_.channels, shape_.samples, file_.size()));
        }
    }

    [[nodiscard]] WaveformShape shape() const override { return shape_; }

    [[nodiscard]] std::string cut() const override {
        return shape_.fills == claimedFills_
                   ? ""
                   : fmt::format("at byte {}, after {} of {} fills", file_.size(), shape_.fills, claimedFills_);
    }

    void read(std::uint64_t fill, std::span<std::int16_t> samples) override {
        if (layout_.type.code == "i2" && !layout_.swapped && !layout_.fortranOrder) {
            readExactly(fill * samples.size(), std::as_writable_bytes(samples));
            return;
        }
        // In Fortran order the fill varies fastest, then the channel.
        const std::uint64_t stride = layout_.fortranOrder ? shape_.fills : 1;
        const std::uint64_t first = layout_.fortranOrder ? fill : fill * samples.size();
        const std::size_t perChunk = std::max<std::size_t>(kChunkBytes / (stride * layout_.type.size), 1);
        for (std::size_t done = 0; done < samples.size(); done += perChunk) {
            const std::size_t count = std::min(perChunk, samples.size() - done);
            chunk_.resize(((count - 1) * stride + 1) * layout_.type.size);
            readExactly(first + (done * stride), chunk_);
            for (std::size_t i = 0; i < count; ++i) {
                const std::size_t n = done + i;
                const std::size_t to =
                    layout_.fortranOrder ? (n % shape_.channels * shape_.samples) + (n / shape_.channels) : n;
                samples[to] =
                    narrow(layout_.type.load(&chunk_[i * stride * layout_.type.size], layout_.swapped), fill, to);
            }
        }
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
            file_.fail(
                fmt::format("has {} channels of {} samples; a fill may have 1 to {} channels and 1 to {} samples "
                            "in all, and time must be the last axis",
                            sizes[1], sizes[2], calo::kMaxChannels, calo::kMaxFillSamples));
        }
        claimedFills_ = sizes[0];
        shape_ = {.channels = static_cast<std::uint32_t>(sizes[1]),
                  .samples = static_cast<std::uint32_t>(sizes[2])};
    }

    void readExactly(std::uint64_t element, std::span<std::byte> to) const {
        if (file_.readAt(layout_.dataOffset + (element * layout_.type.size), to) != to.size()) {
            file_.fail("became shorter while it was read");
        }
    }

    [[nodiscard]] std::int16_t narrow(double value, std::uint64_t fill, std::size_t index) const {
        const double shifted = value - (shape_.isUnsigned ? kUnsignedOffset : 0);
        if (shifted != std::floor(shifted) || shifted < INT16_MIN || shifted > INT16_MAX) {
            file_.fail(
                fmt::format("fill {}, channel {}, sample {} is {}, not a whole number of 16 bits: save ADC counts "
                            "as int16 or uint16",
                            fill, index / shape_.samples, index % shape_.samples, value));
        }
        return static_cast<std::int16_t>(shifted);
    }

    InputFile file_;
    NpyLayout layout_;
    std::uint64_t claimedFills_ = 0;
    WaveformShape shape_;
    std::vector<std::byte> chunk_;
};

}  // namespace

std::unique_ptr<WaveformFile> openNpy(const std::filesystem::path& path) {
    return std::make_unique<NpyFile>(path);
}

std::string npyHeader(const WaveformShape& shape) {
    return npyHeader("i2", std::array<std::uint64_t, 3>{shape.fills, shape.channels, shape.samples});
}

}  // namespace beambench::db
