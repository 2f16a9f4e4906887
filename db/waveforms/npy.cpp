#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "beambench/calo.hpp"
#include "db/io/bytes.hpp"
#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 65536;
constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

struct ElementType {
    std::string_view code;
    std::size_t size;
    double (*load)(const std::byte*, bool);
};

template <class T>
constexpr ElementType elementType(std::string_view code) {
    return {code, sizeof(T),
            [](const std::byte* at, bool swapped) { return static_cast<double>(load<T>(at, swapped)); }};
}

constexpr std::array kTypes{elementType<std::int8_t>("i1"),  elementType<std::uint8_t>("u1"),
                            elementType<std::int16_t>("i2"), elementType<std::uint16_t>("u2"),
                            elementType<std::int32_t>("i4"), elementType<std::uint32_t>("u4"),
                            elementType<std::int64_t>("i8"), elementType<std::uint64_t>("u8"),
                            elementType<float>("f4"),        elementType<double>("f8")};

/// The text after `key` in the header's dictionary.
std::string_view valueOf(std::string_view header, std::string_view key) {
    const std::size_t at =
        header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
    return header.substr(std::min(at, header.size()));
}

class NpyFile final : public WaveformFile {
public:
    explicit NpyFile(const std::filesystem::path& path) : file_(path) {
        const std::string header = readHeader();
        const std::string_view code = valueOf(header, "descr");
        const std::string_view name = code.substr(0, code.find_first_of("'\""));
        const auto* type = std::ranges::find(kTypes, name.substr(name.empty() ? 0 : 1), &ElementType::code);
        if (type == kTypes.end()) {
            file_.fail(fmt::format("its type, '{}', is not a plain number: save it as int16", name.substr(0, 40)));
        }
        type_ = *type;
        swapped_ = name.starts_with('>');
        fortranOrder_ = valueOf(header, "fortran_order").starts_with("True");
        readShape(valueOf(header, "shape"));

        const std::uint64_t held = (file_.size() - dataOffset_) / type_.size / shape_.fillSamples();
        // In Fortran order every fill reaches to the file's end.
        shape_.fills = fortranOrder_ && held < claimedFills_ ? 0 : std::min(held, claimedFills_);
        shape_.isUnsigned = type_.code.starts_with('u');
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
        if (type_.code == "i2" && !swapped_ && !fortranOrder_) {
            readExactly(fill * samples.size(), std::as_writable_bytes(samples));
            return;
        }
        // In Fortran order the fill varies fastest, then the channel.
        const std::uint64_t stride = fortranOrder_ ? shape_.fills : 1;
        const std::uint64_t first = fortranOrder_ ? fill : fill * samples.size();
        const std::size_t perChunk = std::max<std::size_t>(kChunkBytes / (stride * type_.size), 1);
        for (std::size_t done = 0; done < samples.size(); done += perChunk) {
            const std::size_t count = std::min(perChunk, samples.size() - done);
            chunk_.resize(((count - 1) * stride + 1) * type_.size);
            readExactly(first + (done * stride), chunk_);
            for (std::size_t i = 0; i < count; ++i) {
                const std::size_t n = done + i;
                const std::size_t to =
                    fortranOrder_ ? (n % shape_.channels * shape_.samples) + (n / shape_.channels) : n;
                samples[to] = narrow(type_.load(&chunk_[i * stride * type_.size], swapped_), fill, to);
            }
        }
    }

private:
    std::string readHeader() {
        std::array<std::byte, 12> start{};
        if (file_.read(start) < start.size() || !looksLikeNpy(start)) {
            file_.fail("is not a .npy file");
        }
        const bool firstVersion = start[6] == std::byte{1};
        const std::size_t size = firstVersion ? load<std::uint16_t>(&start[8]) : load<std::uint32_t>(&start[8]);
        const std::size_t begin = firstVersion ? 10 : 12;
        dataOffset_ = begin + size;
        if (size > kMaxHeaderBytes || dataOffset_ > file_.size()) {
            file_.fail(fmt::format("its header claims {} bytes, more than the file holds or the limit of {}", size,
                                   kMaxHeaderBytes));
        }
        std::string header(size, '\0');
        header.resize(file_.readAt(begin, std::as_writable_bytes(std::span(header))));
        return header;
    }

    void readShape(std::string_view text) {
        std::vector<std::uint64_t> sizes;
        text = text.substr(0, text.find(')'));
        for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
            const auto parsed = std::from_chars(&text[at], text.data() + text.size(), sizes.emplace_back());
            if (parsed.ec != std::errc()) {
                file_.fail("its header has no readable shape");
            }
            at = static_cast<std::size_t>(parsed.ptr - text.data());
        }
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
        if (file_.readAt(dataOffset_ + (element * type_.size), to) != to.size()) {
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
    ElementType type_{};
    bool swapped_ = false;
    bool fortranOrder_ = false;
    std::uint64_t dataOffset_ = 0;
    std::uint64_t claimedFills_ = 0;
    WaveformShape shape_;
    std::vector<std::byte> chunk_;
};

}  // namespace

bool looksLikeNpy(std::span<const std::byte> start) {
    return std::string_view(reinterpret_cast<const char*>(start.data()), start.size()).starts_with(kMagic);
}

std::unique_ptr<WaveformFile> openNpy(const std::filesystem::path& path) {
    return std::make_unique<NpyFile>(path);
}

std::string npyHeader(const WaveformShape& shape) {
    constexpr std::size_t kDictionaryBytes = 118;  // so that the samples start at byte 128
    const std::string dictionary =
        fmt::format("{{'descr': '<i2', 'fortran_order': False, 'shape': ({}, {}, {}), }}", shape.fills,
                    shape.channels, shape.samples);
    return fmt::format("{}\x01{}{}{}{:<{}}\n", kMagic, '\0', static_cast<char>(kDictionaryBytes), '\0', dictionary,
                       kDictionaryBytes - 1);
}

}  // namespace beambench::db
