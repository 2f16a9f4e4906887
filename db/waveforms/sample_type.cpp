#include "db/waveforms/sample_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"
#include "db/io/text_rows.hpp"
#include "db/waveforms/survey.hpp"

namespace beambench::db {

namespace {

struct SampleCoding {
    std::string_view name;
    std::size_t size;
    double (*load)(const std::byte* at);
};

template <class T, bool BigEndian = false>
constexpr SampleCoding codingAs(std::string_view name) {
    return {name, sizeof(T), [](const std::byte* at) { return static_cast<double>(load<T>(at, BigEndian)); }};
}

/// In the order of SampleType.
constexpr std::array kCodings{codingAs<std::uint8_t>("uint8"),
                              codingAs<std::int8_t>("int8"),
                              codingAs<std::uint16_t>("uint16"),
                              codingAs<std::int16_t>("int16"),
                              codingAs<std::uint16_t, true>("uint16_be"),
                              codingAs<std::int16_t, true>("int16_be"),
                              codingAs<std::uint32_t>("uint32"),
                              codingAs<std::int32_t>("int32"),
                              codingAs<float>("float32"),
                              codingAs<double>("float64")};

const SampleCoding& codingOf(SampleType type) {
    return kCodings.at(static_cast<std::size_t>(type));
}

bool isFloat(SampleType type) {
    return type == SampleType::F32 || type == SampleType::F64;
}

bool couldBeMeasured(const std::byte* at, SampleType type) {
    if (sizeOf(type) <= sizeof(std::int16_t)) {
        return true;
    }
    // Two nearly equal 16-bit halves are two samples and not one wider sample, unless they are the leading zeros
    // or ones of a small number.
    const int low = load<std::int16_t>(at + sizeOf(type) - 4);
    const int high = load<std::int16_t>(at + sizeOf(type) - 2);
    if (std::abs(high - low) <= 2 && high != 0 && high != -1) {
        return false;
    }
    const double size = std::abs(loadSample(at, type));
    return isFloat(type) ? size == 0 || (size > 1e-15 && size < 1e9) : size < 0x1p24;
}

double bitsOfStep(double from, double to, SampleType type) {
    if (from == to) {
        return 0;
    }
    if (!isFloat(type)) {
        return 1 + std::log2(
                       1 + std::abs(std::remainder(to - from, std::exp2(static_cast<double>(8 * sizeOf(type))))));
    }
    // A float's last digits are random, so its cost is capped below its length. The caps make pairs of floats win
    // over doubles.
    const double most = type == SampleType::F32 ? 19 : 44;
    const int unit = std::min(lowestBitOf(from != 0 ? from : to), lowestBitOf(to != 0 ? to : from));
    return std::min(most, 1 + std::log2(1 + std::ldexp(std::abs(to - from), -unit)));
}

/// The x721 and x731 store a sample in one byte, and nothing in the file says so. Read as 16-bit words, such
/// samples are equally smooth in both bytes. A real 16-bit sample's high byte is steadier than its low byte, and
/// differs from it.
class ByteSampleTest {
public:
    void add(FileStart samples) {
        constexpr std::size_t kJump = 64;
        const auto step = [&](std::size_t from, std::size_t to) {
            return static_cast<std::size_t>(
                std::abs(std::to_integer<int>(samples[to]) - std::to_integer<int>(samples[from])));
        };
        for (std::size_t i = 0; i + 4 <= samples.size(); i += 2, ++words_) {
            withinWords_ += step(i, i + 1);
            betweenWords_ += step(i + 1, i + 2);
            lowChanges_ += step(i, i + 2) != 0 ? 1U : 0U;
            lowJumps_ += step(i, i + 2) > kJump ? 1U : 0U;
            highChanges_ += step(i + 1, i + 3) != 0 ? 1U : 0U;
            highSteps_ += step(i + 1, i + 3);
        }
    }

    [[nodiscard]] bool passes() const {
        constexpr std::size_t kFewestChanges = 4;
        constexpr std::size_t kSmoothStep = 24;
        const auto alike = [](std::size_t a, std::size_t b, std::size_t factor) {
            return std::max(a, b) <= factor * std::min(a, b);
        };
        // Two interleaved converters may have offsets that differ by more than their noise.
        return highChanges_ >= kFewestChanges && alike(lowChanges_, highChanges_, 2) &&
               8 * lowJumps_ <= lowChanges_ && alike(withinWords_, betweenWords_, 3) &&
               withinWords_ <= kSmoothStep * words_ && withinWords_ <= 8 * highSteps_;
    }

private:
    std::size_t words_ = 0;
    std::size_t withinWords_ = 0;
    std::size_t betweenWords_ = 0;
    std::size_t lowChanges_ = 0;
    std::size_t lowJumps_ = 0;
    std::size_t highChanges_ = 0;
    std::size_t highSteps_ = 0;
};

}  // namespace

std::size_t sizeOf(SampleType type) {
    return codingOf(type).size;
}

std::string_view sampleTypeName(SampleType type) {
    return codingOf(type).name;
}

std::string sampleTypeNames() {
    std::string names;
    for (const SampleCoding& coding : kCodings) {
        names.append(coding.name).append(", ");
    }
    return names.append("or ").append(kTextSamples);
}

double loadSample(const std::byte* at, SampleType type) {
    return codingOf(type).load(at);
}

std::optional<SampleType> givenType(const WaveformSource& source) {
    const std::string name = lowerCase(source.sampleType);
    if (name.empty() || name == kTextSamples) {
        return std::nullopt;
    }
    // A type may also be named by its first letter and its bits, as in i16.
    const auto* coding = std::ranges::find_if(kCodings, [&](const SampleCoding& one) {
        return name == one.name ||
               name == one.name.front() + std::string(one.name.substr(one.name.find_first_of("1368")));
    });
    if (coding == kCodings.end()) {
        throw InputError(
            fmt::format("calo.sample_type is '{}', and must be {}", source.sampleType, sampleTypeNames()));
    }
    return static_cast<SampleType>(coding - kCodings.begin());
}

double roughness(FileStart samples, SampleType type) {
    constexpr std::size_t kEnoughBytes = std::size_t{1} << 17;
    const std::size_t size = sizeOf(type);
    const std::size_t count = std::min(samples.size(), kEnoughBytes) / size;
    std::size_t measured = 0;
    double bits = 0;
    double before = 0;
    for (std::size_t i = 0; i < count; ++i) {
        if (const std::byte* at = &samples[i * size]; couldBeMeasured(at, type)) {
            const double sample = loadSample(at, type);
            bits += measured++ > 0 ? bitsOfStep(before, sample, type) : 0;
            before = sample;
        }
    }
    return measured > 1 && 50 * measured >= 49 * count ? bits / static_cast<double>((measured - 1) * size)
                                                       : HUGE_VAL;
}

bool areBytes(FileStart samples) {
    ByteSampleTest test;
    test.add(samples);
    return test.passes();
}

std::optional<SampleType> smoothestType(FileStart samples) {
    using enum SampleType;
    constexpr std::size_t kFewestBytes = 32;
    constexpr double kRoughest = 6.1;  // random bytes have a roughness of about 7
    constexpr double kClearly = 1.15;
    if (samples.size() < kFewestBytes) {
        return std::nullopt;
    }

    std::array<std::pair<double, SampleType>, 6> ranked{
        {{0, U8}, {0, U16}, {0, U16Big}, {0, I32}, {0, F32}, {0, F64}}};
    for (auto& [bits, type] : ranked) {
        bits = roughness(samples, type);
    }
    std::ranges::sort(ranked);
    const auto [bits, type] = ranked[0];
    const bool isClear = bits < kRoughest && kClearly * bits < ranked[1].first;
    if (!(isClear && sizeOf(type) > sizeOf(U16)) && areBytes(samples)) {
        return U8;
    }
    // Big-endian words are never guessed: they look like an oscilloscope's little-endian ones, which hold 8 bits
    // in their high byte.
    return isClear && type != U16Big ? std::optional(type) : std::nullopt;
}

}  // namespace beambench::db
