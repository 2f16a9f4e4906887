#include "db/waveforms/lh5_codecs.hpp"

#include <algorithm>

namespace beambench::db {
namespace {

/// Reads bits from the highest of each byte down. Past the end it gives zeros, and notes that.
class BitReader {
public:
    explicit BitReader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

    std::uint32_t take(unsigned count) {
        std::uint32_t window = 0;
        for (std::size_t i = at_ / 8; i < (at_ / 8) + 3; ++i) {
            window = window << 8U | (i < bytes_.size() ? bytes_[i] : 0U);
        }
        const auto unused = static_cast<unsigned>(24 - (at_ % 8) - count);
        at_ += count;
        return window >> unused & ((1U << count) - 1);
    }

    /// The next whole 16-bit word.
    std::uint32_t word() {
        at_ = (at_ + 15) / 16 * 16;
        return take(16);
    }

    [[nodiscard]] bool hasOverrun() const { return at_ > 8 * bytes_.size(); }

private:
    std::span<const std::uint8_t> bytes_;
    std::size_t at_ = 0;
};

}  // namespace

bool decodeZigzagSteps(std::span<const std::uint8_t> bytes, std::span<double> samples) {
    constexpr unsigned kMostBits = 35;
    std::size_t count = 0;
    double level = 0;
    std::uint64_t code = 0;
    unsigned bits = 0;
    for (const std::uint8_t byte : bytes) {
        code |= std::uint64_t{byte & 0x7FU} << bits;
        bits += 7;
        if (bits > kMostBits || count == samples.size()) {
            return false;
        }
        if ((byte & 0x80U) == 0) {
            // Even codes are the steps 0, 1, 2, and odd ones -1, -2, -3.
            const auto half = static_cast<double>(code >> 1U);
            samples[count++] = level += (code & 1U) == 0 ? half : -half - 1;
            code = bits = 0;
        }
    }
    return count == samples.size() && bits == 0;
}

// A stretch starts with its length and its number of bits, to which 32 is added if it holds steps. Then come the
// first sample, for steps, and the least value, which has been subtracted from all.
bool decodeRadware(std::span<const std::uint8_t> bytes, double shift, std::span<double> samples) {
    constexpr unsigned kOfSteps = 32;
    BitReader reader(bytes);
    if (reader.word() != samples.size()) {
        return false;
    }
    for (std::size_t done = 0; done < samples.size();) {
        const std::size_t length = std::min<std::size_t>(reader.word(), samples.size() - done);
        const std::uint32_t form = reader.word();
        const bool hasSteps = form >= kOfSteps;
        const unsigned bits = hasSteps ? form - kOfSteps : form;
        if (length == 0 || bits > 16 || reader.hasOverrun()) {
            return false;
        }
        std::uint32_t level = hasSteps ? reader.word() : 0;
        const std::uint32_t least = reader.word();
        for (std::size_t i = 0; i < length; ++i) {
            if (i > 0 || !hasSteps) {
                level = (hasSteps ? level : 0) + least + reader.take(bits);
            }
            samples[done++] = static_cast<std::int16_t>(level) - shift;
        }
    }
    return !reader.hasOverrun();
}

}  // namespace beambench::db
