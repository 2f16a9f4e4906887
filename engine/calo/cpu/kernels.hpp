#pragma once

// The loops that touch every sample, compiled for each instruction set and chosen at run time.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <variant>

namespace beambench::calo::cpu {

/// A word is this many samples in a row. Their marks, one bit for each sample, fill one 64-bit number.
inline constexpr std::uint32_t kWordSamples = 64;

/// The arguments for scanning a part of one channel once.
struct Pass {
    std::span<const std::int16_t> samples;
    std::int16_t* sums;     ///< a sum for each time, to which that sample is added; it may wrap around
    std::int16_t quietMin;  ///< a sample outside [quietMin, quietMax] needs a closer look
    std::int16_t quietMax;
    std::uint32_t* alerts;  ///< receives the numbers of the words that need a closer look
    /// The samples that will be scanned soon. scan() asks the cache for their first half, and addToBins() for the
    /// rest. scanAndAddNarrowly() asks for all of them.
    const std::int16_t* next;
};

/// Returns the number of words that it has listed in `alerts`. A last word that is not whole is always listed.
std::size_t scan(const Pass& pass);

struct Binning {
    std::span<const std::int16_t> samples;
    std::uint32_t first;  ///< the time of the first sample
    std::uint32_t width;
    std::int32_t* bins;            ///< all the bins, of which the first begins at the time 0
    const std::int16_t* next;      ///< the same as Pass::next
    const std::int32_t* nextBins;  ///< the first of the bins that `next` will be added to
};

void addToBins(const Binning& binning);

/// Adds to a bin of the histogram. A sum of sample - base may wrap around, and adding the bases later undoes that.
constexpr std::int32_t wrappingSum(std::int32_t bin, std::int64_t addend) {
    return static_cast<std::int32_t>(bin + addend);
}

/// Bins of 8 or 16 bits, from a given one on.
using NarrowBins = std::variant<std::int8_t*, std::int16_t*>;

struct NarrowBinning {
    std::int16_t base;
    NarrowBins bins;           ///< one for each of the samples
    NarrowBins nextBins;       ///< the bins that Pass::next will be added to
    std::uint32_t* overflows;  ///< receives the numbers of the words that were not added
};

/// How many words have been listed.
struct Listed {
    std::size_t alerts = 0;
    std::size_t overflows = 0;
};

/// Does what scan() does, and adds sample - base to each of `bins`. A word is not added if one of its sums would
/// be too large, or if it is not whole.
Listed scanAndAddNarrowly(const Pass& pass, const NarrowBinning& binning);

/// A word that scanAndAddNarrowly() has not added.
struct Overflow {
    std::span<const std::int16_t> samples;
    std::int16_t base;
    NarrowBins bins;
    std::int32_t* wideBins;  ///< the same bins of the histogram
};

/// Adds sample - base and the narrow bin to each wide bin, and clears the narrow bin.
void addWidely(std::span<const Overflow> overflows);

struct Extremes {
    std::int16_t least;
    std::int16_t most;
};

Extremes extremesOf(std::span<const std::int16_t> samples);

/// Takes sample - base out of each of `sums`, and adds it to each of `wideSums`.
void widen(std::span<const std::int16_t> samples, std::int32_t base, std::int16_t* sums, std::int32_t* wideSums);

/// A bit for each of up to kWordSamples values, which is set if sign x value > cut.
std::uint64_t marksOf(std::span<const std::int16_t> values, std::int32_t sign, std::int32_t cut);
/// The same for kWordSamples values, each of which is sums[i] + wideSums[i].
std::uint64_t marksOfSums(const std::int16_t* sums, const std::int32_t* wideSums, std::int32_t sign,
                          std::int32_t cut);

/// Only loads every byte, which is the least that any engine must do. The result keeps the compiler from dropping
/// the loads.
std::uint64_t readOnly(std::span<const std::byte> bytes);

/// The instruction set in use, such as "AVX2".
std::string instructionSet();

}  // namespace beambench::calo::cpu
